import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { ValueType } from "../../generator/model.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { admits } from "../../runtime/wire/access.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import {
  AWKWARD_NAMES,
  AWKWARD_SCHEMA,
  AWKWARD_TEXT,
  U8,
  entityModel,
  field,
  loadModel,
  schemaModel,
} from "../codegen/emit-models.js";
import { RESOLVER, Rig, ACCESSES, SPECIMENS, entityType, hex, readerOf, type Values } from "./values-rig.js";

const RUNS = { seed: 7, numRuns: 300 };
const specimen = entityType("Specimen");
const accesses = fc.constantFrom(...ACCESSES);
const slopes = fc.oneof(fc.constantFrom(0, 256, 512), fc.integer({ min: 1, max: 1 << 20 }));

describe("an entity with every type of field", () => {
  test("a new one equals its defaults", () => {
    const rig = new Rig(specimen);
    expect(rig.capture({})).toBe(rig.defaults);
    expect(rig.misfits).toEqual([]);
  });

  test("the fields that are not quantized come back exact", () => {
    const names =
      "flag byte short word signedByte signedShort signedWord level single double ratio long text data stance mood pair target ammo".split(
        " ",
      );
    const property = fc.property(SPECIMENS, (values) => {
      const rig = new Rig(specimen);
      const received = rig.send(values);
      for (const name of names) expect(received[name], name).toEqual(rig.create(values)[name]);
      expect(rig.misfits).toEqual([]);
    });
    fc.assert(property, RUNS);
  });

  test("whole, it gives the visible fields and the defaults of the rest", () => {
    const property = fc.property(SPECIMENS, accesses, (values, access) => {
      const rig = new Rig(specimen);
      const row = rig.capture(values);
      const input = readerOf(rig.whole(row, access));
      const read = rig.readWhole(input, access);
      const wrong = specimen.fields.filter(
        ({ audience, words }) => !rig.equal(read, admits(audience, access) ? row : rig.defaults, words),
      );
      expect([wrong, input.bitsLeft]).toEqual([[], 0]);
    });
    fc.assert(property, RUNS);
  });

  test("as a delta, it gives the visible fields and keeps the rest", () => {
    const property = fc.property(
      SPECIMENS,
      SPECIMENS,
      SPECIMENS,
      slopes,
      accesses,
      (first, second, third, slope, access) => {
        const rig = new Rig(specimen);
        const older = rig.capture(first);
        const base = rig.capture({ ...first, ...second });
        const now = rig.capture({ ...first, ...second, ...third });
        const input = readerOf(rig.delta(now, base, older, slope, access));
        const read = rig.readDelta(input, base, older, slope, access);
        const wrong = specimen.fields.filter(
          ({ audience, words }) => !rig.equal(read, admits(audience, access) ? now : base, words),
        );
        expect([wrong, input.bitsLeft]).toEqual([[], 0]);
        expect(specimen.codec.differs(rig.rows, now, base, access)).toBe(!rig.equal(read, base));
      },
    );
    fc.assert(property, RUNS);
  });

  test("hidden values do not change a bit", () => {
    const triples = fc.tuple(SPECIMENS, SPECIMENS, SPECIMENS);
    const property = fc.property(triples, triples, accesses, (shared, secrets, access) => {
      const rig = new Rig(specimen);
      const written = ([now, base, older]: number[]) => [
        hex(rig.whole(now!, access)),
        hex(rig.delta(now!, base!, older!, 256, access)),
      ];
      const rows = shared.map((values) => rig.capture(values));
      const others = secrets.map((values, n) => {
        const row = rig.allocate();
        const secret = rig.capture(values);
        for (const { audience, words } of specimen.fields)
          rig.rows.copy(specimen.codec, admits(audience, access) ? rows[n]! : secret, row, ...words);
        return row;
      });
      expect(written(others)).toEqual(written(rows));
    });
    fc.assert(property, { ...RUNS, numRuns: 100 });
  });

  test("damaged bytes are refused, or give values that fit", () => {
    const property = fc.property(SPECIMENS, fc.nat(), fc.boolean(), (values, flipped, asDelta) => {
      const rig = new Rig(specimen);
      const row = rig.capture(values);
      const bytes = (asDelta ? rig.delta(row, rig.defaults, rig.defaults) : rig.whole(row)).toBytes();
      bytes[(flipped >> 3) % bytes.length]! ^= 1 << (flipped & 7);
      let read: number;
      try {
        const input = BitReader.fromBytes(bytes);
        read = asDelta ? rig.readDelta(input, rig.defaults, rig.defaults) : rig.readWhole(input);
      } catch (error) {
        return void expect(error).toBeInstanceOf(WireError);
      }
      rig.capture(rig.apply(read));
      expect(rig.misfits).toEqual([]);
    });
    fc.assert(property, { ...RUNS, numRuns: 1000 });
  });

  test("the bytes do not depend on the first capacity of the buffer", () => {
    const rig = new Rig(specimen);
    const rows = fc.sample(SPECIMENS, RUNS).map((values) => rig.capture(values));
    const [small, large] = [1, 1 << 16].map((words) =>
      hex(rows.reduce((out, row) => rig.whole(row, ACCESSES[0], out), new BitWriter(words))),
    );
    expect(small).toBe(large);
  });
});

describe("a number that follows a line, more or less", () => {
  const wrap = (span: number) => (n: number) => ((n % span) + span) % span;
  const kinds: [string, ValueType, (n: number) => unknown][] = [
    ["u8", U8, wrap(256)],
    ["u32", { kind: "integer", min: 0, max: 2 ** 32 - 1 }, wrap(2 ** 32)],
    ["3 bits", { kind: "integer", min: 0, max: 6 }, wrap(7)],
    ["quantized", { kind: "quantized", min: 0, max: 1000, step: 0.01 }, (n) => wrap(100001)(n) / 100],
    ["angle", { kind: "angle", bits: 10 }, (n) => (n * Math.PI) / 512],
    ["wide angle", { kind: "angle", bits: 30 }, (n) => (n * Math.PI) / 2 ** 29],
    ["f32", { kind: "float", bits: 32, range: null }, (n) => 1 + n / 2 ** 23],
    ["f64", { kind: "float", bits: 64, range: null }, (n) => n / 10],
    ["bigint", { kind: "bigint" }, BigInt],
  ];
  const WIDTHS: Record<string, number> = {
    u8: 8,
    u32: 32,
    "3 bits": 3,
    quantized: 17,
    angle: 10,
    "wide angle": 30,
    f32: 32,
    f64: 64,
    bigint: 64,
  };
  const sized = fc.tuple(fc.integer(), fc.nat(32)).map(([n, shift]) => (shift === 32 ? 0 : n >> shift));

  test.each(kinds)("as %s, round-trips and costs at most two bits more than whole", async (name, type, valueOf) => {
    const width = WIDTHS[name]!;
    const rig = new Rig((await loadModel(schemaModel([entityModel("One", [field("value", type)])]))).entities[0]!);
    const modeBits = 2;
    const property = fc.property(sized, sized, sized, slopes, (start, step, miss, slope) => {
      const line = [start - step, start, start + Math.round((step * slope) / 256) + miss];
      const [older, base, now] = line.map((n) => rig.capture({ value: valueOf(n) })) as [number, number, number];
      const out = rig.delta(now, base, older, slope);
      const input = readerOf(out);
      expect([rig.equal(rig.readDelta(input, base, older, slope), now), input.bitsLeft]).toEqual([true, 0]);
      expect(out.bitLength - modeBits).toBeLessThanOrEqual(width + 2);
      expect(rig.whole(now).bitLength).toBeLessThanOrEqual(width + 1);
    });
    fc.assert(property, { ...RUNS, numRuns: 2000 });
  });

  test("a unit on its line costs three bits, and an angle crosses zero without a jump", () => {
    const rig = new Rig(entityType("Unit"));
    const bits = (valuesAt: (tick: number) => Values) =>
      rig.delta(rig.capture(valuesAt(1)), rig.capture(valuesAt(0)), rig.capture(valuesAt(-1))).bitLength;
    expect(bits((tick) => ({ x: 10 + tick / 4, y: 20 - tick / 5 }))).toBe(3);
    expect(bits((tick) => ({ angle: (tick * Math.PI) / 64 }))).toBe(4);
  });
});

test.each([31, 32, 33, 64, 65, 200])("each of %i fields syncs by itself", async (count) => {
  const names = Array.from({ length: count }, (_, n) => `f${n}`);
  const fields = names.map((name, n) => field(name, { kind: "integer", min: 0, max: n % 3 === 0 ? 1 : 255 }));
  const rig = new Rig((await loadModel(schemaModel([entityModel("Wide", fields)]))).entities[0]!);
  const zeros = Object.fromEntries(names.map((name) => [name, 0]));
  for (const name of names) {
    const values = { ...zeros, [name]: 1 };
    const input = readerOf(rig.delta(rig.capture(values), rig.defaults, rig.defaults));
    expect({ ...rig.apply(rig.readDelta(input, rig.defaults, rig.defaults)) }).toEqual(values);
  }
});

test("names and text that look like code stay names and text", async () => {
  const [named, texts, , holder] = (await loadModel(AWKWARD_SCHEMA)).entities;
  const rig = new Rig(named!);
  const row = rig.capture(Object.fromEntries(AWKWARD_NAMES.map((name, n) => [name, n])));
  expect(named!.decode(rig.rows, row, RESOLVER)).toEqual(AWKWARD_NAMES.map((_, n) => n));
  expect(named!.fields.map(({ name }) => name)).toEqual(AWKWARD_NAMES);
  for (const choice of AWKWARD_TEXT)
    expect(new Rig(texts!).send({ choice })).toEqual({ choice, text: AWKWARD_TEXT.join("") });
  expect(holder!.syncables.map(({ item }) => item!.hasReferences)).toEqual([true, false, false]);
});
