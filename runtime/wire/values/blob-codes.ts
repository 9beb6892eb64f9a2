/** Strings and other blobs, which a row keeps beside its words. */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { misfit } from "./fit.js";
import type { Guard } from "./guard.js";
import { limitOf } from "../limits.js";
import { sameBlob, type Blob, type Rows } from "../../store/rows.js";
import { writeFlag } from "./word-codes.js";

const LONE_SURROGATE = /\p{Surrogate}/gu;

export function stringAt(rows: Rows, at: number): string {
  return rows.blobs.get(at) as string;
}

/** Returns the string that a reader will get. `known` is one that fits, which spares an unchanged string the scan. */
export function fitString(
  guard: Guard,
  place: string,
  value: unknown,
  declared: number,
  initial: string,
  known: string = initial,
): string {
  if (value === known) return known;
  if (typeof value !== "string") return misfit(guard, place, value, "a string", initial);
  const maxLength = limitOf(declared, guard.isToServer);
  let end = 0;
  let wellFormed = true;
  for (let bytes = 0; end < value.length;) {
    const point = value.codePointAt(end)!;
    bytes += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    if (bytes > maxLength) break;
    if (point >= 0xd800 && point < 0xe000) wellFormed = false;
    end += point < 0x10000 ? 1 : 2;
  }
  if (wellFormed && end === value.length) return value;
  const expected = wellFormed ? `at most ${maxLength} bytes of UTF-8` : "well-formed Unicode";
  return misfit(guard, place, value, expected, value.slice(0, end).replace(LONE_SURROGATE, "\ufffd"));
}

export function blobsDiffer(rows: Rows, a: number, b: number): boolean {
  return !sameBlob(rows.blobs.get(a)!, rows.blobs.get(b)!);
}

/** Also clears the word that stands for the blob, so that rows with equal values have equal words. */
export function storeBlob(rows: Rows, at: number, blob: Blob): void {
  rows.words[at] = 0;
  rows.blobs.set(at, blob);
}

export function writeText(out: BitWriter, value: string, initial: string): void {
  if (writeFlag(out, value !== initial)) out.writeString(value);
}

export function readText(input: BitReader, initial: string, maxLength: number): string {
  return input.readBoolean() ? input.readString(maxLength) : initial;
}
