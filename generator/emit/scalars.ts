/** For each type that is not made of others: the code that turns it into the words of its layout, and back. */
import type { ScalarMeaning, Stored, WordCode } from "../../runtime/wire/layout/layout.js";
import { TURN, decodeOnGrid, encodeAngle, encodeOnGrid } from "./grid.js";
import type { Slot } from "./leaves.js";
import type { Scope } from "./scope.js";
import { choose, labelled, limit, literal, quote } from "./syntax.js";

type ScalarLayout = ScalarMeaning & Stored;
type Of<Kind> = Extract<ScalarLayout, { kind: Kind }>;

export interface Scalar {
  readonly typeName: string;
  /** The default, as an expression that fits the type. */
  readonly initial: string;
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
  /** For a reference, the local names of the classes that it may refer to. */
  readonly classes: readonly string[];
}

const NUMBER = { typeName: "number", expected: "a number", test: (value: string) => `typeof ${value} === "number"` };

function blame(site: Site, value: string): string {
  return `guard, ${quote(site.place)}, ${value}`;
}

function within(value: string, min: number, max: number): string {
  return `${NUMBER.test(value)} && ${value} >= ${min} && ${value} <= ${max}`;
}

function defaultWord({ codes }: ScalarLayout): number {
  return (codes[0] as WordCode).initial;
}

function boolean(type: Of<"boolean">, site: Site): Scalar {
  const word = defaultWord(type);
  return {
    typeName: "boolean",
    initial: String(word === 1),
    test: (value) => `typeof ${value} === "boolean"`,
    expected: "a boolean",
    encode: (value) =>
      choose(
        `typeof ${value} === "boolean"`,
        `(${value} ? 1 : 0)`,
        `misfit(${blame(site, value)}, "a boolean", ${labelled({ initial: word })})`,
      ),
    decode: ({ value }) => `${value} === 1`,
  };
}

function ranged(type: Of<"integer" | "quantized">, site: Site): Scalar {
  const { grid } = type;
  const { min, max } = grid;
  const initial = Number(type.initial);
  const word = defaultWord(type);
  // Such an integer is checked without a trip through floating point.
  const isMask = type.kind === "integer" && min === 0 && max < 2 ** 30 && (max & (max + 1)) === 0;
  const isSigned = type.kind === "integer" && min === -(2 ** 31) && max === 2 ** 31 - 1;
  return {
    ...NUMBER,
    initial: literal(initial),
    encode: (value) =>
      isMask
        ? choose(
            `typeof ${value} === "number" && (${value} & ${max}) === ${value}`,
            `${value} | 0`,
            `fitUnsigned(${blame(site, value)}, ${labelled({ max, initial: word })})`,
          )
        : choose(
            within(value, min, max),
            encodeOnGrid(grid, value),
            isSigned
              ? `fitSigned(${blame(site, value)}, ${labelled({ initial: word })})`
              : `fitWord(${blame(site, value)}, ${labelled({ min, max, last: grid.last, initial: word })})`,
          ),
    decode: ({ value }) => decodeOnGrid(grid, value),
    unrounded: (value) => `clamp(${value}, ${labelled({ min, max, initial: literal(initial) })})`,
  };
}

function angle(type: Of<"angle">, site: Site): Scalar {
  const { bits } = type;
  const initial = Number(type.initial);
  const word = defaultWord(type);
  return {
    ...NUMBER,
    initial: literal(initial),
    encode: (value) =>
      choose(
        `Number.isFinite(${value})`,
        encodeAngle(value, bits),
        `misfit(${blame(site, value)}, "a finite angle", ${labelled({ initial: word })})`,
      ),
    decode: ({ value }) => `${value} * (${TURN} / ${2 ** bits})`,
    unrounded: (value) => `finiteOr(${value}, ${labelled({ initial: literal(initial) })})`,
  };
}

function float(type: Of<"float">, site: Site): Scalar {
  const range = type.range && { min: Number(type.range.min), max: Number(type.range.max) };
  const initial = literal(Number(type.initial));
  const limits = range && labelled({ ...range, initial });
  const fallback = labelled({ initial });
  const fits = (value: string): string => (range ? within(value, range.min, range.max) : NUMBER.test(value));
  const fit = (value: string): string =>
    limits ? `fitRange(${blame(site, value)}, ${limits})` : `misfit(${blame(site, value)}, "a number", ${fallback})`;
  const common = {
    ...NUMBER,
    initial,
    unrounded: (value: string) => (limits ? `clamp(${value}, ${limits})` : `numberOr(${value}, ${fallback})`),
  };

  if (type.bits === 64) {
    return {
      ...common,
      encode: (value) => `if (${fits(value)}) packDouble(${value});\nelse packDouble(${fit(value)});`,
      decode: ({ span }) => `doubleAt(${span})`,
    };
  }
  // Rounding to 32 bits can take an end of the range past itself.
  const single = range && { min: Math.fround(range.min), max: Math.fround(range.max) };
  const overshoots = range && single && (single.min < range.min || single.max > range.max);
  return {
    ...common,
    encode: (value) =>
      range
        ? choose(fits(value), `singleWord(${value})`, `singleWord(${fit(value)})`)
        : choose(
            `${fits(value)} && Math.abs(${value}) < 3.4e38`,
            `singleWord(${value})`,
            `singleWord(fitSingle(${blame(site, value)}, ${fallback}))`,
          ),
    decode: ({ value }) => (overshoots ? `clamp(singleOf(${value}), ${limits})` : `singleOf(${value})`),
  };
}

function bigint(type: Of<"bigint">, site: Site): Scalar {
  const initial = BigInt(type.initial);
  return {
    typeName: "bigint",
    initial: literal(initial),
    test: (value) => `typeof ${value} === "bigint"`,
    expected: "a bigint",
    encode: (value) => `packLong(fitLong(${blame(site, value)}, ${labelled({ initial: literal(initial) })}));`,
    decode: ({ span }) => `longAt(${span})`,
  };
}

function quaternion({ bits, initial: parts }: Of<"quaternion">, site: Site): Scalar {
  const [x, y, z, w] = parts.map(Number);
  const initial = site.scope.constant(`${site.stem}Default`, "Rotation", literal({ x, y, z, w }));
  return {
    typeName: "Rotation",
    initial,
    test: (value) => `isObject(${value})`,
    expected: "a quaternion",
    encode: (value) => `packQuaternion(${blame(site, value)}, ${labelled({ bits })}, ${initial});`,
    decode: ({ span }, present) => `applyQuaternion(${present}, ${span}, ${labelled({ bits })})`,
  };
}

function string({ maxLength, initial }: Of<"string">, site: Site): Scalar {
  return {
    typeName: "string",
    initial: quote(initial),
    test: (value) => `typeof ${value} === "string"`,
    expected: "a string",
    encode: (value, known) =>
      `fitString(${blame(site, value)}, ${labelled({ maxLength: limit(maxLength) })}, ${quote(initial)}${known ? `, ${known}` : ""})`,
    decode: ({ value }) => value,
  };
}

function bytes({ maxLength }: Of<"bytes">, site: Site): Scalar {
  const fitted = (value: string): string =>
    `fitBytes(${blame(site, value)}, ${labelled({ maxLength: limit(maxLength) })})`;
  return {
    typeName: "Uint8Array",
    initial: "NO_BYTES",
    test: (value) => `${value} instanceof Uint8Array`,
    expected: "a Uint8Array",
    encode: (value, known) => (known ? `captureBytes(${fitted(value)}, ${known})` : fitted(value)),
    decode: ({ value }, present) => `replaceBytes(${value}, ${present ?? "null"})`,
  };
}

function enumeration(type: Of<"enum">, site: Site): Scalar {
  const { values } = type;
  const word = defaultWord(type);
  const typeName = values.map(literal).join(" | ");
  const table = site.scope.constant(`${site.stem}Values`, `readonly (${typeName})[]`, literal(values));
  return {
    typeName,
    initial: literal(values[word]),
    test: (value) => `${table}.indexOf(${value}) >= 0`,
    expected: `one of ${values.map(literal).join(", ")}`,
    encode: (value) => `enumWord(${blame(site, value)}, ${table}, ${labelled({ initial: word })})`,
    decode: ({ value }) => `${table}[${value}]!`,
  };
}

function reference({ optional }: Of<"reference">, site: Site): Scalar {
  const table = site.scope.constant(`${site.stem}Classes`, "readonly AnyClass[]", `[${site.classes.join(", ")}]`);
  return {
    typeName: "Referent | null",
    initial: "null",
    test: (value) => `isObject(${value})`,
    expected: "an entity",
    encode: (value) => `${optional ? `${value} === null ? 0 : ` : ""}idWord(${blame(site, value)})`,
    decode: ({ value }) =>
      optional
        ? `${value} === 0 ? null : resolver.resolve(${value} >>> 0, ${table})`
        : `resolver.require(${value} >>> 0, ${table})`,
  };
}

/** `type` is the name of its `PlainType`. It checks its own value, and is never under a nullable. */
export function plainScalar(type: string, site: Site): Scalar {
  return {
    typeName: "unknown",
    initial: "PLAIN_DEFAULT",
    test: () => "true",
    expected: "plain data",
    encode: (value, known) => `capturePlain(${blame(site, value)}, ${type}${known ? `, ${known}` : ""})`,
    decode: ({ value }, present) =>
      present ? `replacePlain(${type}, ${value}, resolver, ${present})` : `createPlain(${type}, ${value}, resolver)`,
  };
}

export function scalarOf(type: ScalarLayout, site: Site): Scalar {
  switch (type.kind) {
    case "boolean":
      return boolean(type, site);
    case "integer":
    case "quantized":
      return ranged(type, site);
    case "angle":
      return angle(type, site);
    case "float":
      return float(type, site);
    case "bigint":
      return bigint(type, site);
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
