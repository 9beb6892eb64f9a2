/** A `Uint8Array`, from the game's array to its snapshot, over the wire, and back. They never share memory. */
import { Paged, pagesOf } from "../../store/paged.js";
import type { Rows } from "../../store/rows.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { limitOf } from "../limits.js";
import { misfit } from "./fit.js";
import type { Guard } from "./guard.js";
import { Rewrite, readPatch, writePatch } from "./patch.js";
import { writeFlag } from "./word-codes.js";

/** A snapshot, which is never written to. Each page but the last has `PAGE_BYTES`. */
export type Bytes = Uint8Array | Paged<Uint8Array>;

const PAGE_BYTES = 1024;

export const NO_BYTES: Uint8Array = /* @__PURE__ */ new Uint8Array(0);

/** The snapshot that a long array last had. A client captures against defaults, and this gives it pages to share. */
const lastSnapshots: WeakMap<Uint8Array, Bytes> = /* @__PURE__ */ new WeakMap();
/** On a client, the array that was made for each field, by the entity and the field's word. */
const ownArrays: WeakMap<object, Uint8Array[]> = /* @__PURE__ */ new WeakMap();

export function bytesAt(rows: Rows, at: number): Bytes {
  return rows.blobs.get(at) as Bytes;
}

/** The result may share memory with `value`. */
export function fitBytes(guard: Guard, place: string, value: unknown, declared: number): Uint8Array {
  if (!(value instanceof Uint8Array)) return misfit(guard, place, value, "a Uint8Array", NO_BYTES);
  const maxLength = limitOf(declared, guard.isToServer);
  if (value.length <= maxLength) return value;
  return misfit(guard, place, value, `at most ${maxLength} bytes`, value.subarray(0, maxLength));
}

/** To make a view of a page takes about as long as to compare it. */
const views: WeakMap<Uint8Array, Int32Array> = /* @__PURE__ */ new WeakMap();

function wordsOf(array: Uint8Array): Int32Array {
  const length = array.length >> 2;
  let words = views.get(array);
  // A resizable buffer may have grown.
  if (words?.length !== length) views.set(array, (words = new Int32Array(array.buffer, array.byteOffset, length)));
  return words;
}

/** Compares a full page four bytes at a time. */
function sameWords(array: Uint8Array, start: number, page: Uint8Array): boolean {
  const words = wordsOf(array);
  const known = wordsOf(page);
  const first = start >> 2;
  for (let i = 0; i < PAGE_BYTES / 4; i++) if (words[first + i] !== known[i]) return false;
  return true;
}

function samePage(array: Uint8Array, start: number, page: Uint8Array): boolean {
  const { length } = page;
  if (length === PAGE_BYTES && (array.byteOffset | page.byteOffset) % 4 === 0) return sameWords(array, start, page);
  for (let i = 0; i < length; i++) if (array[start + i] !== page[i]) return false;
  return true;
}

export function sameBytes(value: unknown, known: Bytes): boolean {
  if (!(value instanceof Uint8Array) || value.length !== known.length) return false;
  if (!(known instanceof Paged)) return samePage(value, 0, known);
  const { pages } = known;
  for (let n = 0; n < pages.length; n++) if (!samePage(value, n * PAGE_BYTES, pages[n]!)) return false;
  return true;
}

function copyPage(array: Uint8Array, n: number): Uint8Array {
  // Not slice(), which on a Node Buffer makes no copy.
  return new Uint8Array(array.subarray(n * PAGE_BYTES, (n + 1) * PAGE_BYTES));
}

function paginate(array: Uint8Array): Bytes {
  const length = Math.ceil(array.length / PAGE_BYTES);
  const pages = Array.from({ length }, (_, n) => copyPage(array, n));
  return length > 1 ? new Paged(pages, array.length) : (pages[0] ?? NO_BYTES);
}

/** Returns `known` itself if nothing has changed. */
export function captureBytes(array: Uint8Array, known: Bytes = NO_BYTES): Bytes {
  if (array.length <= PAGE_BYTES) return sameBytes(array, known) ? known : new Uint8Array(array);
  const base = known.length === array.length ? known : lastSnapshots.get(array);
  const bytes = base?.length === array.length ? recapture(array, base as Paged<Uint8Array>) : paginate(array);
  if (bytes !== base) lastSnapshots.set(array, bytes);
  return bytes;
}

function recapture(array: Uint8Array, base: Paged<Uint8Array>): Bytes {
  const { pages } = base;
  let copies: Uint8Array[] | undefined;
  for (let n = 0; n < pages.length; n++) {
    if (!samePage(array, n * PAGE_BYTES, pages[n]!)) (copies ??= pages.slice())[n] = copyPage(array, n);
  }
  return copies ? new Paged(copies, base.length) : base;
}

/** Gives `array` these bytes, and returns it. It makes a new one if there is none, or one of another length. */
export function fillBytes(bytes: Bytes, array?: Uint8Array): Uint8Array {
  const isNew = array?.length !== bytes.length;
  const target = isNew ? new Uint8Array(bytes.length) : array;
  for (const [n, page] of pagesOf(bytes).entries()) {
    if (isNew || !samePage(target, n * PAGE_BYTES, page)) target.set(page, n * PAGE_BYTES);
  }
  if (bytes instanceof Paged) lastSnapshots.set(target, bytes);
  return target;
}

/** For an input or a rewind, whose array game code may keep: `present` if it is right, and otherwise a new one. */
export function replaceBytes(bytes: Bytes, present: Uint8Array | null | undefined): Uint8Array {
  return sameBytes(present, bytes) ? present! : fillBytes(bytes);
}

/** The array for a client's field. It is never one from game code, which may be a constant or another field's. */
export function applyBytes(entity: object, word: number, bytes: Bytes): Uint8Array {
  const arrays = ownArrays.get(entity) ?? ownArrays.set(entity, []).get(entity)!;
  return (arrays[word] = fillBytes(bytes, arrays[word]));
}

export function writeByteArray(out: BitWriter, bytes: Bytes): void {
  out.writeCount(bytes.length);
  for (const page of pagesOf(bytes)) out.writeEachByte(page);
}

export function readByteArray(input: BitReader, maxLength: number): Bytes {
  const array = input.readBytes(maxLength);
  return array.length > PAGE_BYTES ? paginate(array) : array;
}

/** The indexes at which two snapshots of one length differ, or none if a patch would be longer than the whole. */
function changedBytes(now: Bytes, base: Bytes): number[] {
  const [pages, olds] = [pagesOf(now), pagesOf(base)];
  const changed: number[] = [];
  let runs = 0;
  for (let n = 0; n < pages.length; n++) {
    const page = pages[n]!;
    const old = olds[n]!;
    for (let i = 0; page !== old && i < page.length; i++) {
      if (page[i] === old[i]) continue;
      if (i === 0 || page[i - 1] === old[i - 1]) runs++;
      // A run costs up to about a byte while runs are this dense.
      if (changed.push(n * PAGE_BYTES + i) + runs >= now.length) return [];
    }
  }
  return changed;
}

/** `now` differs from `base`. */
export function writeBytesChange(out: BitWriter, now: Bytes, base: Bytes): void {
  const changed = now.length === base.length ? changedBytes(now, base) : [];
  if (!writeFlag(out, changed.length > 0)) return writeByteArray(out, now);
  const pages = pagesOf(now);
  writePatch(out, now.length, changed, (place) => {
    const index = changed[place]!;
    out.writeBits(pages[Math.floor(index / PAGE_BYTES)]![index % PAGE_BYTES]!, 8);
  });
}

export function readBytesChange(input: BitReader, base: Bytes, maxLength: number): Bytes {
  if (!input.readBoolean()) return readByteArray(input, maxLength);
  const rewrite = new Rewrite(base, (page) => page.slice());
  readPatch(input, base.length, (index) => rewrite.change(index, () => input.readBits(8)));
  return rewrite.finish();
}
