/** The bits of plain data, worked out from docs/wire-values.md. Numbers go lowest bit first. */
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { capturePlain } from "../../runtime/wire/plain/capture.js";
import { plainType } from "../../runtime/wire/plain/plain-type.js";
import { readPlain, readPlainChange } from "../../runtime/wire/plain/read.js";
import { writePlainChange } from "../../runtime/wire/plain/write-change.js";
import { writePlain } from "../../runtime/wire/plain/write.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";

const members = [
  { name: "on", value: { kind: "boolean", initial: false } },
  { name: "tag", value: { kind: "optional", inner: { kind: "enum", values: ["a", "b", "c"] } } },
] as const;
const type = plainType({
  root: { kind: "named", index: 0 },
  types: [
    { kind: "list", label: "Lamp[]", form: "array", item: { kind: "named", index: 1 }, maxItems: 9 },
    { kind: "object", label: "Lamp", class: null, bare: false, members },
  ],
});
const [first, second, third] = [{ on: true }, { on: false, tag: "b" }, { on: true, tag: "c" }];
const snapshotOf = (value: unknown) => capturePlain(SILENT_GUARD, "", value, type);
const base = snapshotOf([first, second, third]);

function bitsOf(write: (out: BitWriter) => void) {
  const out = new BitWriter();
  write(out);
  const input = BitReader.fromPayload(out);
  return Array.from({ length: out.bitLength }, () => input.readBits(1)).join("");
}

test("a list whole is a count and its items", () => {
  expect(bitsOf((out) => writePlain(out, type, base))).toBe("00100 10 0110 1101".replaceAll(" ", ""));
});

test.each([
  ["one member of one item", [first, { ...second, tag: "c" }, third], "1 10  1 1  1 01"],
  ["an appended item", [first, second, third, first], "0  00 00100  01 10  00 1"],
  ["a removed item", [first, third], "0  00 010  11 011  00 1"],
])("%s as a change", (_name, value, bits) => {
  expect(bitsOf((out) => writePlainChange(out, type, snapshotOf(value), base))).toBe(bits.replaceAll(" ", ""));
});

test("the ids of items follow the list, and only those that cannot be guessed are written", () => {
  const followed = plainType(
    { root: type.root, types: [{ ...type.types[0]!, hasIds: true } as never, type.types[1]!] },
    { sameRoot: () => false },
  );
  const guard = { ...SILENT_GUARD, followsItems: true };
  const old = capturePlain(guard, "", [first, second], followed);
  const now = capturePlain(guard, "", [third, first], followed, old);
  expect(bitsOf((out) => writePlain(out, followed, old))).toBe("011 10 0110  1 0".replaceAll(" ", ""));
  // The ids are 2 and 0, where the guesses are 0 and 3.
  const whole = "011 1101 10  1  1 1 00110  1 1 00101  0";
  expect(bitsOf((out) => writePlain(out, followed, now))).toBe(whole.replaceAll(" ", ""));

  const out = new BitWriter();
  writePlain(out, followed, old);
  writePlainChange(out, followed, now, old);
  const input = BitReader.fromPayload(out);
  expect(readPlainChange(input, followed, readPlain(input, followed))[0]).toHaveProperty("ids", [2, 0]);
});
