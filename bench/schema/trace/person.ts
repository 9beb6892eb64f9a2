import { Entity, entity, sync } from "netgen";

const CENTIMETRES = { min: -10_000, max: 10_000, step: 1, interpolated: true } as const;

@entity()
export class Person extends Entity {
  @sync(CENTIMETRES) x = 0;
  @sync(CENTIMETRES) y = 0;
}
