import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import type { ClassLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import { exactRowsOf, fieldValue, readArguments, readValue } from "../../runtime/wire/decoder/plain-values.js";
import { RowDecoder } from "../../runtime/wire/decoder/row-decoder.js";
import type { ValueCodec } from "../../runtime/wire/values/codecs.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { protocol } from "../fixtures/compatibility/generated/index.js";
import { Vector3 } from "../fixtures/compatibility/schema/parts.js";
import { ACCESSES, RESOLVER, Rig, SPECIMENS, SPECIMEN_FIELDS, readerOf } from "./values-rig.js";

const RUNS = { seed: 7, numRuns: 200 };
const typeNamed = (name: string) => protocol.entities.find((type) => type.name === name)!;
const file = readFileSync(new URL("../fixtures/compatibility/generated/schema.json", import.meta.url), "utf8");
const layouts: ClassLayout[] = JSON.parse(file).layout.entities;
const layoutOf = (name: string) => layouts.find((each) => each.name === name)!;
const specimen = typeNamed("Specimen");
const layout = layoutOf("Specimen");
const nudge = fc.integer({ min: 10, max: 13 });
/** Steps this short make tiny and small blocks. */
const NUDGED = fc.record({
  byte: nudge,
  short: nudge,
  signedWord: nudge,
  ammo: nudge,
  heading: nudge.map((n) => (n - 11) / 600),
});

/** Generated code makes instances, and a `Vector3` then has a `z` even where only `x` and `y` are synced. */
function synced(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => synced(item));
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  const members = Object.entries(value).filter(([name]) => name !== "z" || !(value instanceof Vector3));
  return Object.fromEntries(members.map(([name, member]) => [name, synced(member)]));
}

test("records and deltas decode as in generated code, and every bit is charged", () => {
  const decoder = new RowDecoder(layout);
  const states = fc.oneof(fc.tuple(SPECIMENS, SPECIMENS, SPECIMENS), fc.tuple(NUDGED, NUDGED, NUDGED));
  const property = fc.property(
    states,
    fc.constantFrom(...ACCESSES),
    fc.constantFrom(0, 256, 512),
    (values, access, slope) => {
      const rig = new Rig(specimen);
      const { rows } = rig;
      const [older, base, now] = values.map((each) => rig.capture(each)) as [number, number, number];
      const [at, to] = [rig.allocate(), rig.allocate()];
      const [whole, delta] = [rig.whole(now, access), rig.delta(now, base, older, slope, access)];
      let charged = 0;
      const [wholeInput, deltaInput] = [readerOf(whole), readerOf(delta)];
      const charge = () => (charged = wholeInput.position + deltaInput.position);
      decoder.readWhole(wholeInput, rows, at, access, charge);
      decoder.readDelta(deltaInput, { rows, to, base, older, slope }, access, charge);
      const generated = [
        rig.readWhole(readerOf(whole), access),
        rig.readDelta(readerOf(delta), base, older, slope, access),
      ];

      expect(charged).toBe(whole.bitLength + delta.bitLength);
      expect([rig.equal(at, generated[0]!), rig.equal(to, generated[1]!)]).toEqual([true, true]);
      expect(layout.fields.map((field) => fieldValue(field, rows, to))).toEqual(
        synced(specimen.decode(rows, to, RESOLVER)),
      );
    },
  );
  fc.assert(property, RUNS);
});

test("exact values give the owner's unrounded fields", () => {
  const property = fc.property(SPECIMENS, (values) => {
    const rig = new Rig(specimen);
    const row = rig.capture(values);
    const exact = exactRowsOf(layout).values;
    expect(exact.length).toBe(specimen.exact!.count + 1);
    specimen.exact!.capture(rig.create(values), exact);
    const owned = rig.apply(row);
    specimen.exact!.apply(owned, exact);
    const plain = layout.fields.filter(({ path }) => path.length === 1 && path[0] !== "goal");
    expect(owned).toMatchObject(
      Object.fromEntries(plain.map((field) => [field.path[0], fieldValue(field, rig.rows, row, exact)])),
    );
  });
  fc.assert(property, RUNS);
});

test("arguments, replies, keys and items decode as in generated code", () => {
  const { target, mount, byte, long, double, stance, text } = SPECIMEN_FIELDS;
  const depot = typeNamed("Depot");
  const [mounts, stock, guards] = layoutOf("Depot").syncables;
  const announce = fc.tuple(
    target,
    mount,
    fc.array(fc.tuple(byte, long), { maxLength: 3 }),
    double,
    fc.constantFrom("é", undefined),
  );
  const cases: [ValueCodec, fc.Arbitrary<unknown>, ValueLayout | null][] = [
    [specimen.rpcs[0]!.args, announce, null],
    [specimen.requests[0]!.reply!, stance, layout.requests[0]!.reply as ValueLayout],
    [depot.syncables[0]!.item!, mount, mounts!.item],
    [depot.syncables[1]!.key!, text, stock!.key],
    [depot.syncables[2]!.item!, target, guards!.item],
  ];
  for (const [codec, values, described] of cases) {
    const property = fc.property(values, (value) => {
      const out = new BitWriter();
      codec.write(out, value, SILENT_GUARD);
      const input = readerOf(out);
      const read = described ? readValue(input, described) : readArguments(input, layout.rpcs[0]!);
      const expected = codec.read(readerOf(out), RESOLVER);
      expect([read, input.bitsLeft]).toEqual([synced(expected), 0]);
    });
    fc.assert(property, RUNS);
  }
});
