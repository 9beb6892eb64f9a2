/** Runs the `values` section of docs/wire-vectors.json against generated code, as the writer and as the reader. */
import { expect, test } from "vitest";
import { type Entity, timerAt } from "netgen";
import { createTestGame } from "netgen/testing";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { Rows } from "../../runtime/store/rows.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { readViews, writeViews } from "../../runtime/wire/messages/view-time.js";
import { ExactRows, writeExact } from "../../runtime/wire/values/exact-rows.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { replicaOf } from "../../runtime/world/replica.js";
import { protocol } from "../fixtures/value-vectors/generated/index.js";
import { Clock, Dice } from "../fixtures/value-vectors/schema/index.js";
import { OWNERS_ACCESS, RESOLVER, Rig, hex } from "./values-rig.js";
import { bytesOf, vectors } from "./vectors.js";

type Vector = typeof vectors;
const { values } = vectors;

const TAGS: Record<string, (content: Vector) => unknown> = {
  $number: Number,
  $bigint: BigInt,
  $bytes: bytesOf,
  $entity: (id) => ({ id }),
  $undefined: () => undefined,
  $Map: (entries) => new Map(entries),
  $Set: (members) => new Set(members),
  $Int16Array: (items) => new Int16Array(items),
};

function revive(value: Vector): Vector {
  if (Array.isArray(value)) return value.map(revive);
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, part]) => [key, revive(part)] as const);
  const [tag = "", content] = entries[0] ?? [];
  return TAGS[tag] ? TAGS[tag](content) : Object.fromEntries(entries);
}

const typeNamed = (name: string) => protocol.entities.find((type) => type.name === name)!;
const readerOf = (vector: Vector) => BitReader.fromBytes(bytesOf(vector.hex));

/** Captures the versions of one entity in order, as a server does, and returns their rows. */
function rowsOf(rig: Rig, versions: Vector[]) {
  const guard = { ...SILENT_GUARD, followsItems: true };
  let row = rig.defaults;
  return versions.map((fields) => {
    const to = rig.allocate();
    if (rig.type.codec.capture(rig.create(revive(fields)), rig.rows, row, to, guard)) row = to;
    return row;
  });
}

test.each<Vector>(values.rows)("$class: $name", (vector) => {
  const { now, base = now, older = base, reads = now, slope = 0, access = OWNERS_ACCESS } = vector;
  const [writer, reader] = [new Rig(typeNamed(vector.class)), new Rig(typeNamed(vector.class))];
  const [olderRow, baseRow, nowRow] = rowsOf(writer, [older, base, now]);
  const out = vector.base ? writer.delta(nowRow!, baseRow!, olderRow!, slope, access) : writer.whole(nowRow!, access);
  expect(hex(out)).toBe(vector.hex);

  const input = readerOf(vector);
  const [knownOlder, knownBase] = rowsOf(reader, [older, base]);
  const row = vector.base
    ? reader.readDelta(input, knownBase!, knownOlder!, slope, access)
    : reader.readWhole(input, access);
  const entity = reader.apply(row);
  expect(Object.fromEntries(Object.keys(reads).map((name) => [name, entity[name]]))).toEqual(revive(reads));
  expect(input.position).toBe(out.bitLength);
});

test.each<Vector>(values.refused)("$class refuses $name", (vector) => {
  const rig = new Rig(typeNamed(vector.class));
  const input = readerOf(vector);
  const base = vector.base && rowsOf(rig, [vector.base])[0];
  expect(() => (vector.base ? rig.readDelta(input, base, base) : rig.readWhole(input))).toThrow(WireError);
});

test.each<Vector>(values.calls)("the arguments of $rpc are $hex", (vector) => {
  const codec = typeNamed("Calls").rpcs.find(({ name }) => name === vector.rpc)!.args;
  const out = new BitWriter();
  codec.write(out, revive(vector.args), SILENT_GUARD);
  expect([hex(out), codec.read(readerOf(vector), RESOLVER)]).toEqual([vector.hex, revive(vector.args)]);
});

test.each<Vector>(values.exact)("exact values are $hex", (vector) => {
  const exact = new ExactRows(vector.now.length);
  const rows = new Rows();
  const [base, now, read] = [vector.base, vector.now, vector.base].map((numbers) => {
    const row = rows.allocate(exact.size);
    exact.values.set(revive(numbers));
    exact.store(rows, row);
    return row;
  });
  const out = new BitWriter();
  writeExact(out, exact, rows, now!, base!);
  exact.read(readerOf(vector), rows, read!, base!);
  expect([hex(out), [...exact.load(rows, read!)]]).toEqual([vector.hex, revive(vector.now)]);
});

test.each<Vector>(values.views)("views are $hex", (vector) => {
  const { views, ack, sendEvery } = vector;
  const out = new BitWriter();
  writeViews(out, views, ack, sendEvery);
  const read = views.map(() => ({}));
  readViews(readerOf(vector), read, views.length, ack, sendEvery);
  expect([hex(out), read]).toEqual([vector.hex, views]);
});

test.each<Vector>(values.timers)("a timer from tick $startTick has run for $elapsed seconds", (vector) => {
  const { tick, elapsed, isDone, ...fields } = vector;
  const game = createTestGame(protocol, { tickRate: 10 });
  const { timer } = game.server.spawn(Clock);
  Object.assign(timer, fields);
  const { client } = game.connect();
  game.step(tick - game.server.tick);
  for (const reading of [timer, timerAt(client.entities(Clock)[0]!.timer, tick)]) {
    expect([reading.elapsed, reading.isDone]).toEqual([elapsed, isDone]);
  }
});

test("the server and the owner's client make the draws and the spawn keys", () => {
  const { seed, tick, draws, spawns } = values.random;
  const game = createTestGame(protocol, { tickRate: 10 });
  const { settings, simulation } = serverToolsOf(game.server);
  settings.seed = simulation.seed = seed | 0;
  const dice = game.server.spawn(Dice, (spawned) => (spawned.at = tick));
  const { client, player } = game.connect();
  game.server.setOwner(dice, player);
  game.step(2 * tick);
  const keyOf = (spark: Entity) => replicaOf(spark).spawnKey >>> 0;
  for (const side of [dice, client.entities(Dice)[0]!]) {
    expect(side.draws).toEqual(draws);
    expect(side.sparks.map((spark) => ({ key: keyOf(spark), draw: spark.draw }))).toEqual(spawns);
  }
});
