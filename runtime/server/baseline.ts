import { deflateSync } from "fflate";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { BASELINE_HEADER_BYTES, EVENTS_LOST } from "../wire/messages/baseline.js";
import { type EncodedEvent, writeEvents } from "../wire/messages/events.js";
import { BASELINE } from "../wire/messages/message-type.js";
import type { Records } from "./records.js";
import type { Scope } from "./scope.js";
import type { ServerReplica } from "./server-replica.js";

const SAMPLE_BYTES = 1024;

export interface BaselineParts {
  readonly tick: number;
  readonly eventsLost: boolean;
  /** What the client has not acknowledged. It skips those that it has had. */
  readonly earlier: readonly EncodedEvent[];
  readonly replicas: readonly ServerReplica[];
  /** What `onSyncRequested` has sent. */
  readonly later: readonly EncodedEvent[];
}

export function composeBaseline(parts: BaselineParts, scope: Scope, records: Records): Uint8Array {
  const { tick, replicas } = parts;
  const out = new BitWriter(replicas.length * 4);
  out.writeCount(tick);
  writeEvents(out, parts.earlier, 0, tick);
  out.writeCount(replicas.length);
  let previousId = 0;
  for (const replica of replicas) {
    out.writeCount(replica.id - previousId - 1);
    records.writeRecord(out, replica, scope.accessOf(replica)!, tick);
    previousId = replica.id;
  }
  writeEvents(out, parts.later, 0, tick);
  const body = out.peekBytes();
  const packed = deflateSync(body, { level: isCompressible(body) ? 4 : 0 });
  const message = new Uint8Array(BASELINE_HEADER_BYTES + packed.length);
  message[0] = BASELINE | (parts.eventsLost ? EVENTS_LOST : 0);
  new DataView(message.buffer).setUint32(1, body.length, true);
  message.set(packed, BASELINE_HEADER_BYTES);
  return message;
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
