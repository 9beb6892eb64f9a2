import { HumanController, Pawn, entity, struct, sync } from "netgen";
import type { u16 } from "netgen";

export const ARENA_SIZE = 600;
export const RADIUS = 18;
const SPEED = 200;
const AXIS = { min: 0, max: ARENA_SIZE, step: 0.1, interpolated: true } as const;

const keepInside = (position: number): number => Math.min(Math.max(position, RADIUS), ARENA_SIZE - RADIUS);

/** What a player's client sends every tick. */
@struct()
export class Command {
  @sync({ min: -1, max: 1, step: 1 }) moveX = 0;
  @sync({ min: -1, max: 1, step: 1 }) moveY = 0;
}

@entity()
export class Avatar extends Pawn {
  @sync(AXIS) x = ARENA_SIZE / 2;
  @sync(AXIS) y = ARENA_SIZE / 2;
  @sync({ max: 359 }) hue: u16 = 0;

  move(dx: number, dy: number): void {
    const distance = (SPEED * this.world.deltaTime) / (Math.hypot(dx, dy) || 1);
    this.x = keepInside(this.x + dx * distance);
    this.y = keepInside(this.y + dy * distance);
  }
}

/** Runs on the server, and on its owner's client to predict what the server will do. */
@entity()
export class AvatarController extends HumanController<Command, Avatar> {
  override beforeControlledUpdate(): void {
    this.pawn?.move(this.currentInput.moveX, this.currentInput.moveY);
  }
}
