import { AiController, entity, serverOnly } from "netgen";
import type { Point } from "netgen";
import { SPAWN_POINTS, hasLineOfSight, reachToWall } from "./arena.js";
import { Command } from "./command.js";
import { Fighter } from "./fighter.js";
import { distance, pointAlong, rayTowards } from "./geometry.js";
import { Match } from "./match.js";

const SIGHT = 400;
const DUEL_DISTANCE = 240;
const THINK_SECONDS = 0.25;
/** How quickly the aim follows its mark, per second. The lag is what lets a moving player dodge. */
const TURN_RATE = 7;
const AIM_ERROR = 0.45;
const RAILGUN_CHANCE = 0.08;
const WALL_CLEARANCE = 70;
/** The turns to try when a wall is in the way, smallest first. */
const DETOURS = [0, 1, -1, 2, -2, 3, -3, 4].map((eighths) => (eighths * Math.PI) / 4);

/** Flies a fighter with the same commands as a player. It runs only on the server, so none of its fields is synced. */
@entity()
export class Bot extends AiController<Fighter> {
  private readonly command = new Command();
  private nextThought = 0;
  private wantedAim = 0;
  private circling = 1;
  private goal: Point | null = null;

  /** The methods and constants that only this uses stay out of the page with it. */
  @serverOnly()
  override beforeControlledUpdate(): void {
    const { pawn, world, command } = this;
    if (!pawn) return;
    if (world.tick >= this.nextThought) this.think(pawn);
    const turn = this.wantedAim - command.aim;
    command.aim += Math.atan2(Math.sin(turn), Math.cos(turn)) * TURN_RATE * world.deltaTime;
    pawn.command = command;
  }

  private think(self: Fighter): void {
    const { world, command } = this;
    const enemy = self.ammo > 0 ? this.nearestEnemy(self) : undefined;
    this.nextThought = world.tick + THINK_SECONDS / world.deltaTime;
    command.fireBolt = enemy !== undefined && world.random() < 0.6;
    command.fireRail = enemy !== undefined && world.random() < RAILGUN_CHANCE;
    if (enemy) this.duel(self, enemy);
    else this.roam(self);
  }

  private nearestEnemy(self: Fighter): Fighter | undefined {
    return this.world
      .entities(Fighter)
      .filter((other) => other !== self && other.alive && distance(self, other) < SIGHT && hasLineOfSight(self, other))
      .sort((a, b) => distance(self, a) - distance(self, b))[0];
  }

  private duel(self: Fighter, enemy: Fighter): void {
    const { angle } = rayTowards(self, enemy);
    if (this.world.random() < 0.15) this.circling *= -1;
    this.wantedAim = angle + (this.world.random() - 0.5) * AIM_ERROR;
    this.steer(self, angle + this.circling * (distance(self, enemy) > DUEL_DISTANCE ? 0.8 : 1.9));
  }

  private roam(self: Fighter): void {
    const { world } = this;
    // A change of mind now and then frees a bot that a wall has trapped.
    if (!this.goal || distance(self, this.goal) < 35 || world.random() < 0.04) {
      const pickups = world.singleton(Match)?.supplies.pickups.filter(({ kind }) => self.ammo > 0 || kind === "ammo");
      const goals = pickups?.length ? pickups : SPAWN_POINTS;
      this.goal = goals[Math.floor(world.random() * goals.length)]!;
    }
    this.wantedAim = rayTowards(self, this.goal).angle;
    this.steer(self, this.wantedAim);
  }

  private steer({ x, y }: Point, angle: number): void {
    const detour = DETOURS.find((turn) => reachToWall({ x, y, angle: angle + turn }) > WALL_CLEARANCE) ?? 0;
    const direction = pointAlong({ x: 0, y: 0, angle: angle + detour }, 1);
    this.command.moveX = Math.round(direction.x);
    this.command.moveY = Math.round(direction.y);
  }
}
