import { describe, expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { plainType } from "../../runtime/wire/plain/plain-type.js";
import { readPlainChange } from "../../runtime/wire/plain/read.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { WireError } from "../../runtime/wire/wire-error.js";
import { protocol } from "../fixtures/plain/generated/index.js";
import { Blade, type Item, type Skill } from "../fixtures/plain/schema/items.js";
import { Random } from "../model/script/random.js";
import { potion, start, sword } from "../scenes/plain.js";

const skill = (name: string, ...next: Skill[]): Skill => ({ name, next });

test("a cycle warns once, and the rest arrives", () => {
  const { game, museum, seenMuseum, warnings } = start();
  const inner = skill("inner");
  museum.skill = skill("top", inner, skill("beside"));
  inner.next.push(museum.skill);
  museum.either = 5;
  game.step(10);
  expect(warnings).toEqual([expect.stringMatching(/^Museum\.skill\.next\[\] must be free of cycles/)]);
  expect(seenMuseum.skill).toEqual(skill("top", skill("inner", skill("")), skill("beside")));
  expect(seenMuseum.either).toBe(5);
});

test("objects that all hold each other do not stall the tick", () => {
  const { game, museum, warnings } = start();
  const all = Array.from({ length: 30 }, (_, n) => skill(String(n)));
  for (const each of all) each.next = all.filter((other) => other !== each);
  museum.skill = all[0]!;
  game.step(3);
  expect(warnings).toHaveLength(1);
});

test("one object in two places is no cycle", () => {
  const { museum, seenMuseum, warnings, sync } = start();
  const shared = skill("shared");
  museum.skill = skill("top", shared, skill("middle", shared));
  sync();
  expect([seenMuseum.skill, warnings]).toEqual([museum.skill, []]);
});

test("a value that matches no variant warns once, and its neighbours keep their places", () => {
  const { game, hero, seenHero, client, warnings } = start();
  hero.bag = [potion(1), { kind: "shield" } as unknown as Item, sword(3)];
  game.step(10);
  expect(warnings).toEqual([expect.stringContaining("Hero.bag[] must be one of the variants of Item")]);
  expect([seenHero.bag[0], seenHero.bag[2]]).toEqual([potion(1), sword(3)]);
  expect(game.differences(client)).toEqual([expect.stringContaining('bag.1 is { kind: "shield" } on the server')]);
});

test("a container past maxItems warns once, and its first items arrive", () => {
  const { game, hero, seenHero, warnings } = start();
  const crowded = { ...sword(1), gems: Array.from({ length: 51 }, () => ({ colour: "blue" as const })) };
  hero.bag = [crowded, potion(2)];
  game.step(10);
  expect(warnings).toEqual([expect.stringContaining("Hero.bag[].gems must be at most 50 items")]);
  expect(seenHero.bag).toEqual([{ ...crowded, gems: crowded.gems.slice(0, 50) }, potion(2)]);
});

test("a key such as __proto__ stays a key", () => {
  const { museum, seenMuseum, sync } = start();
  for (const text of ['{"__proto__":{"a":1},"constructor":2}', '{"toString":0,"__proto__":{"a":2}}', "{}"]) {
    museum.json = JSON.parse(text);
    sync();
    expect(JSON.stringify(seenMuseum.json)).toBe(text);
    expect(Object.getPrototypeOf(seenMuseum.json)).toBe(Object.prototype);
  }
  expect({}).not.toHaveProperty("a");
});

describe("a client's bytes", () => {
  const argsOf = (name: string) =>
    protocol.entities.find((type) => type.name === "Hero")!.requests.find((each) => each.name === name)!.args;
  const resolver = { resolve: () => null, require: () => null };

  test("pay a bit for each item, even for one that has only one value", () => {
    const honest = new BitWriter();
    argsOf("tally").write(honest, [[Array(1000).fill("x")]], SILENT_GUARD);
    expect(honest.bitLength).toBeGreaterThan(1000);
    expect(argsOf("tally").read(BitReader.fromPayload(honest), resolver)).toEqual([[Array(1000).fill("x")]]);

    const short = new BitWriter();
    for (const count of [1, 4096]) short.writeCount(count);
    expect(() => argsOf("tally").read(BitReader.fromPayload(short), resolver)).toThrow(WireError);
  });

  test("give a value or a WireError, however they are damaged", () => {
    const random = new Random(1);
    const honest = new BitWriter();
    argsOf("learn").write(honest, [skill("a", skill("b", skill("c")), skill("d"))], SILENT_GUARD);
    const outcomes = new Set<string>();
    for (let left = 2000; left > 0; left--) {
      const bytes = honest.toBytes();
      for (let flips = 2; flips > 0; flips--) bytes[random.below(bytes.length)]! ^= 1 << random.below(8);
      try {
        argsOf("learn").read(BitReader.fromBytes(bytes), resolver);
        outcomes.add("a value");
      } catch (error) {
        outcomes.add(error instanceof WireError ? "a WireError" : String(error));
      }
    }
    expect(outcomes).toEqual(new Set(["a value", "a WireError"]));
  });

  test("cannot nest without end", () => {
    const out = new BitWriter();
    for (let depth = 0; depth < 50_000; depth++) for (const count of [0, 1]) out.writeCount(count);
    expect(() => argsOf("learn").read(BitReader.fromPayload(out), resolver)).toThrow("nested too deeply");
  });

  test("cannot copy an item of the input before", () => {
    const item = { kind: "boolean", initial: false } as const;
    const types = [{ kind: "list", label: "", form: "array", item, maxItems: 9 }] as const;
    const out = new BitWriter();
    // Not one change; keep one item; seek back by one; keep the rest.
    out.writeBits(0, 1 + 2);
    out.writeCount(1);
    out.writeBits(3, 2);
    out.writeSigned(-1);
    out.writeBits(0, 2);
    out.writeCount(0);
    const type = plainType({ root: { kind: "named", index: 0 }, types });
    expect(() => readPlainChange(BitReader.fromPayload(out), type, [[true]])).toThrow("an item that is not there");
  });
});

test("the harness says what each of several unset members must be", () => {
  const { game, client, museum } = start();
  museum.hand = Object.assign(new Blade(), { name: undefined, edge: undefined });
  game.settle();
  expect(game.differences(client)).toEqual([
    expect.stringContaining("hand.name is undefined on the server, but must be a string"),
    expect.stringContaining("hand.edge is undefined on the server, but must be from 0 to 100"),
  ]);
});
