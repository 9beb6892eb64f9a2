import { entity, sync } from "netgen";
import type { u8 } from "netgen";
import { Unit } from "../units/unit.js";

@entity()
export class OwnedUnit extends Unit {
  @sync({ to: "owner" }) ammo: u8 = 0;
  @sync({ to: "others" }) disguise: u8 = 0;
  @sync({ group: "radar" }) signal: u8 = 0;
}
