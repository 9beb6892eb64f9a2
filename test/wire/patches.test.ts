import { expect, test } from "vitest";
import { readBitPatch, writeBitPatch } from "../../runtime/wire/bits/bit-patch.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../../runtime/wire/bits/bit-writer.js";
import { readPatchedItem } from "../../runtime/wire/messages/item-patch.js";
import { readPatch } from "../../runtime/wire/values/patch.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { Random } from "../model/script/random.js";

function written(write: (out: BitWriter) => unknown) {
  const out = new BitWriter();
  write(out);
  return out.toPayload();
}

const payloadOf = (bits: number[]) => written((out) => bits.forEach((bit) => out.writeBits(bit, 1)));
const bitsOf = ({ words, bitLength }: Payload) =>
  Array.from({ length: bitLength }, (_, n) => (words[n >> 5]! >>> n) & 1);
const readerOf = (write: (out: BitWriter) => unknown) => BitReader.fromPayload(written(write));

test("a patch of bits gives the new bits, after any insertions and removals", () => {
  const random = new Random(1);
  for (let round = 0; round < 300; round++) {
    const density = random.pick([0, 0.02, 0.5]);
    const bits = (length: number) => Array.from({ length }, () => Number(random.chance(density)));
    const old = bits(random.below(700));
    const now = [...old];
    for (let left = random.below(4); left > 0; left--) {
      now.splice(random.below(now.length + 1), random.below(40), 1, ...bits(random.below(40)));
    }
    const input = readerOf((out) => writeBitPatch(out, payloadOf(now), payloadOf(old)));
    expect([bitsOf(readBitPatch(input, payloadOf(old))), input.bitsLeft]).toEqual([now, 0]);
  }
});

test.each([
  ["keeps", [9, 0, 0]],
  ["drops", [4, 5, 0]],
])("a hunk that %s more bits than the item has is refused", (_, counts) => {
  const input = readerOf((out) => [0, ...counts].forEach((count) => out.writeCount(count)));
  expect(() => readBitPatch(input, payloadOf([1, 0, 1, 0, 1, 0, 1, 0]))).toThrow(/above its limit/);
});

test("a patch of an item that is not there is refused", () => {
  const input = readerOf((out) => out.writeBits(1, 2));
  expect(() => readPatchedItem(input, undefined)).toThrow(WireError);
});

test("a patch of the parts of an item that has none is refused", () => {
  const input = readerOf((out) => out.writeBits(0b011, 3));
  expect(() => readPatchedItem(input, payloadOf([1, 0]))).toThrow(/a part that is not there/);
});

test.each([
  ["starts past the end", 4, 1, 0, 0],
  ["runs past the end", 4, 0, 3, 1],
  ["is of an empty list", 0, 0, 0, 0],
])("a patch that %s is refused", (_, length, high, low, extra) => {
  const input = readerOf((out) => {
    for (const count of [0, high]) out.writeCount(count);
    out.writeBits(low, 2);
    out.writeCount(extra);
    out.writeBits(0, 32);
  });
  expect(() => readPatch(input, length, () => expect.unreachable())).toThrow(WireError);
});
