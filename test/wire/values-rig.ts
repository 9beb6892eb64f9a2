import fc from "fast-check";
import { Rows } from "../../runtime/store/rows.js";
import { type Access, OWNER, STRANGER, TEAMMATE } from "../../runtime/wire/access.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import type { Resolver, RowCodec } from "../../runtime/wire/values/codecs.js";
import type { Guard } from "../../runtime/wire/values/guard.js";
import type { EntityType } from "../../runtime/world/schema/protocol.js";
import { protocol } from "../fixtures/values/generated/index.js";

export type Values = Record<string, unknown>;

export const OWNERS_ACCESS: Access = { role: OWNER, groups: [true] };
export const ACCESSES: Access[] = [OWNER, TEAMMATE, STRANGER].flatMap((role) =>
  [true, false].map((on) => ({ role, groups: [on] })),
);
export const RESOLVER: Resolver = { resolve: (id) => ({ id }), require: (id) => ({ id }) };

export function entityType(name: string): EntityType {
  return protocol.entities.find((type) => type.name === name)!;
}

export function hex(out: BitWriter): string {
  return Buffer.from(out.toBytes()).toString("hex");
}

export function readerOf(out: BitWriter): BitReader {
  return BitReader.fromPayload(out.toPayload());
}

/** Drives one class's codec. A row is named by its index, as in the runtime. */
export class Rig<T extends { class: new () => object; codec: RowCodec } = EntityType> {
  readonly rows = new Rows();
  readonly misfits: string[] = [];
  readonly guard: Guard = { misfit: (place) => void this.misfits.push(place) };
  readonly defaults: number;

  constructor(readonly type: T) {
    this.defaults = this.rows.allocate(type.codec.size);
    type.codec.fillDefaults(this.rows, this.defaults);
  }

  create(values: Values = {}): Values {
    return Object.defineProperties(new this.type.class(), Object.getOwnPropertyDescriptors(values)) as Values;
  }

  /** A row full of rubbish, so that a word which a codec fails to fill shows. */
  allocate(): number {
    const at = this.rows.allocate(this.type.codec.size);
    this.rows.words.fill(0x5a5a5a5a, at, at + this.type.codec.size);
    return at;
  }

  capture(values: Values): number {
    const to = this.allocate();
    return this.type.codec.capture(this.create(values), this.rows, this.defaults, to, this.guard) ? to : this.defaults;
  }

  whole(row: number, access: Access = OWNERS_ACCESS, out: BitWriter = new BitWriter()): BitWriter {
    this.type.codec.writeWhole(out, this.rows, row, access);
    return out;
  }

  delta(now: number, base: number, older: number, slope: number = 256, access: Access = OWNERS_ACCESS): BitWriter {
    const out = new BitWriter();
    this.type.codec.writeDelta(out, this.rows, now, base, older, slope, access);
    return out;
  }

  readWhole(input: BitReader, access: Access = OWNERS_ACCESS): number {
    const at = this.allocate();
    this.type.codec.readWhole(input, this.rows, at, access);
    return at;
  }

  readDelta(
    input: BitReader,
    base: number,
    older: number,
    slope: number = 256,
    access: Access = OWNERS_ACCESS,
  ): number {
    const to = this.allocate();
    this.type.codec.readDelta(input, this.rows, to, base, older, slope, access);
    return to;
  }

  apply(row: number, target: Values = this.create()): Values {
    this.type.codec.apply(target, this.rows, row, RESOLVER);
    return target;
  }

  /** What a client's entity holds after it is sent these values. */
  send(values: Values): Values {
    return this.apply(this.readWhole(readerOf(this.whole(this.capture(values)))));
  }

  equal(a: number, b: number, [start, end]: readonly number[] = []): boolean {
    return this.rows.equal(this.type.codec, a, b, start, end);
  }
}

const integer = (min: number, max: number) => fc.integer({ min, max });
const real = (min: number, max: number) =>
  fc.oneof(
    fc.double({ min, max, noNaN: true }),
    integer(0, 1e6).map((n) => Math.min(max, min + ((max - min) * n) / 1e6)),
  );
const record = <T extends object>(members: { [K in keyof T]: fc.Arbitrary<T[K]> }) =>
  fc.record(members, { noNullPrototype: true });
const rotation = record({ x: real(-1, 1), y: real(-1, 1), z: real(-1, 1), w: real(0.01, 1) });
const double = fc.oneof(fc.double(), integer(-(2 ** 31), 2 ** 31), real(-9, 9));
const shortText = fc.string({ unit: "binary", maxLength: 2 });
const mount = record({
  offset: record({ x: real(-10, 10), y: real(-10, 10) }),
  turn: rotation,
  label: shortText,
  slots: integer(0, 255),
});

/** Values that fit, for every field of `Specimen`. */
export const SPECIMEN_FIELDS = {
  pos: record({ x: real(-500, 500), y: real(-500, 500), z: real(-500, 500) }),
  flag: fc.boolean(),
  byte: integer(0, 255),
  short: integer(0, 65535),
  word: integer(0, 2 ** 32 - 1),
  signedByte: integer(-128, 127),
  signedShort: integer(-32768, 32767),
  signedWord: fc.integer(),
  level: integer(3, 9),
  single: fc.float(),
  trim: real(-0.1, 0.1),
  double,
  ratio: real(1, 2),
  long: fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.integer().map(BigInt)),
  offGrid: real(-0.12, 0.97),
  heading: real(-20, 20),
  rotation,
  text: fc.string({ unit: "binary", maxLength: 64 }),
  data: fc.uint8Array({ maxLength: 16 }),
  stance: fc.constantFrom(2, 4, 8),
  mood: fc.constantFrom("calm", 'say "hi"', "`${x}`", "*/ \u2028"),
  fuse: fc.option(real(0, 10)),
  spare: fc.option(mount),
  goal: fc.option(record({ x: double, y: double })),
  mount,
  pair: fc.tuple(integer(-32768, 32767), fc.boolean()),
  target: fc.option(record({ id: integer(1, 2 ** 32 - 1) })),
  ammo: integer(0, 65535),
  password: shortText,
  disguise: integer(0, 255),
  ping: fc.float(),
  shield: record({ charge: real(0, 100), glow: integer(0, 255) }),
};

/** Some of the fields, so that others keep their defaults. */
export const SPECIMENS: fc.Arbitrary<Values> = fc.oneof(
  record(SPECIMEN_FIELDS),
  fc.record(SPECIMEN_FIELDS, { requiredKeys: [] }),
);
