import { Entity, entity, sync } from "netgen";
import type { u8 } from "netgen";

@entity()
export class Hand extends Entity {
  @sync({ group: "faces" }) top: u8 = 0;
}
