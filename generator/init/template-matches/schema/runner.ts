import { AiController, Entity, HumanController, Pawn, entity, struct, sync } from "netgen";
import type { Point, u8 } from "netgen";
import { CAMPS, GEM_SPOTS, type Team, distance, isLit, isRock, stepTowards } from "./cave.js";
import { Match } from "./match.js";

export const RADIUS = 0.3;
export const BAG_SIZE = 3;
const SPEED = 4;
const AXIS = { min: 0, max: 32, step: 0.005, interpolated: true } as const;

const fits = (x: number, y: number): boolean =>
  [-RADIUS, RADIUS].every((dx) => !isRock(x + dx, y - RADIUS) && !isRock(x + dx, y + RADIUS));

/** What a player's client sends every tick. */
@struct()
export class Command {
  @sync({ min: -1, max: 1, step: 0.1 }) moveX = 0;
  @sync({ min: -1, max: 1, step: 0.1 }) moveY = 0;
}

@entity()
export class Gem extends Entity {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
}

@entity()
export class Runner extends Pawn {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync() team: Team = "red";
  @sync({ maxLength: 64 }) name = "";
  /** The other team cannot tell who is worth chasing. */
  @sync({ to: "team" }) bag: u8 = 0;

  /** Slides along rock. A full bag is heavy. */
  move(dx: number, dy: number): void {
    const step = (SPEED * (1 - 0.07 * this.bag) * this.world.deltaTime) / Math.max(1, Math.hypot(dx, dy));
    if (fits(this.x + dx * step, this.y)) this.x += dx * step;
    if (fits(this.x, this.y + dy * step)) this.y += dy * step;
  }
}

/** Runs on the server, and on its owner's client to predict what the server will do. */
@entity()
export class RunnerController extends HumanController<Command, Runner> {
  override beforeControlledUpdate(): void {
    this.pawn?.move(this.currentInput.moveX, this.currentInput.moveY);
  }
}

/** Plays each runner that has no player. It knows only of the gems that its own lamp shows. */
@entity()
export class Bot extends AiController<Runner> {
  private spot: Point = GEM_SPOTS[0]!;

  override beforeControlledUpdate(): void {
    const { pawn, world } = this;
    const match = world.singleton(Match);
    if (!pawn || match?.phase !== "playing") return;
    if (match.clock.elapsed < 0.1 || distance(pawn, this.spot) < 0.5 || this.isForAnother(pawn, this.spot)) {
      this.spot = GEM_SPOTS[Math.floor(world.random() * GEM_SPOTS.length)]!;
    }
    const gem = world.entities(Gem).find((each) => isLit(pawn, each) && !this.isForAnother(pawn, each));
    if (gem && !isLit(pawn, this.spot)) this.spot = { x: gem.x, y: gem.y };
    const next = stepTowards(pawn, pawn.bag >= 2 ? CAMPS[pawn.team] : this.spot);
    const length = Math.max(distance(pawn, next), 0.1) / 0.7;
    pawn.move((next.x - pawn.x) / length, (next.y - pawn.y) / length);
  }

  /** Whether a teammate who sees the point is nearer to it. */
  private isForAnother(me: Runner, point: Point): boolean {
    return this.world
      .entities(Runner)
      .some((mate) => mate.team === me.team && distance(mate, point) < distance(me, point) && isLit(mate, point));
  }
}
