/** For each type that is not made of others: its default, what its words mean, and their codes. */
import { gridWord } from "../wire/layout/grid.js";
import { gridOf } from "../wire/layout/grid-of.js";
import type { Code, JsonNumber, Range, ScalarMeaning, WordCode } from "../wire/layout/layout.js";
import { NO_LIMIT } from "../wire/limits.js";
import { packDouble, packLong, scratch, singleWord } from "../wire/values/bit-patterns.js";
import { fitString } from "../wire/values/blob-codes.js";
import { clamp, fitLong, fitSingle } from "../wire/values/fit.js";
import { SILENT_GUARD } from "../wire/values/guard.js";
import { type Rotation, packQuaternion, sampleQuaternion } from "../wire/values/quaternions.js";
import type { Initial, ScalarType } from "../world/schema/description.js";

type Of<Kind> = Extract<ScalarType, { kind: Kind }>;
type Coded = ScalarMeaning & { readonly codes: readonly Code[] };

/** A guess and a distance save nothing on a word of four bits or fewer. */
export function wordCode(last: number, initial: number, motion: WordCode["motion"] = "none"): WordCode {
  return { kind: "word", last, initial, motion: last < 16 ? "none" : motion };
}

export function jsonNumber(value: number): JsonNumber {
  return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value);
}

function numberOf(given: Initial | undefined): number | undefined {
  return given === undefined || given === null ? undefined : Number(given);
}

function ranged(type: Of<"integer" | "quantized">, given: number | undefined, interpolated: boolean): Coded {
  const { kind, min, max } = type;
  const grid = gridOf(min, max, type.kind === "integer" ? 1 : type.step);
  const initial = clamp(given, min, max, clamp(0, min, max, 0));
  const motion = kind === "quantized" || interpolated ? "glides" : "steps";
  return { kind, grid, initial: jsonNumber(initial), codes: [wordCode(grid.last, gridWord(grid, initial), motion)] };
}

function angle({ kind, bits }: Of<"angle">, given: number | undefined): Coded {
  const last = 2 ** bits - 1;
  const initial = Number.isFinite(given) ? (given as number) : 0;
  const word = Math.floor(initial * (2 ** bits / (2 * Math.PI)) + 0.5) & last;
  return { kind, bits, initial: jsonNumber(initial), codes: [{ ...wordCode(last, word, "steps"), wraps: true }] };
}

function float({ kind, bits, min, max }: Of<"float">, given: number | undefined): Coded {
  const fitted = (value: number): number => (bits === 32 ? fitSingle(SILENT_GUARD, "", value, 0) : value);
  const ends = min === undefined ? null : { min: fitted(Number(min)), max: fitted(Number(max)) };
  const rangeAfter = (round: (end: number) => number): Range =>
    ends && { min: jsonNumber(round(ends.min)), max: jsonNumber(round(ends.max)) };
  const initial = ends ? clamp(given, ends.min, ends.max, clamp(0, ends.min, ends.max, 0)) : fitted(given ?? 0);
  const range = rangeAfter(Number);
  packDouble(initial);
  const code: Code =
    bits === 64
      ? { kind: "double", initial: [...scratch.subarray(0, 2)], range }
      : { ...wordCode(2 ** 32 - 1, singleWord(initial), "steps"), single: rangeAfter(Math.fround) };
  return { kind, bits, range, initial: jsonNumber(initial), codes: [code] };
}

function quaternion({ kind, bits }: Of<"quaternion">, given: Initial | undefined): Coded {
  const identity = { x: 0, y: 0, z: 0, w: 1 };
  const known = Object.entries(given ?? {}).flatMap(([axis, part]) =>
    part === undefined ? [] : [[axis, Number(part)]],
  );
  const rotation = { ...identity, ...Object.fromEntries(known) } as Rotation;
  const parts = new Float64Array(4);
  sampleQuaternion(rotation, identity, parts, 0);
  packQuaternion(SILENT_GUARD, "", rotation, bits, identity);
  const codes = [...scratch].map((word, n) => (n === 0 ? wordCode(3, word) : wordCode(2 ** bits - 2, word, "steps")));
  return { kind, bits, initial: [...parts].map(jsonNumber), codes };
}

function enumeration(type: Of<"enum">, given: Initial | undefined): Coded {
  const { values } = type;
  const candidates = [values.findIndex((value) => value === given), values.findIndex((value) => !value)];
  return { ...type, codes: [wordCode(values.length - 1, candidates.find((index) => index >= 0) ?? 0)] };
}

/** `given` is the initializer, as far as it is constant. */
export function layOutScalar(type: ScalarType, given: Initial | undefined, interpolated: boolean): Coded {
  switch (type.kind) {
    case "boolean":
      return { kind: "boolean", initial: given === true, codes: [wordCode(1, given === true ? 1 : 0)] };
    case "integer":
    case "quantized":
      return ranged(type, numberOf(given), interpolated);
    case "angle":
      return angle(type, numberOf(given));
    case "float":
      return float(type, numberOf(given));
    case "bigint": {
      const initial = fitLong(SILENT_GUARD, "", typeof given === "string" ? BigInt(given) : 0n, 0n);
      packLong(initial);
      const code: Code = { kind: "long", initial: [...scratch.subarray(0, 2)] };
      return { kind: "bigint", initial: String(initial), codes: [code] };
    }
    case "quaternion":
      return quaternion(type, given);
    case "string": {
      const { kind, maxLength = NO_LIMIT } = type;
      const text = { kind, maxLength, initial: fitString(SILENT_GUARD, "", given, maxLength, "") };
      return { ...text, codes: [text] };
    }
    case "bytes": {
      const bytes = { kind: type.kind, maxLength: type.maxLength ?? NO_LIMIT, patches: true } as const;
      return { ...bytes, codes: [bytes] };
    }
    case "enum":
      return enumeration(type, given);
    case "reference":
      return { ...type, optional: type.optional ?? false, codes: [{ kind: "id" }] };
  }
}
