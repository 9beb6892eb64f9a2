/** Runs docs/wire-vectors.json against the writers and readers, and checks the file against itself. */
import { inflateRawSync } from "node:zlib";
import { expect, test } from "vitest";
import { Rows } from "../../runtime/store/rows.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { History } from "../../runtime/store/history.js";
import { split } from "../../runtime/wire/messages/fragment.js";
import { writeControllerHeader, writeInput, writeInputHeader } from "../../runtime/wire/messages/input.js";
import { INPUT, startMessage } from "../../runtime/wire/messages/message-type.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { protocol } from "../fixtures/vectors/generated/index.js";
import { bytesOf, hexOf, vectors } from "./vectors.js";

type Vector = typeof vectors;

const CODINGS: Record<string, [write: (out: BitWriter, value: never) => void, read: (input: BitReader) => unknown]> = {
  count: [(out, value) => out.writeCount(value), (input) => input.readCount()],
  signed: [(out, value) => out.writeSigned(value), (input) => input.readSigned()],
  string: [(out, value) => out.writeString(value), (input) => input.readString(Infinity)],
};

test.each<Vector>(vectors.codes.accepted)("the $coding $value is $hex", ({ coding, value, hex }) => {
  const [write, read] = CODINGS[coding]!;
  const out = new BitWriter();
  write(out, value as never);
  expect([hexOf(out.toBytes()), read(BitReader.fromBytes(bytesOf(hex)))]).toEqual([hex, value]);
});

test.each<Vector>(vectors.codes.refused)("a $coding is refused for $why", ({ coding, hex }) => {
  expect(() => CODINGS[coding]![1](BitReader.fromBytes(bytesOf(hex)))).toThrow(WireError);
});

test("a delta is split into the fragments", () => {
  const { of, tick, count, packets } = vectors.fragments;
  expect(split(bytesOf(of), tick, count, true).map(hexOf)).toEqual(packets);
});

test("the input is written as the vector", () => {
  const { ack, first, controller, push, toServer } = vectors.input;
  const { codec } = protocol.entities[controller.typeIndex]!.input!;
  const rows = new Rows();
  const out = startMessage(new BitWriter(), INPUT);
  writeInputHeader(out, { ack, first, count: push.length, isOrdered: true });
  out.writeCount(1);
  writeControllerHeader(out, controller);
  const newRow = () => new History(rows, codec).spare;
  const defaults = newRow();
  codec.fillDefaults(rows, defaults);
  let previous = -1;
  for (const value of push) {
    const row = newRow();
    codec.capture({ push: value }, rows, defaults, row, SILENT_GUARD);
    writeInput(out, codec, rows, row, previous);
    previous = row;
  }
  expect(hexOf(out.toBytes())).toBe(toServer.hex);
});

test("the schema in the file is the one that the tests run", () => {
  const names = (members: readonly Vector[] = []) => members.map((member) => member.name ?? member[0]);
  const outline = (type: Vector) => [
    type.name,
    ...["fields", "syncables", "rpcs", "requests"].map((key) => names(type[key])),
  ];
  expect([protocol.hash, protocol.entities.map(outline)]).toEqual([
    vectors.schema.hash,
    vectors.schema.classes.map(outline),
  ]);
});

/** The notation of docs/wire-format.md, worked out on a text of ones and zeros. */
function assemble(layout: string) {
  const bits = (value: number, width: number) =>
    Array.from({ length: width }, (_, i) => Math.floor(value / 2 ** i) % 2).join("");
  const count = (value: number) => {
    const width = (value + 1).toString(2).length - 1;
    return `${"0".repeat(width)}1${bits(value + 1, width)}`;
  };
  const bytes = (buffer: Buffer) => count(buffer.length) + [...buffer].map((byte) => bits(byte, 8)).join("");
  const parts = layout.split("; ").map((part) => {
    const [, coding, width, quoted, word] = /^(\w+)(?:\((\d+)\))? (?:"([^"]*)"|(\S+))/.exec(part)!;
    const value = Number(word);
    if (quoted !== undefined) return bytes(Buffer.from(quoted, coding === "bytes" ? "hex" : "utf8"));
    if (coding === "flags") return word;
    if (coding === "bits") return bits(value, Number(width));
    return count(coding === "count" ? value : value < 0 ? -2 * value - 1 : 2 * value);
  });
  const octets = parts.join("").match(/.{1,8}/g)!;
  return hexOf(Uint8Array.from(octets, (octet) => parseInt([...octet].reverse().join(""), 2)));
}

test("each message's bytes are what its layout says", () => {
  const objectsIn = (value: Vector): Vector[] =>
    value && typeof value === "object" ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
  const messages = objectsIn(vectors).filter((each) => each.layout ?? each.bodyLayout);
  expect(messages.length).toBeGreaterThan(60);
  for (const { layout, hex, bodyLayout, bodyHex } of messages) {
    expect(assemble(layout ?? bodyLayout)).toBe(bodyHex ?? hex);
    if (bodyHex) expect(hexOf(inflateRawSync(bytesOf(hex.slice(10))))).toBe(bodyHex);
  }
});
