import { beforeAll, expect, test } from "vitest";
import type { Description } from "../../runtime/world/schema/description.js";
import { F64, IMPORTS, U8, U16, entityOf, descriptionOf } from "./project.js";

const SUPPORT = `
export enum Mode { Walk = 5, Idle = -1, Run = 2, Sprint = Run }
export const enum Side { Red = "red", Blue = "blue" }
export class Vector3 { constructor(public x = 0, public y = 0, public z = 7) {} length() { return 0; } }
export class Rotation { x = 0; y = 0; z = 0; w = 1; }
@struct() export class Point { @sync() x: u8 = 3; @sync() y: u8 = 4; constructor(x = 3) { this.x = x; } }
@entity() export class Cat extends Pawn {}
@entity() export class Dog extends Pawn {}
type Health = u8;
type Id = string & { readonly brand: "id" };
const LIMITS = { hp: 40, names: ["a", "b"] } as const;
const { hp: HP } = LIMITS;
class Tuning { static readonly SPEED = 2 ** 3; }
const CONFIG = { started: Date.now(), ship: { roll() {}, fuel: 3 } };
const PATCHED = { fuel: 1, ...{ fuel: 2 } };
let mutable = 9;`;

const integer = (min: number, max: number) => ({ kind: "integer", min, max });
const string = (maxLength?: number) => ({ kind: "string", maxLength });
const nullable = (inner: object) => ({ kind: "nullable", inner });
const choice = (...values: unknown[]) => ({ kind: "enum", values });
const SIDE = { ...choice("blue", "red"), names: Object.entries({ Red: "red", Blue: "blue" }) };
const reference = (optional: boolean, ...names: string[]) => ({
  kind: "reference",
  classes: names,
  ...(optional && { optional }),
});
const foreign = (type: object, names: string, made?: string) => ({
  kind: "object",
  class: made,
  members: [...names].map((name) => ({ name, type })),
});
const POINT = { kind: "struct", name: "Point" };
const TENTHS = { kind: "quantized", min: 0, max: 1, step: 0.1 };

/** A declaration of a field called `it`, and its type and initial value in schema.json. */
const CASES: [string, object, unknown][] = [
  ["@sync() it = true", { kind: "boolean" }, true],
  ["@sync() it: u8 = 1", U8, 1],
  ["@sync() it: u16 = 0xff", U16, 255],
  ["@sync() it: u32 = 1_000", integer(0, 4294967295), 1000],
  ["@sync() it: i8 = -1", integer(-128, 127), -1],
  ["@sync() it: i16 = 1 << 4", integer(-32768, 32767), 16],
  ["@sync() it: i32 = ~0", integer(-2147483648, 2147483647), -1],
  ["@sync() it: Health = LIMITS.hp", U8, 40],
  ["@sync() it = HP as u8", U8, 40],
  ["@sync({ min: 1, max: 6 }) it: u8 = 1", integer(1, 6), 1],
  ["@sync({ max: 6 }) it!: u8", integer(0, 6), undefined],
  ["@sync() it: f32 = 0.5", { kind: "float", bits: 32 }, 0.5],
  ["@sync() it: f64 = Date.now()", F64, undefined],
  ["@sync() it = CONFIG.ship.fuel", F64, 3],
  ["@sync() it = PATCHED.fuel", F64, 2],
  ["@sync() it = mutable", F64, undefined],
  ["@sync() it = -Infinity", F64, "-Infinity"],
  ["@sync() it: number = Math.max(Tuning.SPEED, 1)", F64, 8],
  ["@sync({ min: -1, max: 1 }) it = 0", { ...F64, min: -1, max: 1 }, 0],
  ["@sync({ min: 0 }) it = 0", { ...F64, min: 0, max: Number.MAX_VALUE }, 0],
  ["@sync({ min: 0, max: 1, step: 0.1 }) it = 0", TENTHS, 0],
  ["@sync({ min: 0, max: 100, step: 5 }) it: u8 = 0", { kind: "quantized", min: 0, max: 100, step: 5 }, 0],
  ["@sync({ angleBits: 10 }) it = Math.PI / 2", { kind: "angle", bits: 10 }, Math.PI / 2],
  ["@sync() it = -5n", { kind: "bigint" }, "-5"],
  ["@sync() it: string = `${LIMITS.names[1]}-` + 1", string(), "b-1"],
  ["@sync({ maxLength: 16 }) it = '' as Id", string(16), ""],
  ["@sync() it: `#${string}` = '#'", string(), "#"],
  ["@sync() it: string = 5", string(), undefined],
  ["@sync() it = new Uint8Array(4)", { kind: "bytes" }, undefined],
  [
    "@sync() it = Mode.Walk",
    { ...choice(-1, 2, 5), names: Object.entries({ Walk: 5, Idle: -1, Run: 2, Sprint: 2 }) },
    5,
  ],
  ["@sync() it = Side.Red", SIDE, "red"],
  ["@sync() it: 'b' | '`*/\"' | 10 | 9 | false = 'b'", choice(false, 9, 10, '`*/"', "b"), "b"],
  ["@sync() it: u8 | null = null", nullable(U8), null],
  ["@sync() it: boolean | null = false", nullable({ kind: "boolean" }), false],
  ["@sync() it: Side | null = Side.Blue", nullable(SIDE), "blue"],
  ["@sync() it = new Point()", POINT, {}],
  ["@sync() it = new Point(9)", POINT, { x: 9, y: 4 }],
  ["@sync() it: Point | null = null", nullable(POINT), null],
  ["@sync({ fields: ['x', 'z'] }) it = new Vector3(1)", foreign(F64, "xz"), { x: 1, z: 7 }],
  ["@sync({ fields: ['x'], min: 0, max: 1, step: 0.1 }) it = { x: 1, y: 2 }", foreign(TENTHS, "x"), { x: 1 }],
  ["@sync({ fields: ['x'] }) it: Vector3 | null = null", nullable(foreign(F64, "x", "Vector3")), null],
  ["@sync({ fields: ['x'] }) it: { x: u8 } | null = null", nullable(foreign(U8, "x")), null],
  ["@sync() it = new Quaternion()", { kind: "quaternion", bits: 12 }, { x: 0, y: 0, z: 0, w: 1 }],
  [
    "@sync({ quaternionBits: 9 }) it: Rotation | null = null",
    nullable({ kind: "quaternion", bits: 9, class: "Rotation" }),
    null,
  ],
  [
    "@sync({ max: 9, maxLength: 3 }) it: readonly [u8, string] = [mutable, 'a']",
    { kind: "tuple", items: [integer(0, 9), string(3)] },
    { 1: "a" },
  ],
  ["@sync() it: Cat | null = null", reference(true, "Cat"), null],
  ["@sync() it: Dog | Cat | null = null", reference(true, "Cat", "Dog"), null],
  ["@sync() it: this | null = null", reference(true, "All"), null],
  ["@sync() it: Pawn | null = null", reference(true, "Pawn"), null],
  ["@sync({ max: 9 }) readonly it = new SyncList<u8>()", { kind: "list", item: integer(0, 9) }, undefined],
  ["@sync() readonly it = new SyncSet<Cat>()", { kind: "set", item: reference(false, "Cat") }, undefined],
  [
    "@sync({ key: { maxLength: 8 }, fields: ['x'] }) readonly it = new SyncMap<string, Vector3>()",
    { kind: "map", key: string(8), item: foreign(F64, "x", "Vector3") },
    undefined,
  ],
  ["@sync() private it: u8 = 1", U8, 1],
  ["@sync() protected it: u8 = 1", U8, 1],
];

let schema: Description;
beforeAll(() => {
  const fields = CASES.map(([text], index) => `${text.replace(/\bit\b/, `field${index}`)};`).join("\n");
  schema = descriptionOf({
    "schema/all.ts": `${IMPORTS}${SUPPORT}\n@entity() export class All extends Entity {\n${fields}\n}`,
  });
});

test.each(CASES.map(([text, type, initial], index) => ({ text, type, initial, index })))(
  "$text",
  ({ type, initial, index }) => {
    const field = entityOf(schema, "All").fields![index]!;
    expect({ type: field.type, initial: field.initial }).toEqual({ type, initial });
  },
);
