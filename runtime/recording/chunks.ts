/**
 * file:  8 magic bytes, the format version in 2 bytes, chunks
 * chunk: 16 * length + type in 4 bytes, 2 bytes that check those, the payload, its CRC-32 in 4 bytes
 *
 * The length has a check of its own, so that damage to it is not taken for a cut. docs/wire-format.md has the details.
 */
import { RecordingError, damaged } from "./recording-error.js";

export const FORMAT_VERSION = 4;

export const HEADER = 1;
export const OPENING = 2;
export const STATE = 3;
export const KEYFRAME = 4;
export const COSTS = 5;
export const END = 6;
export const SCHEMA = 7;

const MAGIC = [0x89, 0x4e, 0x47, 0x52, 0x0d, 0x0a, 0x1a, 0x0a];
const PREAMBLE_BYTES = MAGIC.length + 2;
const HEAD_BYTES = 6;
const CRC_BYTES = 4;
/** A chunk starts with one word: its type in these low bits, and the length of its payload above them. */
const TYPE_BITS = 4;
const TYPE_COUNT = 2 ** TYPE_BITS;
const MAX_PAYLOAD_BYTES = 2 ** (32 - TYPE_BITS) - 1;

const CRC_TABLE = /* @__PURE__ */ Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function crc32(bytes: Uint8Array, start: number, end: number): number {
  let crc = -1;
  for (let i = start; i < end; i++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[i]!) & 255]!;
  return ~crc >>> 0;
}

export function writePreamble(): Uint8Array {
  return Uint8Array.of(...MAGIC, FORMAT_VERSION, 0);
}

/** Returns the format version. */
export function readPreamble(file: Uint8Array): number {
  if (MAGIC.some((byte, i) => i < file.length && file[i] !== byte)) {
    throw new RecordingError("foreign", "This is not a netgen recording.");
  }
  if (file.length < PREAMBLE_BYTES) throw endsTooSoon();
  const version = file[MAGIC.length]! | (file[MAGIC.length + 1]! << 8);
  if (version === 0) throw damaged("its format version is 0");
  if (version <= FORMAT_VERSION) return version;
  throw new RecordingError(
    "version",
    `The recording has format ${version}, and this netgen reads up to ${FORMAT_VERSION}. Update netgen.`,
  );
}

export function endsTooSoon(): RecordingError {
  return new RecordingError("empty", "The recording ends before its first state.");
}

/** The payload is `numbers`, each as unsigned LEB128, and then `rest`. */
export function writeChunk(type: number, numbers: readonly number[], rest: Uint8Array = new Uint8Array(0)): Uint8Array {
  const prefix: number[] = [];
  for (let number of numbers) {
    for (; number >= 128; number = Math.floor(number / 128)) prefix.push((number % 128) + 128);
    prefix.push(number);
  }
  const length = prefix.length + rest.length;
  if (length > MAX_PAYLOAD_BYTES) throw new RangeError(`a state of ${length} bytes is too large to record`);
  const end = HEAD_BYTES + length;
  const chunk = new Uint8Array(end + CRC_BYTES);
  const view = new DataView(chunk.buffer);
  view.setUint32(0, length * TYPE_COUNT + type, true);
  view.setUint16(4, crc32(chunk, 0, 4), true);
  chunk.set(prefix, HEAD_BYTES);
  chunk.set(rest, HEAD_BYTES + prefix.length);
  view.setUint32(end, crc32(chunk, HEAD_BYTES, end), true);
  return chunk;
}

/** A chunk whose checksums hold. */
export class Chunk {
  private cursor: number = 0;

  constructor(
    readonly type: number,
    private readonly payload: Uint8Array,
    /** Where in the file it ends. */
    readonly end: number,
  ) {}

  get hasMore(): boolean {
    return this.cursor < this.payload.length;
  }

  readNumber(): number {
    for (let number = 0, scale = 1; this.hasMore && scale < 2 ** 49; scale *= 128) {
      const byte = this.payload[this.cursor++]!;
      number += (byte & 127) * scale;
      if (byte < 128) return number;
    }
    throw damaged(`a number is malformed in the chunk that ends at byte ${this.end}`);
  }

  readRest(): Uint8Array {
    return this.payload.subarray(this.cursor);
  }
}

/** Yields the whole chunks, and stops at one that is cut short. */
export function* readChunks(file: Uint8Array): Generator<Chunk, void> {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  for (let at = PREAMBLE_BYTES; at + HEAD_BYTES <= file.length;) {
    const fail = (): RecordingError => damaged(`the chunk at byte ${at} does not match its checksum`);
    if (view.getUint16(at + 4, true) !== (crc32(file, at, at + 4) & 0xffff)) throw fail();
    const head = view.getUint32(at, true);
    const start = at + HEAD_BYTES;
    const end = start + (head >>> TYPE_BITS);
    if (end + CRC_BYTES > file.length) return;
    if (view.getUint32(end, true) !== crc32(file, start, end)) throw fail();
    at = end + CRC_BYTES;
    yield new Chunk(head % TYPE_COUNT, file.subarray(start, end), at);
  }
}
