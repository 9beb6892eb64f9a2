// ../units after a usual release: a new field, a rename and another order.
import { Entity, entity, sync } from "netgen";
import type { u8, u16 } from "netgen";

const AXIS = { min: 0, max: 1000, step: 0.01, interpolated: true } as const;

@entity()
export class Unit extends Entity {
  @sync() shield: u8 = 0;
  @sync({ was: "hp" }) health: u8 = 0;
  @sync() kind: u8 = 0;
  @sync() score: u16 = 0;
  @sync(AXIS) x = 0;
  @sync(AXIS) y = 0;
  @sync({ angleBits: 10, interpolated: true }) angle = 0;
}
