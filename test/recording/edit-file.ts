import { HEADER, readChunks, writeChunk } from "../../runtime/recording/chunks.js";
import { type Header, readHeader, writeHeader } from "../../runtime/recording/header.js";

/** A copy of a recording with another header, and checksums that fit it. */
export function withHeader(file: Uint8Array, change: (header: Header) => Partial<Header>) {
  const preambleBytes = 10;
  const chunk = readChunks(file).next().value!;
  const header = readHeader(chunk.readRest());
  const changed = writeChunk(HEADER, [], writeHeader({ ...header, ...change(header) }));
  return Buffer.concat([file.subarray(0, preambleBytes), changed, file.subarray(chunk.end)]);
}
