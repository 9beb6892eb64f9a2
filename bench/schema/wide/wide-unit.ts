import { Entity, entity, sync } from "netgen";
import type { u8, u16 } from "netgen";

const WIDE_AXIS = { min: 0, max: 3163, step: 0.01, interpolated: true } as const;

/** A unit in a world of ten times the area. */
@entity({ position: ["x", "y"] })
export class WideUnit extends Entity {
  @sync(WIDE_AXIS) x = 0;
  @sync(WIDE_AXIS) y = 0;
  @sync({ angleBits: 10, interpolated: true }) angle = 0;
  @sync() hp: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
}
