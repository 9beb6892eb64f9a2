import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import type { ValueCodec } from "../../runtime/wire/values/codecs.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { entityModel, field, loadModel, schemaModel } from "../codegen/emit-models.js";
import { Command, Mount, Stance, Vector3 } from "../fixtures/values/schema/parts.js";
import { Specimen } from "../fixtures/values/schema/specimen.js";
import { RESOLVER, Rig, SPECIMEN_FIELDS, entityType, hex, readerOf, type Values } from "./values-rig.js";

const specimen = entityType("Specimen");

describe("a value that does not fit", () => {
  test.each<[string, unknown, unknown]>([
    ["byte", 256, 255],
    ["byte", -1, 0],
    ["byte", NaN, 7],
    ["byte", "9", 7],
    ["word", Infinity, 2 ** 32 - 1],
    ["signedWord", -(2 ** 40), -(2 ** 31)],
    ["level", 0, 3],
    ["offGrid", 5, 0.97],
    ["heading", Infinity, 0],
    ["single", 1e300, 3.4028234663852886e38],
    ["single", null, 0.5],
    ["trim", 1, 0.1],
    ["ratio", NaN, 1.5],
    ["double", 1n, 0],
    ["long", 2n ** 64n, 2n ** 63n - 1n],
    ["long", 1, 0n],
    ["flag", 0, true],
    ["stance", 3, Stance.Crouching],
    ["rotation", { x: 0, y: 0, z: 0, w: 0 }, { x: 0, y: 0, z: 0, w: 1 }],
    ["rotation", { x: NaN, y: 0, z: 0, w: 1 }, { x: 0, y: 0, z: 0, w: 1 }],
    ["password", "1234567é", "1234567"],
    ["password", "12345😀", "12345"],
    ["password", "a\ud800", "a\ufffd"],
    ["data", new Uint8Array(17), new Uint8Array(16)],
    ["data", [1], new Uint8Array(0)],
    ["fuse", "1", null],
    ["target", 5, null],
  ])("%s = %o arrives as %o, is reported once and spares the rest", (name, value, expected) => {
    const rig = new Rig(specimen);
    expect(rig.send({ [name]: value })).toEqual({ ...rig.send({}), [name]: expected });
    expect(rig.misfits).toEqual([`Specimen.${name}`]);
  });

  test.each(Object.keys(SPECIMEN_FIELDS))("an undefined %s is sent as its default", (name) => {
    const rig = new Rig(specimen);
    expect(rig.capture({ [name]: undefined })).toBe(rig.defaults);
    expect(rig.misfits).toEqual([`Specimen.${name}`]);
  });
});

describe("numbers", () => {
  test.each<[Values, Values]>([
    [
      { byte: 1.5, signedByte: -1.6 },
      { byte: 2, signedByte: -2 },
    ],
    [
      { single: -0, double: -0 },
      { single: -0, double: -0 },
    ],
    [
      { single: NaN, double: -Infinity },
      { single: NaN, double: -Infinity },
    ],
    [{ byte: -5.7e-14 }, { byte: 0 }],
    [{ heading: -Math.PI / 2 }, { heading: 1.5 * Math.PI }],
    [{ heading: 2 * Math.PI - 1e-9 }, { heading: 0 }],
  ])("%o arrives as %o without a report", (values, expected) => {
    const rig = new Rig(specimen);
    expect(rig.send(values)).toMatchObject(expected);
    expect(rig.misfits).toEqual([]);
  });

  test("one NaN is no change from another", () => {
    const rig = new Rig(specimen);
    const other = new Float64Array(new BigUint64Array([0xfffc000000000001n]).buffer)[0];
    expect(rig.equal(rig.capture({ single: NaN, double: NaN }), rig.capture({ single: other, double: other }))).toBe(
      true,
    );
  });

  test("a decimal step gives the nearest decimals", () => {
    const rig = new Rig(entityType("Unit"));
    const values = Array.from({ length: 2000 }, (_, n) => Number(`${n * 7}e-2`));
    expect(values.map((x) => rig.send({ x: x + 0.001 }).x)).toEqual(values);
  });

  test("zero and both ends of any range are exact, and the rest is within half a step", async () => {
    const decimal = fc.tuple(fc.integer({ min: -9999, max: 9999 }), fc.nat(3)).map(([n, digits]) => n / 10 ** digits);
    const steps = fc.constantFrom(0.001, 0.01, 0.07, 0.1, 0.25, 1 / 3, 1, 2.5, Math.PI, 1000);
    const ranges = fc
      .sample(fc.tuple(decimal, decimal, steps), { seed: 7, numRuns: 100 })
      .map(([a, b, step]) => ({ min: Math.min(a, b), max: Math.max(a, b), step }));
    ranges.push(
      { min: -0.5, max: 2 ** 32 - 1.5, step: 1 },
      { min: 0, max: 1e-12, step: 1 },
      { min: 1e15, max: 1e15 + 8, step: 0.01 },
    );
    const fields = ranges.map((range, n) => field(`f${n}`, { kind: "quantized", ...range }));
    const rig = new Rig((await loadModel(schemaModel([entityModel("Ranges", fields)]))).entities[0]!);
    ranges.forEach(({ min, max, step }, n) => {
      const send = (value: number) => rig.send({ [`f${n}`]: value })[`f${n}`] as number;
      const exact = min <= 0 && max >= 0 ? [min, 0, max] : [min, max];
      expect(exact.map(send)).toEqual(exact);
      for (const value of [min + step * 0.3, min + (max - min) * 0.37, max - step * 0.3].filter(
        (v) => v > min && v < max,
      )) {
        expect(Math.abs(send(value) - value)).toBeLessThanOrEqual(step * 0.5001);
      }
    });
  });

  test.each([{ aim: NaN }, { zoom: Infinity }])("an input with %o is refused from a client", (values) => {
    const rig = new Rig(entityType("Driver").input!);
    const row = rig.capture(values);
    const untrusted = (out: BitWriter) => Object.assign(readerOf(out), { untrusted: true });
    expect(() => rig.readWhole(untrusted(rig.whole(row)))).toThrow(WireError);
    expect(() =>
      rig.readDelta(untrusted(rig.delta(row, rig.defaults, rig.defaults)), rig.defaults, rig.defaults),
    ).toThrow(WireError);
  });
});

describe("strings, bytes and objects", () => {
  test.each([0, 127, 128, 255, 256])("a string of %i bytes round-trips", (bytes) => {
    const text = "é".repeat(bytes >> 1) + "a".repeat(bytes & 1);
    expect(new Rig(specimen).send({ text }).text).toBe(text);
  });

  test("an edit inside a byte array is a change, and never reaches a row", () => {
    const rig = new Rig(specimen);
    const data = Buffer.from([1, 2]);
    const row = rig.capture({ data });
    const changed = () => specimen.codec.capture(rig.create({ data }), rig.rows, row, rig.allocate(), rig.guard);
    expect(changed()).toBe(false);
    data[0] = 9;
    expect(changed()).toBe(true);
    (rig.apply(row).data as Uint8Array)[1] = 9;
    expect(rig.apply(row).data).toEqual(new Uint8Array([1, 2]));
  });

  test("objects are written in place, and made with their class where they were null", () => {
    const rig = new Rig(specimen);
    const target = new Specimen();
    const objects = () => [target.pos, target.rotation, target.mount, target.mount.offset, target.pair, target.shield];
    const before = objects();
    rig.apply(
      rig.capture({ pos: { x: 3, y: 4, z: 0 }, spare: new Mount(), goal: { x: 6, y: 8 } }),
      target as unknown as Values,
    );
    objects().forEach((object, n) => expect(object).toBe(before[n]));
    expect([target.pos.length(), target.goal!.length()]).toEqual([5, 10]);
    expect(target.spare).toStrictEqual(new Mount());
  });

  test("a quaternion arrives as the same rotation, at unit length", () => {
    const property = fc.property(SPECIMEN_FIELDS.rotation, (rotation) => {
      const { x, y, z, w } = new Rig(specimen).send({ rotation }).rotation as typeof rotation;
      const dot = x * rotation.x + y * rotation.y + z * rotation.z + w * rotation.w;
      expect(Math.hypot(x, y, z, w)).toBeCloseTo(1, 12);
      expect(Math.abs(dot) / Math.hypot(...Object.values(rotation))).toBeCloseTo(1, 6);
    });
    fc.assert(property, { seed: 7 });
  });
});

describe("arguments and replies", () => {
  function pass(codec: ValueCodec, value: unknown): [unknown, string[]] {
    const { guard, misfits } = new Rig(specimen);
    const out = new BitWriter();
    codec.write(out, value, guard);
    return [codec.read(readerOf(out), RESOLVER), misfits];
  }

  test("round-trip, with structs as instances", () => {
    const mount = Object.assign(new Mount(), { label: "gun", offset: Object.assign(new Vector3(), { x: -1.5 }) });
    const args = [
      { id: 2 ** 32 - 1 },
      mount,
      [
        [1, -5n],
        [255, 2n ** 62n],
      ],
      Math.PI,
      undefined,
    ];
    expect(pass(specimen.rpcs[0]!.args, args)).toStrictEqual([args, []]);
    expect(pass(specimen.requests[0]!.args, [{ id: 3 }, new Command()])).toStrictEqual([
      [{ id: 3 }, new Command()],
      [],
    ]);
    expect(pass(specimen.requests[0]!.reply!, Stance.Prone)).toEqual([Stance.Prone, []]);
  });

  test("are cut and replaced as fields are", () => {
    const step = [1, 1n];
    expect(pass(specimen.rpcs[0]!.args, [null, 5, [step, step, step, step], "x", "hello"])).toEqual([
      [null, new Mount(), [step, step, step], 0, "hell"],
      ["Mount", "Specimen.announce(path)", "Specimen.announce(_turn)", "Specimen.announce(note)"],
    ]);
  });

  test("are refused out of range", () => {
    const out = new BitWriter();
    out.writeBits(3, 2);
    expect(() => specimen.requests[0]!.reply!.read(readerOf(out), RESOLVER)).toThrow(WireError);
  });
});

describe("golden bytes", () => {
  test("of a unit", () => {
    const rig = new Rig(entityType("Unit"));
    const at = (x: number, y: number, hp = 100) => rig.capture({ x, y, hp });
    const [older, base] = [at(1, 2), at(1.2, 2)];
    // Lowest bit first: mode 0, x +1 as 1 0, y -1 as 1 1.
    expect(hex(rig.delta(at(1.41, 1.99), base, older))).toBe("1a");
    // Mode 1 0, x +3 as 1 1 0, y -2 as 0 1 1.
    expect(hex(rig.delta(at(1.43, 1.98), base, older))).toBe("cd");
    expect(hex(rig.delta(at(1.1, 1000, 90), base, older))).toMatchInlineSnapshot(`"b33da8617500"`);
    expect(hex(rig.whole(base))).toMatchInlineSnapshot(`"f100440600"`);
  });

  test("of awkward values", () => {
    const rig = new Rig(specimen);
    const numbers = {
      word: 2 ** 32 - 1,
      signedWord: -(2 ** 31),
      single: -0,
      double: 5e-324,
      long: -(2n ** 63n),
      offGrid: -0.12,
    };
    const rest = {
      rotation: { x: -0.5, y: 0.5, z: 0.5, w: -0.5 },
      text: "\ufeff\0😀",
      fuse: 0,
      goal: { x: NaN, y: -7 },
      target: { id: 2 ** 31 },
    };
    const row = rig.capture({ ...numbers, ...rest });
    expect(hex(rig.whole(row))).toMatchInlineSnapshot(
      `"c8ffffff7f0200000008000000680000000000000000010000000000000083c49258d2b463de777f01e03f31011380010000000000f0ff1c06e00700000000"`,
    );
    expect(hex(rig.delta(row, rig.defaults, rig.defaults))).toMatchInlineSnapshot(
      `"03ffffffffdb0000000006000000144103000000000000003e98b1642cd9b4c7bceffe02c07f62029a6070000000000000fcbf0ec3fc0100000000"`,
    );
  });
});
