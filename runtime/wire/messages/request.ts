/** request: type, serial, the entity's id, the request's index in its class, the arguments */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";

const MAX_SERIAL = 2 ** 31 - 2;

export interface RequestHeader {
  /** The id of the reply, or 0 if the request awaits none. */
  readonly serial: number;
  readonly entityId: number;
  readonly index: number;
}

export function writeRequestHeader(out: BitWriter, { serial, entityId, index }: RequestHeader): void {
  out.writeCount(serial);
  out.writeCount(entityId);
  out.writeCount(index);
}

export function readRequestHeader(input: BitReader): RequestHeader {
  return { serial: input.readCount(MAX_SERIAL), entityId: input.readCount(), index: input.readCount() };
}
