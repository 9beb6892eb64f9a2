// ../units with a new range or step for each field that moves, so that each value has to be fitted.
import { Entity, entity, sync } from "netgen";
import type { u8, u16 } from "netgen";

const AXIS = { min: 0, max: 2000, step: 0.005, interpolated: true } as const;

@entity()
export class Unit extends Entity {
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync({ angleBits: 12, interpolated: true }) angle = 0;
  @sync() hp: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
}
