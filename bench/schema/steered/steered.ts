import { Entity, HumanController, Pawn, entity, struct, sync } from "netgen";
import type { u8, u16 } from "netgen";

const AXIS = { min: 0, max: 1000, step: 0.01, interpolated: true } as const;
const HEADING = { angleBits: 10, interpolated: true } as const;
const STICK = { min: -1, max: 1, step: 1 } as const;

/** One tick of a pawn along one axis. Both libraries' servers call it. */
export function walk(position: number, axis: number): number {
  return Math.min(Math.max(position + (axis * 8) / 30, 0), 1000);
}

@entity({ position: ["x", "y"] })
export class Stroller extends Entity {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync(HEADING) angle = 0;
  @sync() hp: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
}

@entity({ position: ["x", "y"] })
export class Avatar extends Pawn {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync(HEADING) angle = 0;
  @sync() hp: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
}

@struct()
export class Sticks {
  @sync(STICK) moveX = 0;
  @sync(STICK) moveY = 0;
  @sync({ angleBits: 8 }) aim = 0;
}

@entity()
export class Steerer extends HumanController<Sticks, Avatar> {
  override beforeControlledUpdate(): void {
    const { pawn, currentInput } = this;
    if (!pawn) return;
    pawn.x = walk(pawn.x, currentInput.moveX);
    pawn.y = walk(pawn.y, currentInput.moveY);
    pawn.angle = currentInput.aim;
  }
}
