import { Entity, entity, sync } from "netgen";
import type { u8, u16 } from "netgen";

const AXIS = { min: 0, max: 1000, step: 0.01, interpolated: true } as const;

@entity({ position: ["x", "y"] })
export class Unit extends Entity {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync({ angleBits: 10, interpolated: true }) angle = 0;
  @sync() hp: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
}
