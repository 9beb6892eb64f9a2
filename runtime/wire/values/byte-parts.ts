/** A `Uint8Array` in a value that travels by itself. In a collection's item it is a part. */
import { isLargeSnapshot } from "../../store/paged.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import {
  type Bytes,
  NO_BYTES,
  captureBytes,
  fillBytes,
  readByteArray,
  readBytesChange,
  writeByteArray,
} from "./byte-arrays.js";
import { type PartKind, PartWriter, logOf } from "./parts.js";

const BYTES: PartKind<Bytes> = {
  type: null,
  write: writeByteArray,
  readChange: (input, base) => readBytesChange(input, base, base.length),
};

export function writeBytesPart(out: BitWriter, array: Uint8Array): void {
  if (out instanceof PartWriter) out.add(BYTES, captureBytes(array, out.known(BYTES)?.snapshot as Bytes | undefined));
  else out.writeBytes(array);
}

/** The same for a snapshot. */
export function writeCapturedPart(out: BitWriter, bytes: Bytes): void {
  if (out instanceof PartWriter) out.add(BYTES, bytes);
  else writeByteArray(out, bytes);
}

export function takeBytesPart(input: BitReader, maxLength: number): Bytes {
  const read = (): Bytes => readByteArray(input, maxLength);
  return logOf(input)?.take(BYTES, read) ?? read();
}

export function readBytesPart(input: BitReader, maxLength: number): Uint8Array {
  const log = logOf(input);
  if (!log) return input.readBytes(maxLength);
  const bytes = takeBytesPart(input, maxLength);
  if (!isLargeSnapshot(bytes)) return fillBytes(bytes);
  if (!log.olds) return NO_BYTES;
  return log.make<{ readonly value: Uint8Array }>((old) => ({ value: fillBytes(bytes, old?.value) }));
}
