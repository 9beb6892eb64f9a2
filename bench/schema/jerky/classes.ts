import { entity, sync } from "netgen";
import type { f32, f64, i8, i16, i32, u8, u16, u32 } from "netgen";
import { Unit } from "../units/unit.js";

// The order and the types are those of EXTRAS in workloads/jerky.ts.

@entity()
export class Jerky01 extends Unit {
  @sync() extra: u8 = 0;
}

@entity()
export class Jerky02 extends Unit {
  @sync() extra: u16 = 0;
}

@entity()
export class Jerky03 extends Unit {
  @sync() extra: u32 = 0;
}

@entity()
export class Jerky04 extends Unit {
  @sync() extra: i8 = 0;
}

@entity()
export class Jerky05 extends Unit {
  @sync() extra: i16 = 0;
}

@entity()
export class Jerky06 extends Unit {
  @sync() extra: i32 = 0;
}

@entity()
export class Jerky07 extends Unit {
  @sync() extra: f32 = 0;
}

@entity()
export class Jerky08 extends Unit {
  @sync() extra: f64 = 0;
}

@entity()
export class Jerky09 extends Unit {
  @sync({ min: 0, max: 100, step: 0.01 }) extra = 0;
}

@entity()
export class Jerky10 extends Unit {
  @sync({ angleBits: 16 }) extra = 0;
}

@entity()
export class Jerky11 extends Unit {
  @sync() extra: u8 = 0;
}

@entity()
export class Jerky12 extends Unit {
  @sync() extra: u16 = 0;
}

@entity()
export class Jerky13 extends Unit {
  @sync() extra: u32 = 0;
}

@entity()
export class Jerky14 extends Unit {
  @sync() extra: i8 = 0;
}

@entity()
export class Jerky15 extends Unit {
  @sync() extra: i16 = 0;
}

@entity()
export class Jerky16 extends Unit {
  @sync() extra: i32 = 0;
}

@entity()
export class Jerky17 extends Unit {
  @sync() extra: f32 = 0;
}

@entity()
export class Jerky18 extends Unit {
  @sync() extra: f64 = 0;
}

@entity()
export class Jerky19 extends Unit {
  @sync({ min: 0, max: 100, step: 0.01 }) extra = 0;
}

@entity()
export class Jerky20 extends Unit {
  @sync({ angleBits: 16 }) extra = 0;
}
