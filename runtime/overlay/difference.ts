/** Says in a few characters how a predicted value differs from the server's. */
import { REPLICA } from "../world/identity.js";
import type { FieldType } from "./field-types.js";

/** The first part of a value that was wrong. */
export interface Difference {
  /** The way to that part, as in "[2].count". It is empty for the whole value. */
  readonly path: string;
  /** As in "off by 0.25" or "false → true". */
  readonly text: string;
}

type Numbers = Readonly<Record<string, number>>;

interface Gap {
  readonly size: number;
  readonly unit: string;
}

/** A few steps of a 32-bit float, as a share of the value. Physics engines compute with those. */
const NOISE_SHARE = 1e-6;
/** However large a value is, such as a score or a date, a larger error than this is real. */
const MAX_NOISE = 1e-3;
const MAX_TEXT_LENGTH = 14;
const VECTOR_KEYS = /^x,y(,z)?$/;

/** Null if the two look alike, or differ only by rounding. */
export function differenceOf(predicted: unknown, server: unknown, type: FieldType): Difference | null {
  if (Object.is(predicted, server)) return null;
  const error = errorOf(predicted, server, type);
  if (error) return error.size === 0 ? null : { path: "", text: describeGap(error) };
  if (!hasParts(predicted) || !hasParts(server)) return { path: "", text: describeChange(predicted, server) };

  const [ours, theirs] = [partsOf(predicted), partsOf(server)];
  for (const key of new Set([...ours.keys(), ...theirs.keys()])) {
    const inner = differenceOf(ours.get(key), theirs.get(key), type.partAt(key));
    if (inner) return { ...inner, path: stepTo(key) + inner.path };
  }
  return null;
}

export function describeGap({ size, unit }: Gap): string {
  return `off by ${round(size)}${unit}`;
}

/** How far apart two numbers, angles, rotations or vectors are. Rounding noise counts as 0. */
function errorOf(a: unknown, b: unknown, { kind }: FieldType): Gap | null {
  if (typeof a === "bigint" && typeof b === "bigint") return { size: Math.abs(Number(a - b)), unit: "" };
  if (kind !== "enum" && isFiniteNumber(a) && isFiniteNumber(b)) {
    if (kind === "angle") return inDegrees(Math.atan2(Math.sin(a - b), Math.cos(a - b)));
    return { size: withoutNoise(Math.abs(a - b), Math.abs(b)), unit: "" };
  }
  if (kind === "quaternion" && a && b) {
    const dot = ["x", "y", "z", "w"].reduce((sum, axis) => sum + (a as Numbers)[axis]! * (b as Numbers)[axis]!, 0);
    // q and -q are the same rotation.
    const apart = distance(a as Numbers, b as Numbers, ["x", "y", "z", "w"], dot < 0 ? -1 : 1);
    return inDegrees(4 * Math.asin(Math.min(apart / 2, 1)));
  }
  if (!isVector(a) || !isVector(b)) return null;
  return { size: withoutNoise(distance(a, b, Object.keys(a), 1), Math.hypot(...Object.values(b))), unit: "" };
}

function withoutNoise(size: number, magnitude: number): number {
  return size < Math.min(NOISE_SHARE * (1 + magnitude), MAX_NOISE) ? 0 : size;
}

function distance(a: Numbers, b: Numbers, axes: readonly string[], sign: number): number {
  return Math.hypot(...axes.map((axis) => a[axis]! - sign * (b[axis] ?? 0)));
}

function inDegrees(radians: number): Gap {
  return { size: (withoutNoise(Math.abs(radians), Math.PI) * 180) / Math.PI, unit: "°" };
}

function round(size: number): number {
  return size >= 10 ? Math.round(size) : Number(size.toPrecision(2));
}

function isFiniteNumber(value: unknown): value is number {
  return Number.isFinite(value);
}

function isVector(value: unknown): value is Numbers {
  if (!hasParts(value) || Symbol.iterator in value) return false;
  return VECTOR_KEYS.test(Object.keys(value).sort().join()) && Object.values(value).every(isFiniteNumber);
}

function isEntity(value: object): value is { id: number } {
  return REPLICA in value;
}

function hasParts(value: unknown): value is object {
  return typeof value === "object" && value !== null && !isEntity(value);
}

function partsOf(value: object): ReadonlyMap<unknown, unknown> {
  if (value instanceof Map) return value;
  if (Symbol.iterator in value) return new Map([...(value as Iterable<unknown>)].entries());
  return new Map(Object.entries(value));
}

function stepTo(key: unknown): string {
  return typeof key === "string" ? `.${cut(key, 0)}` : `[${describe(key, 0)}]`;
}

/** Two long texts are shown from near the place where they part. */
function describeChange(predicted: unknown, server: unknown): string {
  let shared = 0;
  if (typeof predicted === "string" && typeof server === "string") {
    while (shared < predicted.length && predicted[shared] === server[shared]) shared++;
  }
  const from = shared < MAX_TEXT_LENGTH - 2 ? 0 : shared - 4;
  return `${describe(predicted, from)} → ${describe(server, from)}`;
}

function describe(value: unknown, from: number): string {
  if (typeof value === "string") return `"${cut(value, from)}"`;
  if (typeof value !== "object" || value === null) return String(value);
  return isEntity(value) ? `#${value.id}` : "{…}";
}

function cut(text: string, from: number): string {
  const to = from + MAX_TEXT_LENGTH;
  return `${from > 0 ? "…" : ""}${text.slice(from, to)}${to < text.length ? "…" : ""}`;
}
