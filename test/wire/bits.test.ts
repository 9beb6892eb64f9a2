import fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter, spliceAll, splice } from "../../runtime/wire/bits/bit-writer.js";

const bits = (maxLength: number) => fc.array(fc.nat(1), { maxLength, size: "max" });

function writerOf(values: number[]) {
  const out = new BitWriter(2);
  for (const bit of values) out.writeBits(bit, 1);
  return out;
}

function bitsOf(out: BitWriter) {
  const input = BitReader.fromBytes(out.toBytes());
  return Array.from({ length: out.bitLength }, () => input.readBits(1));
}

test("spans are spliced bit for bit at any alignment, one by one or all at once, and writing goes on after them", () => {
  const cuts = fc.array(fc.tuple(fc.nat(200), fc.nat(200)), { maxLength: 8 });
  fc.assert(
    fc.property(bits(70), bits(200), cuts, (before, source, ends) => {
      const spans = ends.map((pair) => pair.map((end) => Math.min(end, source.length)).sort((a, b) => a - b));
      const { words } = writerOf(source);
      const singly = writerOf(before);
      for (const [start, end] of spans) splice(singly, words, start!, end!);
      const together = writerOf(before);
      spliceAll(together, words, Int32Array.from(spans.flat()), 0, spans.length);
      for (const out of [singly, together]) {
        out.writeBits(0b100, 3);
        expect(bitsOf(out)).toEqual([...before, ...spans.flatMap((span) => source.slice(...span)), 0, 0, 1]);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
