/**
 * baseline: type, 4 bits of flags, the length of the body in 4 bytes, then the body as raw deflate
 * body:     tick, events, the number of entities, for each the ids skipped and a record, events
 */
import { Inflate, deflateSync } from "fflate";
import type { BitReader } from "../bits/bit-reader.js";
import { BitWriter, type Payload, splice } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";
import { type EncodedEvent, writeEvents } from "./events.js";
import { BASELINE } from "./message-type.js";

export const BASELINE_HEADER_BYTES = 5;
/** Events were dropped before this baseline. */
export const EVENTS_LOST = 0x10;
const SAMPLE_BYTES = 1024;
/** One call cannot be stopped, and may yield a thousand times its input, so the input goes in by parts. */
const PART_BYTES = 16 * 1024;
/** Twice the largest stored block, which is the most that an honest stream takes to yield anything. */
const MAX_BARREN_BYTES = 128 * 1024;

/** `entities` is what `writeEntities` wrote. */
export function writeBaselineBody(
  tick: number,
  earlier: readonly EncodedEvent[],
  entities: Payload,
  later: readonly EncodedEvent[],
): Uint8Array {
  const out = new BitWriter((entities.bitLength >>> 5) + 64);
  out.writeCount(tick);
  writeEvents(out, earlier, 0, tick);
  splice(out, entities.words, 0, entities.bitLength);
  writeEvents(out, later, 0, tick);
  return out.peekBytes();
}

/** The body's list of entities. `entities` is in order of id. */
export function writeEntities<T extends { readonly id: number }>(
  out: BitWriter,
  entities: readonly T[],
  writeRecord: (entity: T) => void,
): void {
  out.writeCount(entities.length);
  let previousId = 0;
  for (const entity of entities) {
    out.writeCount(entity.id - previousId - 1);
    writeRecord(entity);
    previousId = entity.id;
  }
}

export function readEntities(input: BitReader, readRecord: (id: number) => void): void {
  for (let left = input.readCount(), id = 0; left > 0; left--) readRecord((id += input.readCount() + 1));
}

export function packBaseline(body: Uint8Array, eventsLost: boolean): Uint8Array {
  const packed = deflateSync(body, { level: isCompressible(body) ? 4 : 0 });
  const message = new Uint8Array(BASELINE_HEADER_BYTES + packed.length);
  message[0] = BASELINE | (eventsLost ? EVENTS_LOST : 0);
  new DataView(message.buffer).setUint32(1, body.length, true);
  message.set(packed, BASELINE_HEADER_BYTES);
  return message;
}

/** Says how large the body will be, so that the caller can refuse it before `unpackBaseline` allocates. */
export function readBaselineHeader(message: Uint8Array): { readonly size: number; readonly eventsLost: boolean } {
  if (message.length <= BASELINE_HEADER_BYTES) throw new WireError("a baseline is cut short");
  const size = new DataView(message.buffer, message.byteOffset).getUint32(1, true);
  return { size, eventsLost: (message[0]! & EVENTS_LOST) !== 0 };
}

/** Returns the body. Its stated size bounds the memory and the time, whatever the stream holds. */
export function unpackBaseline(message: Uint8Array, size: number): Uint8Array {
  const body = new Uint8Array(size);
  let filled = 0;
  let at = BASELINE_HEADER_BYTES;
  let yieldedAt = at;
  const stream = new Inflate((part) => {
    // This throws for a part that does not fit.
    body.set(part, filled);
    filled += part.length;
    if (part.length > 0) yieldedAt = at;
  });
  try {
    while (at < message.length && at - yieldedAt <= MAX_BARREN_BYTES) {
      stream.push(message.subarray(at, (at += PART_BYTES)), at >= message.length);
    }
  } catch {
    filled = -1;
  }
  if (filled !== size) throw new WireError("a baseline does not inflate to its stated size");
  return body;
}

/** Packed numbers are close to noise, and deflating them costs more than the encoding did. Samples tell. */
function isCompressible(body: Uint8Array): boolean {
  if (body.length < 16 * SAMPLE_BYTES) return true;
  const sample = new Uint8Array(4 * SAMPLE_BYTES);
  for (let i = 0; i < 4; i++) {
    const start = Math.floor((body.length * (2 * i + 1)) / 8);
    sample.set(body.subarray(start, start + SAMPLE_BYTES), i * SAMPLE_BYTES);
  }
  return deflateSync(sample, { level: 1 }).length < 0.9 * sample.length;
}
