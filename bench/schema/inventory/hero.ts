import { Entity, entity, sync } from "netgen";
import type { u8, u16 } from "netgen";

export interface Gem {
  colour: "red" | "green" | "blue";
  power: u8;
}

export type Item =
  | { kind: "sword"; model: u16; durability: u16; weight: number; gems: Gem[] }
  | { kind: "potion"; model: u16; count: u8; effects: u8[] };

@entity()
export class Hero extends Entity {
  @sync() bag: Item[] = [];
}

@entity()
export class PrivateHero extends Hero {
  @sync({ to: "owner" }) override bag: Item[] = [];
}
