/** The bits of plain data, worked out from docs/wire-values.md. Numbers go lowest bit first. */
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { capturePlain } from "../../runtime/wire/plain/capture.js";
import { plainType } from "../../runtime/wire/plain/plain-type.js";
import { writePlain, writePlainChange } from "../../runtime/wire/plain/write.js";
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
