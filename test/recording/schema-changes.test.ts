import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync, inflateSync, strFromU8 } from "fflate";
import type { Client, ClientOptions } from "netgen";
import { type PlayOptions, play } from "netgen/recording";
import { describe, expect, test, vi } from "vitest";
import { inspect } from "../../generator/inspect/report.js";
import { SCHEMA, readChunks, writeChunk } from "../../runtime/recording/chunks.js";
import { Contents } from "../../runtime/recording/contents.js";
import * as first from "../fixtures/quest-1/generated/index.js";
import { Character, Pet } from "../fixtures/quest-1/schema/index.js";
import * as second from "../fixtures/quest-2/generated/index.js";
import { Companion, Flame, Hand, Hero, Stats } from "../fixtures/quest-2/schema/index.js";
import * as subclassed from "../fixtures/subclassed/generated/index.js";
import { Blade, Crowd, Smith } from "../fixtures/subclassed/schema/index.js";
import { withHeader } from "./edit-file.js";
import { type QuestSnapshot, questSnapshot, recordQuest } from "./quest.js";
import { TICK_RATE, range } from "./rig.js";

const readFixture = (path: string) => readFileSync(join(import.meta.dirname, "../fixtures", path));

function watchWith(
  code: { createClient(options: ClientOptions): Client },
  file: Uint8Array,
  options?: PlayOptions,
  listen = (_: Client) => {},
) {
  let nowMs = 0;
  const client = code.createClient({ clock: { now: () => nowMs } });
  const errors: unknown[] = [];
  client.on("error", (error) => errors.push(error));
  listen(client);
  const replay = play(client, file, options);
  function frame(ticks = 1) {
    nowMs += (ticks * 1000) / TICK_RATE;
    client.update();
    expect([errors, client.disconnectReason]).toEqual([[], null]);
  }
  function seek(seconds: number) {
    replay.seek(seconds);
    frame();
  }
  return { client, replay, frame, seek };
}

const newStats = ({ might }: { might: number }) => Object.assign(new Stats(), { strength: might, wit: 9 });

/** What the second version of the game should make of a state of the first. */
function upgraded({ mana: _mana, coins, purse, ...old }: QuestSnapshot) {
  return {
    ...old,
    level: 3,
    gold: coins,
    omen: null,
    // A field that the recording could not see has the present default.
    secret: old.secret === 5 ? 6 : old.secret,
    stats: newStats(old.stats),
    bag: old.bag.map((loot) => (loot.kind === "sword" ? { kind: "sword", edge: loot.edge } : { ...loot, sips: 0 })),
    spells: old.spells.map(({ cost, heat }) =>
      heat === null ? { price: cost } : { price: cost, heat, reach: 3, isFlame: true },
    ),
    stock: old.stock.map(([name, stats]) => [name, newStats(stats)]),
    wallet: { jewels: purse.gems, total: purse.total, debt: 4 },
  };
}

function seen(client: Client) {
  const hero = client.entities(Hero)[0]!;
  const { x, health, level, gold, mood, secret, armed, title, motto, omen, target, aura, wallet } = hero;
  return {
    ...{ x, health, level, gold, mood, secret, armed, title, motto, omen },
    ...{ stats: hero.stats, bag: hero.bag, notes: hero.notes, aura: { might: aura.might, luck: aura.luck } },
    ...{ seed: String(hero.seed), odd: String(hero.odd), badge: [...hero.badge], pet: hero.pet?.id ?? null },
    ...{ kills: [...hero.kills], trail: [...hero.trail], steps: [...hero.steps], stock: [...hero.stock] },
    spells: hero.spells.map((spell) => ({ ...spell, ...(spell instanceof Flame && { isFlame: true }) })),
    target: typeof target === "string" ? target : target?.id,
    friends: [...hero.friends].map(({ id }) => id),
    wallet: { jewels: wallet.jewels, total: wallet.total, debt: wallet.debt },
    pets: client.entities(Companion).map(({ id, age }) => ({ id, age })),
  };
}

describe.each([
  ["a spectator's recording", "spectator", 1],
  ["an owner's recording", "owner", 1],
  ["a recording of every third tick, in which a sync group goes off and on", "stranger", 3],
] as const)("%s, under a later schema,", (_, viewer, sendEvery) => {
  const { file, states, ticks, petId } = recordQuest(viewer, sendEvery);

  test("shows every state", () => {
    const { client, frame } = watchWith(second, file);
    for (const state of states) {
      expect(seen(client)).toEqual(upgraded(state));
      frame(sendEvery);
    }
    const hero = client.entities(Hero)[0]!;
    expect([hero.isMine, client.entities(Hand)[0]?.pawn]).toEqual(
      viewer === "owner" ? [true, hero] : [false, undefined],
    );
  });

  test("seeks forwards and back", () => {
    const { client, seek } = watchWith(second, file);
    for (const index of range(1, 12).map((n) => (n * 17) % states.length)) {
      seek((index * sendEvery) / TICK_RATE);
      expect(seen(client)).toEqual(upgraded(states[index]!));
    }
  });

  test("runs each RPC once, with its arguments matched by name, and a seek skips them", () => {
    const calls: unknown[] = [];
    const listen = (client: Client) =>
      client.onRpc(Hero, "yell", (_hero, gift, whom, serial) => calls.push([serial, whom?.id, gift]));
    const { client, replay, frame, seek } = watchWith(second, file, {}, listen);
    while (replay.position < replay.duration) frame();
    const expected = range(1, ticks).map((n) => [n, n % 2 ? petId : undefined, { kind: "potion", heal: n, sips: 0 }]);

    expect(calls).toEqual(expected);
    expect(client.entities(Hero)[0]!.yells).toEqual(range(1, ticks).map((n) => n * 10 + 2));
    seek(0.5);
    seek(2.5);
    expect(calls).toEqual(expected);
  });
});

describe("a recording of an earlier schema", () => {
  const { file } = recordQuest();

  test("keeps a value that was the default, and blends views", () => {
    const { client, frame } = watchWith(second, file);
    const hero = client.entities(Hero)[0]!;
    frame(0.5);
    expect([hero.health, new Hero().health]).toEqual([100, 150]);
    expect((client as ReturnType<typeof second.createClient>).view(hero).x).toBe(0.375);
  });

  test("lists what has no place", () => {
    const members = ["bag[].curse", "mana", "shout.volume", "sigh", "stats.luck", "stock[].luck"];
    expect(watchWith(second, file).replay.dropped).toEqual([
      ...members.map((path) => `Character.${path}`),
      "Ghost",
      "groups.lore",
    ]);
  });

  test("needs no conversion in a client of its own schema", () => {
    const migrate = vi.fn();
    expect(watchWith(first, file, { migrate }).replay.dropped).toEqual([]);
    expect(migrate).not.toHaveBeenCalled();
  });

  test("has its numbers clamped to a narrower range", () => {
    const migrate = (_: unknown, path: string) => (path === "Pet.age" ? 200 : undefined);
    expect(watchWith(second, file, { migrate }).client.entities(Companion)).toMatchObject([{ age: 20 }]);
  });

  test("is refused by another game", () => {
    expect(() => watchWith(subclassed, file)).toThrow("They share no class");
  });

  /** A copy whose schema has been edited. */
  function withSchema(edit: (json: string) => string) {
    const [header, schema] = readChunks(file);
    const json = Buffer.from(edit(strFromU8(inflateSync(new Contents(file).schema!.packed))));
    return Buffer.concat([
      file.subarray(0, header!.end),
      writeChunk(SCHEMA, [json.length], deflateSync(json)),
      file.subarray(schema!.end),
    ]);
  }

  const renaming = (from: string, to: string) => withSchema((json) => json.replaceAll(`"${from}"`, `"${to}"`));

  test.each([
    [
      "a literal that is gone",
      renaming("angry", "cross"),
      'Character#2.mood is "cross", but must be "angry" or "bored" or "calm"',
    ],
    [
      "a variant that is gone",
      renaming("sword", "mace"),
      "Character#2.bag[0] is an object, but must be an object whose kind",
    ],
    ["a variant in an argument", renaming("potion", "vial"), "Character#2.shout.gift is an object"],
    [
      "a reference to another class",
      withSchema((json) =>
        json.replace('["pet"]', '["was"]').replace('["omen"]', '["gone"]').replace('["was"]', '["omen"]'),
      ),
      "Character#2.omen is { $entity: 3 }, but must be Altar, and not Companion",
    ],
    [
      "items of another type",
      withSchema((json) => json.replace('["steps"]', '["gone"]').replace('["notes"]', '["steps"]')),
      'Character#2.steps[] is "day 1", but must be a number',
    ],
    ["a number where a syncable is", renaming("mana", "wallet"), "Character.wallet is a syncable now"],
  ])("is refused before it plays for %s", (_, edited, cause) => {
    const client = second.createClient();
    expect(() => play(client, edited)).toThrow(
      expect.objectContaining({ code: "schema", message: expect.stringContaining(cause) }),
    );
    expect(client.status).toBe("idle");
  });

  test("plays once migrate has mended what does not fit", () => {
    function migrate(value: unknown, path: string) {
      if (path === "Character.mood" && value === "cross") return "bored";
      if (path === "Character.steps[]") return (value as number) + 1000;
      if (path === "Character.stats") (value as { might: number }).might *= 2;
      return undefined;
    }
    const { client, seek } = watchWith(second, renaming("angry", "cross"), { migrate });
    seek(0.4);
    expect(seen(client)).toMatchObject({
      mood: "bored",
      stats: { strength: 16 },
      steps: [1001, 1004, 1005, 1006, 1007, 1008, 1009, 1010],
    });
  });

  test("has migrate's values in the keys of a map, and in the exact numbers of an owner", () => {
    const migrate = (value: unknown, path: string) =>
      path === "Character.x" ? 7 : path === "Character.stock[key]" ? `old ${value}` : undefined;
    const { file, states } = recordQuest("owner");
    const { client, seek } = watchWith(second, file, { migrate });
    seek(1);
    const { x, stock } = client.entities(Hero)[0]!;
    expect(stock.size).toBeGreaterThan(0);
    expect([x, [...stock.keys()]]).toEqual([7, states[TICK_RATE]!.stock.map(([name]) => `old ${name}`)]);
  });

  test("passes on an error of migrate as it is", () => {
    const error = new Error("the game's own");
    const migrate = () => {
      throw error;
    };
    expect(() => watchWith(second, file, { migrate })).toThrow(error);
  });

  test.each([
    ["is no JSON", () => "{"],
    ["has a huge row", (json: string) => json.replace(/"size":\d+/, '"size":4000000000')],
    [
      "lacks a class",
      (json: string) =>
        JSON.stringify({ ...JSON.parse(json), layout: { entities: JSON.parse(json).layout.entities.slice(0, 3) } }),
    ],
    ["lacks its sections", (json: string) => json.replaceAll('"sections"', '"other"')],
  ])("is damaged if its schema %s", (_, edit) => {
    expect(() => watchWith(second, withSchema(edit))).toThrow(expect.objectContaining({ code: "damaged" }));
  });
});

describe("a recording that netgen 0.1.0 made of a schema whose hash has changed since", () => {
  const file = readFixture("subclassed/recorded.ngr");
  // At tick n its server set edge and noise to n, racked and showed a Rapier of that edge, and held a spare on even ticks.
  const bladeOf = (edge: number) => Object.assign(new Blade(), { edge });

  test("plays whole and seeks", () => {
    const shown: unknown[] = [];
    const listen = (client: Client) =>
      client.onRpc(Smith, "show", (_smith, blade, others) => shown.push([blade, others]));
    const { client, replay, frame, seek } = watchWith(subclassed, file, {}, listen);
    function expectTick(n: number) {
      const { blade, spare, heat, rack } = client.entities(Smith)[0]!;
      expect([blade, spare, heat, [...rack]]).toStrictEqual([
        bladeOf(n),
        n % 2 ? null : bladeOf(n + 1),
        100,
        range(1, n).map(bladeOf),
      ]);
      expect(client.entities(Crowd)[0]!.noise).toBe(n);
    }
    for (const n of range(1, 41)) {
      expectTick(n);
      frame();
    }

    expect(inspect(file)).toMatchObject({ formatVersion: 1, wireVersion: 1 });
    expect(inspect(file).schemaHash).not.toBe(subclassed.protocol.hash);
    expect(replay.dropped).toEqual([]);
    expect(shown).toStrictEqual(range(1, 41).map((n) => [bladeOf(n), [bladeOf(0)]]));
    seek(1.5);
    expectTick(31);
  });

  test("is refused with any other hash", () => {
    expect(() =>
      watchWith(
        subclassed,
        withHeader(file, () => ({ schemaHash: "0123" })),
      ),
    ).toThrow("has format 1");
  });
});

describe("the golden recording of format 2", () => {
  const golden = readFixture("recording/format-2.ngr");
  const expected: QuestSnapshot[] = JSON.parse(readFixture("recording/format-2.json").toString()).everyHalfSecond;
  const asRecorded = (client: Client) => questSnapshot(client.entities(Character)[0]!, client.entities(Pet));

  test.each([
    ["its own schema", first, asRecorded, expected],
    ["a later schema", second, seen, expected.map(upgraded)],
  ])("plays whole and seeks under %s", (_, code, read, states) => {
    const { client, replay, frame, seek } = watchWith(code, golden);
    expect(states).toHaveLength(7);
    for (const state of states) {
      expect(read(client)).toEqual(state);
      frame(10);
    }
    expect(replay).toMatchObject({ duration: 3, isComplete: true });
    seek(1.5);
    expect(read(client)).toEqual(states[3]);
  });

  test("is inspected", () => {
    expect(inspect(golden)).toMatchObject({ formatVersion: 2, playerId: 1, deltas: { count: 60, unmeasuredBits: 0 } });
  });
});
