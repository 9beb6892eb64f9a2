import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { endRuns, readRuns, writeRun } from "../../runtime/wire/messages/delta.js";

test("runs of any length are read back after a skip of any width", () => {
  const out = new BitWriter();
  const written: number[][] = [];
  let rank = 0;
  for (let width = 2; width <= 20; width++) {
    for (const skip of [2 ** width - 4, 2 ** width - 3, 2 ** width - 2]) {
      for (const length of [1, 2, 1]) {
        writeRun(out, skip, length);
        written.push([rank + skip, (rank += skip + length)]);
      }
    }
  }
  endRuns(out);
  const read: number[][] = [];
  readRuns(BitReader.fromBytes(out.toBytes()), rank, (first, end) => read.push([first, end]));
  expect(read).toEqual(written);
});
