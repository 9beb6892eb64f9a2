import { expect, test } from "vitest";
import { layoutOf } from "../../runtime/description/protocols.js";
import { watch } from "../../runtime/world/simulation/rewind.js";
import { Rows } from "../../runtime/store/rows.js";
import { OWNER } from "../../runtime/wire/access.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import type { ClassLayout } from "../../runtime/wire/layout/layout.js";
import { fieldValue } from "../../runtime/wire/decoder/plain-values.js";
import { RowDecoder } from "../../runtime/wire/decoder/row-decoder.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { protocol } from "../fixtures/plain/generated/index.js";
import { Hero, Museum, Pet } from "../fixtures/plain/schema/hero.js";
import { type Item, Stone } from "../fixtures/plain/schema/items.js";
import { potion, start, sword } from "../scenes/plain.js";

const ACCESS = { role: OWNER, groups: [true] };
const swords = (count: number) => Array.from({ length: count }, (_, n) => sword(n));

/** The bytes of the delta that an edit causes. The table-driven decoder must get the field from them. */
function bytesOf<T extends object>(entity: T, field: keyof T & string, edit: () => unknown) {
  const type = protocol.entities.find(({ name }) => name === entity.constructor.name)!;
  const [{ codec }, layout] = [type, layoutOf(type)];
  const rows = new Rows();
  const [blank, base, now, held, got] = Array.from({ length: 5 }, () => rows.allocate(codec.size)) as [0, 0, 0, 0, 0];
  codec.fillDefaults(rows, blank);
  codec.capture(entity, rows, blank, base, SILENT_GUARD);
  edit();
  expect(codec.capture(entity, rows, base, now, SILENT_GUARD)).toBe(true);
  const [whole, delta] = [new BitWriter(), new BitWriter()];
  codec.writeWhole(whole, rows, base, ACCESS);
  codec.writeDelta(delta, rows, now, base, base, 0, ACCESS);

  const data = JSON.parse(JSON.stringify(layout)) as ClassLayout;
  const decoder = new RowDecoder(data);
  const input = BitReader.fromPayload(delta);
  decoder.readWhole(BitReader.fromPayload(whole), rows, held, ACCESS, () => {});
  decoder.readDelta(input, { rows, to: got, base: held, older: held, slope: 0 }, ACCESS, () => {});
  expect(input.bitsLeft).toBe(0);
  const decoded = fieldValue(
    data.fields.find(({ path }) => path[0] === field)!,
    rows,
    got,
  );
  expect(decoded).toEqual(entity[field]);
  return delta.byteLength;
}

const LIST_EDITS: Record<string, (bag: Item[]) => unknown> = {
  "a number deep inside": (bag) => (bag[30]!.kind === "sword" ? bag[30]!.gems[0]!.power!++ : 0),
  append: (bag) => bag.push(potion(1)),
  prepend: (bag) => bag.unshift(potion(1)),
  "remove the first": (bag) => bag.shift(),
  "remove from the middle": (bag) => bag.splice(17, 1),
  "shift and push": (bag) => bag.push(potion(1)) && bag.shift(),
  "move to the front": (bag) => bag.unshift(bag.pop()!),
  "another variant": (bag) => (bag[5] = potion(1)),
};

test.each(Object.entries(LIST_EDITS))("%s costs a few bytes in a list of 40", (_name, edit) => {
  const hero = Object.assign(new Hero(), { bag: swords(40) });
  expect(bytesOf(hero, "bag", () => edit(hero.bag))).toBeLessThanOrEqual(10);
});

test.each(Object.entries(LIST_EDITS))("%s keeps the client's other objects", (_name, edit) => {
  const { hero, seenHero, sync } = start();
  hero.bag = swords(40);
  sync();
  const { bag } = seenHero;
  const twins = new Map(hero.bag.map((item, index) => [item, bag[index]]));
  edit(hero.bag);
  sync();
  expect(seenHero.bag).toBe(bag);
  expect(bag).toEqual(hero.bag);
  expect(hero.bag.filter((item, index) => twins.has(item) && twins.get(item) !== bag[index])).toEqual([]);
});

test("a new container with equal contents changes nothing, and a sort keeps every object", () => {
  const { hero, seenHero, client, sync } = start();
  hero.bag = swords(40);
  sync();
  const [version, before] = [client.version(seenHero), [...seenHero.bag]];
  hero.bag = swords(40);
  sync();
  expect(client.version(seenHero)).toBe(version);
  hero.bag.reverse();
  sync();
  expect(seenHero.bag.map((item) => before.indexOf(item))).toEqual([...before.keys()].reverse());
});

test("a key's removal or move does not resend the rest, and a client keeps the order", () => {
  const counts = () => Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`key${n}`, n]));
  const edit = (record: Record<string, number>) => {
    delete record.key3;
    delete record.key9;
    record.key3 = 3;
  };
  const lone = Object.assign(new Hero(), { counts: counts() });
  expect(bytesOf(lone, "counts", () => edit(lone.counts))).toBeLessThanOrEqual(14);

  const { hero, seenHero, sync } = start();
  hero.counts = counts();
  sync();
  edit(hero.counts);
  sync();
  expect(Object.entries(seenHero.counts)).toEqual(Object.entries(hero.counts));
});

test("two changes far apart in a typed array of few values cost a few bytes", () => {
  const museum = Object.assign(new Museum(), { heights: Int16Array.from({ length: 4000 }, (_, n) => (n * n) % 3) });
  const edit = () => (museum.heights[10] = museum.heights[3900] = 7);
  expect(bytesOf(museum, "heights", edit)).toBeLessThanOrEqual(14);
});

test("onChange gets the old value, and a field's version ignores other fields", () => {
  const { hero, seenHero, client, sync } = start();
  hero.bag.push(sword(1));
  sync();
  const [bag, tags] = [client.version(seenHero, "bag"), client.version(seenHero, "counts")];
  hero.x = 5;
  sync();
  expect(client.version(seenHero, "bag")).toBe(bag);
  Object.assign(hero.bag[0]!, { damage: 2 });
  sync();
  expect(seenHero.oldBags).toEqual([[], [sword(1)]]);
  expect(client.version(seenHero, "bag")).toBeGreaterThan(bag);
  expect(client.version(seenHero, "counts")).toBe(tags);
  expect([seenHero].map(client.version)).toEqual([client.version(seenHero)]);
  expect(() => client.version(seenHero, "heard")).toThrow("version: Hero.heard is not a @sync field.");
});

test("a Set's change is heard", () => {
  const { museum, seenMuseum, client, sync } = start();
  const heard: unknown[] = [];
  client.onChange(seenMuseum, "tags", (now, old) => heard.push([[...now], [...old]]));
  museum.tags.add("a");
  sync();
  expect(heard).toEqual([[["a"], []]]);
});

test("an input's items are predicted at once, with no correction, and a wrong prediction is rolled back", () => {
  const { game, hero, seenHero, client, player, sync, takeControl } = start({ latencyMs: 100 });
  const pet = game.server.spawn(Pet);
  game.server.setVisible(player, pet, false);
  hero.quest.seen.add(pet);
  hero.bag.push(sword(1));
  const pilot = takeControl();
  const first = seenHero.bag[0];
  const corrections: string[] = [];
  client.on("correction", ({ field }) => corrections.push(field));
  pilot.pendingInput.loot = [potion(7)];
  game.step();
  pilot.pendingInput.loot = [];
  game.step();
  expect([seenHero.bag.length, hero.bag.length]).toEqual([2, 1]);
  sync();
  expect(hero.bag).toEqual([sword(1), potion(7)]);
  expect(corrections).toEqual([]);

  seenHero.bag.push(potion(99));
  hero.bag.push(potion(3));
  game.step(30);
  expect(seenHero.bag).toEqual([sword(1), potion(7), potion(3)]);
  expect(seenHero.bag[0]).toBe(first);
  expect(new Set(corrections)).toEqual(new Set(["bag"]));
});

test("an object that predicted code put in two fields is not written to through either", () => {
  const { game, hero, seenHero, sync, takeControl } = start({ latencyMs: 100 });
  const stone = (weight: number) => Object.assign(new Stone(), { weight });
  hero.bag.push(potion(1));
  hero.stones.push(stone(1));
  const pilot = takeControl();
  pilot.pendingInput.hold = true;
  game.step(20);
  pilot.pendingInput.hold = false;
  game.step(20);
  Object.assign(seenHero, { held: seenHero.bag[0], sling: seenHero.stones[0] });
  Object.assign(hero, { held: potion(2), sling: stone(2) });
  sync();
  expect([seenHero.bag, seenHero.held]).toEqual([[potion(1)], potion(2)]);
  expect([seenHero.stones, seenHero.sling]).toEqual([[stone(1)], stone(2)]);
});

test("a rewind lends the old data, and leaves the present container untouched", () => {
  const { codec, rewind } = protocol.entities.find(({ name }) => name === "Museum")!;
  const museum = Object.assign(new Museum(), { boxes: [1, 2] });
  const { boxes } = museum;
  const rows = new Rows();
  const [blank, then] = [rows.allocate(codec.size), rows.allocate(codec.size)];
  codec.fillDefaults(rows, blank);
  codec.capture(museum, rows, blank, then, SILENT_GUARD);
  boxes.push(3);
  const held = rewind!.hold(museum);
  rewind!.rewind(museum, rows, then, then, 0, { resolve: () => null, require: () => null });
  rewind!.mark(museum, held, watch);
  expect(museum.boxes).toEqual([1, 2]);
  rewind!.restore(museum, held);
  expect(museum.boxes).toBe(boxes);
  expect(boxes).toEqual([1, 2, 3]);
});
