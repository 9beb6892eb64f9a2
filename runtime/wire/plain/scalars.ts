/** Scalars inside plain data: from the game's value to its tree, and back. */
import { gridValue, gridWord } from "../layout/grid.js";
import type { Range, ScalarMeaning } from "../layout/layout.js";
import { scratch } from "../values/bit-patterns.js";
import { fitString } from "../values/blob-codes.js";
import { type Bytes, captureBytes, fillBytes, fitBytes } from "../values/byte-arrays.js";
import type { Referent } from "../values/codecs.js";
import { clamp, enumWord, fitLong, fitRange, fitSingle, idWord, isObject, misfit } from "../values/fit.js";
import { type Guard, SILENT_GUARD } from "../values/guard.js";
import { type Rotation, applyQuaternion, packQuaternion } from "../values/quaternions.js";
import type { Branch, Tree } from "./tree.js";

const TURN = 2 * Math.PI;
const IDENTITY: Rotation = { x: 0, y: 0, z: 0, w: 1 };

export function endsOf(range: NonNullable<Range>): [min: number, max: number] {
  return [Number(range.min), Number(range.max)];
}

function within(guard: Guard, place: string, value: unknown, min: number, max: number): number {
  if (typeof value === "number" && value >= min && value <= max) return value;
  return fitRange(guard, place, value, min, max, clamp(0, min, max, 0));
}

/** A byte array shares pages with `known`. */
export function scalarTree(type: ScalarMeaning, value: unknown, guard: Guard, place: string, known?: Tree): Tree {
  switch (type.kind) {
    case "boolean":
      return typeof value === "boolean" ? value : misfit(guard, place, value, "a boolean", false);
    case "integer":
      return Math.floor(within(guard, place, value, type.grid.min, type.grid.max) + 0.5);
    case "quantized":
      return gridWord(type.grid, within(guard, place, value, type.grid.min, type.grid.max));
    case "angle":
      if (!Number.isFinite(value)) return misfit(guard, place, value, "a finite angle", 0);
      return Math.floor((value as number) * (2 ** type.bits / TURN) + 0.5) & (2 ** type.bits - 1);
    case "float": {
      const fitted = type.range ? within(guard, place, value, ...endsOf(type.range)) : value;
      if (typeof fitted !== "number") return misfit(guard, place, value, "a number", 0);
      return type.bits === 64 ? fitted : Math.fround(fitSingle(guard, place, fitted, 0));
    }
    case "bigint":
      return fitLong(guard, place, value, 0n);
    case "quaternion":
      packQuaternion(guard, place, value as Rotation, type.bits, IDENTITY);
      return [...scratch];
    case "string":
      return fitString(guard, place, value, type.maxLength, "");
    case "bytes":
      return captureBytes(fitBytes(guard, place, value, type.maxLength), (known ?? undefined) as Bytes | undefined);
    case "enum":
      return type.values[enumWord(guard, place, value, type.values, 0)];
    case "reference":
      return value === null && type.optional ? 0 : idWord(guard, place, value as Referent);
  }
}

/** The value of any scalar but a reference or a quaternion. `present` is what it will replace, and may be written to. */
export function scalarValue(type: ScalarMeaning, tree: Tree, present: unknown): unknown {
  if (type.kind === "quantized") return gridValue(type.grid, (tree as number) >>> 0);
  if (type.kind === "angle") return (tree as number) * (TURN / 2 ** type.bits);
  if (type.kind === "bytes") return fillBytes(tree as Bytes, present instanceof Uint8Array ? present : undefined);
  // Rounding to 32 bits can take an end of the range past itself.
  return type.kind === "float" && type.range ? clamp(tree, ...endsOf(type.range), 0) : tree;
}

export function setRotation(target: Rotation, tree: Tree, bits: number): Rotation {
  scratch.set(tree as number[]);
  return applyQuaternion(target, scratch, 0, bits);
}

export function sameRotation(value: Rotation, known: Branch, bits: number): boolean {
  if (!isObject(value)) return false;
  packQuaternion(SILENT_GUARD, "", value, bits, IDENTITY);
  return scratch[0] === known[0] && scratch[1] === known[1] && scratch[2] === known[2] && scratch[3] === known[3];
}

export function sameReference(value: Referent | null | undefined, known: number): boolean {
  return value === null ? known === 0 : typeof value?.id === "number" && (value.id | 0) === known;
}
