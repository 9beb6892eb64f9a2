/** For each type that is not made of others: its default, its leaves, and the code that turns it into words and back. */
import { packDouble, packLong, scratch, singleWord } from "../../runtime/wire/values/bit-patterns.js";
import { fitString } from "../../runtime/wire/values/blob-codes.js";
import { clamp, fitLong, fitSingle } from "../../runtime/wire/values/fit.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import {
  packQuaternion,
  sampleQuaternion,
  setQuaternion,
  type Rotation,
} from "../../runtime/wire/values/quaternions.js";
import type { Constant, ValueType } from "../model.js";
import { gridOf } from "./grid.js";
import type { Code, Slot, WordCode } from "./leaves.js";
import type { Scope } from "./scope.js";
import { choose, literal, quote } from "./syntax.js";

export type ScalarType = Exclude<
  ValueType,
  { kind: "nullable" | "struct" | "foreign" | "tuple" | "array" | "optional" }
>;
type Of<Kind> = Extract<ScalarType, { kind: Kind }>;

export interface Scalar {
  readonly typeName: string;
  /** The default, as an expression that fits the type. */
  readonly initial: string;
  readonly codes: readonly Code[];
  /** A condition: `value` has the right run-time type. `expected` says what that is. */
  test(value: string): string;
  readonly expected: string;
  /** An expression for its one word or blob, or, if it has several words, a statement that leaves them in `scratch`. */
  encode(value: string, known?: string): string;
  /** `present` is what the result will replace. A quaternion is written into it. */
  decode(slot: Slot, present?: string): string;
  /** For numbers: an expression for `value`, clamped but not rounded. */
  readonly unrounded?: (value: string) => string;
}

export interface Site {
  readonly scope: Scope;
  readonly place: string;
  /** The start of the names of its constants. */
  readonly stem: string;
  readonly initial: Constant;
  readonly interpolated: boolean;
}

const TURN = 2 * Math.PI;
const NUMBER = { typeName: "number", expected: "a number", test: (value: string) => `typeof ${value} === "number"` };

/** A guess and a distance save nothing on a word of four bits or fewer. */
export function wordCode(last: number, initial: number, motion: WordCode["motion"] = "none"): WordCode {
  return { kind: "word", last, initial, motion: last < 16 ? "none" : motion };
}

function blame(site: Site, value: string): string {
  return `guard, ${quote(site.place)}, ${value}`;
}

function within(value: string, min: number, max: number): string {
  return `${NUMBER.test(value)} && ${value} >= ${min} && ${value} <= ${max}`;
}

function numberOr(initial: Constant, otherwise: number): number {
  return typeof initial === "number" ? initial : otherwise;
}

function boolean(site: Site): Scalar {
  const word = site.initial === true ? 1 : 0;
  return {
    typeName: "boolean",
    initial: String(word === 1),
    codes: [wordCode(1, word)],
    test: (value) => `typeof ${value} === "boolean"`,
    expected: "a boolean",
    encode: (value) =>
      choose(
        `typeof ${value} === "boolean"`,
        `(${value} ? 1 : 0)`,
        `misfit(${blame(site, value)}, "a boolean", ${word})`,
      ),
    decode: ({ value }) => `${value} === 1`,
  };
}

function ranged(type: Of<"integer" | "quantized">, site: Site): Scalar {
  const { min, max } = type;
  const grid = gridOf(min, max, type.kind === "integer" ? 1 : type.step);
  const initial = clamp(site.initial, min, max, clamp(0, min, max, 0));
  const word = grid.word(initial);
  // Such an integer is checked without a trip through floating point.
  const isMask = type.kind === "integer" && min === 0 && max < 2 ** 30 && (max & (max + 1)) === 0;
  return {
    ...NUMBER,
    initial: literal(initial),
    codes: [wordCode(grid.last, word, type.kind === "quantized" || site.interpolated ? "glides" : "steps")],
    encode: (value) =>
      isMask
        ? choose(
            `typeof ${value} === "number" && (${value} & ${max}) === ${value}`,
            `${value} | 0`,
            `fitUnsigned(${blame(site, value)}, ${max}, ${word})`,
          )
        : choose(
            within(value, min, max),
            grid.encode(value),
            `fitWord(${blame(site, value)}, ${min}, ${max}, ${grid.last}, ${word})`,
          ),
    decode: ({ value }) => grid.decode(value),
    unrounded: (value) => `clamp(${value}, ${min}, ${max}, ${literal(initial)})`,
  };
}

function angle({ bits }: Of<"angle">, site: Site): Scalar {
  const last = 2 ** bits - 1;
  const density = 2 ** bits / TURN;
  const initial = Number.isFinite(site.initial) ? numberOr(site.initial, 0) : 0;
  const word = Math.floor(initial * density + 0.5) & last;
  return {
    ...NUMBER,
    initial: literal(initial),
    codes: [{ ...wordCode(last, word, "steps"), wraps: true }],
    encode: (value) =>
      choose(
        `Number.isFinite(${value})`,
        `Math.floor(${value} * ${density} + 0.5) & ${last}`,
        `misfit(${blame(site, value)}, "a finite angle", ${word})`,
      ),
    decode: ({ value }) => `${value} * ${TURN / 2 ** bits}`,
    unrounded: (value) => `finiteOr(${value}, ${literal(initial)})`,
  };
}

function float({ bits, range: declared }: Of<"float">, site: Site): Scalar {
  const fitted = (value: number): number => (bits === 32 ? fitSingle(SILENT_GUARD, "", value, 0) : value);
  const range = declared && { min: fitted(declared.min), max: fitted(declared.max) };
  const number = range
    ? clamp(site.initial, range.min, range.max, clamp(0, range.min, range.max, 0))
    : fitted(numberOr(site.initial, 0));
  const initial = literal(number);
  const limits = range && `${range.min}, ${range.max}, ${initial}`;
  const fits = (value: string): string => (range ? within(value, range.min, range.max) : NUMBER.test(value));
  const fit = (value: string): string =>
    limits ? `fitRange(${blame(site, value)}, ${limits})` : `misfit(${blame(site, value)}, "a number", ${initial})`;
  const common = {
    ...NUMBER,
    initial,
    unrounded: (value: string) => (limits ? `clamp(${value}, ${limits})` : `numberOr(${value}, ${initial})`),
  };

  if (bits === 64) {
    packDouble(number);
    return {
      ...common,
      codes: [{ kind: "double", initial: [...scratch.subarray(0, 2)], range }],
      encode: (value) => `if (${fits(value)}) packDouble(${value});\nelse packDouble(${fit(value)});`,
      decode: ({ span }) => `doubleAt(${span})`,
    };
  }
  // Rounding to 32 bits can take an end of the range past itself.
  const single = range && { min: Math.fround(range.min), max: Math.fround(range.max) };
  const overshoots = range && single && (single.min < range.min || single.max > range.max);
  return {
    ...common,
    codes: [{ ...wordCode(2 ** 32 - 1, singleWord(number), "steps"), single }],
    encode: (value) =>
      range
        ? choose(fits(value), `singleWord(${value})`, `singleWord(${fit(value)})`)
        : choose(
            `${fits(value)} && Math.abs(${value}) < 3.4e38`,
            `singleWord(${value})`,
            `singleWord(fitSingle(${blame(site, value)}, ${initial}))`,
          ),
    decode: ({ value }) => (overshoots ? `clamp(singleOf(${value}), ${limits})` : `singleOf(${value})`),
  };
}

function bigint(site: Site): Scalar {
  const initial = fitLong(SILENT_GUARD, "", site.initial, 0n);
  packLong(initial);
  return {
    typeName: "bigint",
    initial: literal(initial),
    codes: [{ kind: "long", initial: [...scratch.subarray(0, 2)] }],
    test: (value) => `typeof ${value} === "bigint"`,
    expected: "a bigint",
    encode: (value) => `packLong(fitLong(${blame(site, value)}, ${literal(initial)}));`,
    decode: ({ span }) => `longAt(${span})`,
  };
}

function quaternion({ bits }: Of<"quaternion">, site: Site): Scalar {
  const identity = { x: 0, y: 0, z: 0, w: 1 };
  const given = Object.entries(site.initial ?? {}).filter(([, part]) => part !== undefined);
  const parts = new Float64Array(4);
  sampleQuaternion({ ...identity, ...Object.fromEntries(given) } as Rotation, identity, parts, 0);
  const rotation = setQuaternion({ ...identity }, parts, 0);
  const initial = site.scope.constant(`${site.stem}Default`, "Rotation", literal({ ...rotation }));
  packQuaternion(SILENT_GUARD, "", rotation, bits, identity);
  return {
    typeName: "Rotation",
    initial,
    codes: [...scratch].map((word, index) =>
      index === 0 ? wordCode(3, word) : wordCode(2 ** bits - 2, word, "steps"),
    ),
    test: (value) => `isObject(${value})`,
    expected: "a quaternion",
    encode: (value) => `packQuaternion(${blame(site, value)}, ${bits}, ${initial});`,
    decode: ({ span }, present) => `applyQuaternion(${present}, ${span}, ${bits})`,
  };
}

function string({ maxLength }: Of<"string">, site: Site): Scalar {
  const initial = fitString(SILENT_GUARD, "", site.initial, maxLength, "");
  return {
    typeName: "string",
    initial: quote(initial),
    codes: [{ kind: "string", initial, maxLength }],
    test: (value) => `typeof ${value} === "string"`,
    expected: "a string",
    encode: (value, known) =>
      `fitString(${blame(site, value)}, ${maxLength}, ${quote(initial)}${known ? `, ${known}` : ""})`,
    decode: ({ value }) => value,
  };
}

function bytes({ maxLength }: Of<"bytes">, site: Site): Scalar {
  const fitted = (value: string): string => `fitBytes(${blame(site, value)}, ${maxLength})`;
  return {
    typeName: "Uint8Array",
    initial: "NO_BYTES",
    codes: [{ kind: "bytes", maxLength }],
    test: (value) => `${value} instanceof Uint8Array`,
    expected: "a Uint8Array",
    encode: (value, known) => (known ? `copyBytes(${fitted(value)}, ${known})` : fitted(value)),
    decode: ({ value }, present) => `copyBytes(${value}${present ? `, ${present}` : ""})`,
  };
}

function enumeration({ values }: Of<"enum">, site: Site): Scalar {
  const given = values.findIndex((value) => value === site.initial);
  const word =
    given >= 0
      ? given
      : Math.max(
          0,
          values.findIndex((value) => !value),
        );
  const typeName = values.map(literal).join(" | ");
  const table = site.scope.constant(`${site.stem}Values`, `readonly (${typeName})[]`, literal(values));
  return {
    typeName,
    initial: literal(values[word]),
    codes: [wordCode(values.length - 1, word)],
    test: (value) => `${table}.includes(${value})`,
    expected: `one of ${values.map(literal).join(", ")}`,
    encode: (value) => `enumWord(${blame(site, value)}, ${table}, ${word})`,
    decode: ({ value }) => `${table}[${value}]!`,
  };
}

function reference({ classes, optional }: Of<"reference">, site: Site): Scalar {
  const names = classes.map((one) => site.scope.declaration(one));
  const table = site.scope.constant(`${site.stem}Classes`, "readonly AnyClass[]", `[${names.join(", ")}]`);
  return {
    typeName: "Referent | null",
    initial: "null",
    codes: [{ kind: "id" }],
    test: (value) => `isObject(${value})`,
    expected: "an entity",
    encode: (value) => `${optional ? `${value} === null ? 0 : ` : ""}idWord(${blame(site, value)})`,
    decode: ({ value }) =>
      optional
        ? `${value} === 0 ? null : resolver.resolve(${value} >>> 0, ${table})`
        : `resolver.require(${value} >>> 0, ${table})`,
  };
}

export function scalarOf(type: ScalarType, site: Site): Scalar {
  switch (type.kind) {
    case "boolean":
      return boolean(site);
    case "integer":
    case "quantized":
      return ranged(type, site);
    case "angle":
      return angle(type, site);
    case "float":
      return float(type, site);
    case "bigint":
      return bigint(site);
    case "quaternion":
      return quaternion(type, site);
    case "string":
      return string(type, site);
    case "bytes":
      return bytes(type, site);
    case "enum":
      return enumeration(type, site);
    case "reference":
      return reference(type, site);
  }
}
