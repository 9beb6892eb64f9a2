import { readFileSync } from "node:fs";
import { characters, persist, saveEntity } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { createServer, protocol } from "../fixtures/bank-1/generated/index.js";
import { Hero, Pad, Pouch, shop } from "../fixtures/bank-1/schema/index.js";
import * as later from "../fixtures/bank-2/schema/index.js";
import { DOWN, SOUND, createRealm } from "./realm.js";

const ELSEWHERE = "Your character is still in another world. Try again in a moment.";
const accounts = { admit: (name: unknown) => String(name), identify: (name: string) => name };

describe.each([
  ["that persists", "town"],
  ["with no persist", null],
])("from a world %s", (_kind, key) => {
  test("a character moves to another with its children, and with what a leave listener gave it", async () => {
    const { open, until } = createRealm();
    const [town, cave] = [await open(key), await open("cave")];
    town.server.on("leave", () => (town.hero("ada").gold += 1));
    const page = await until(town.join("ada"));
    town.hero("ada").gold = 10;
    town.server.spawn(Pouch, (pouch) => (pouch.gold = 5)).parent = town.hero("ada");
    page.close();
    await until(cave.join("ada"));
    const hero = cave.hero("ada");
    expect([hero.gold, cave.server.entities(Pouch)[0].gold, hero.ownerId, town.server.entities(Pouch)]).toEqual([
      11,
      5,
      1,
      [],
    ]);
  });

  test("a join waits five seconds for the character, and is then refused in a player's words", async () => {
    const { open, until, secondsFor, pass } = createRealm();
    const [town, cave] = [await open(key), await open("cave")];
    const page = await until(town.join("ada"));
    expect(await secondsFor(expect(cave.join("ada")).rejects.toThrow(ELSEWHERE))).toBe(5);
    const joining = cave.join("ada");
    await pass(3000);
    page.close();
    expect([await secondsFor(joining), town.errors, cave.errors]).toEqual([0, [], []]);
  });

  test.each([0, 1, 2, 3, 4, 5, 6, 7, 8])(
    "a trade, a logout and a crash %i steps later double nothing",
    async (steps) => {
      const { site, open, until, pass } = createRealm();
      const town = await open(key, { place: "here" });
      const [page] = [await until(town.join("ada")), await until(town.join("bo"))];
      town.hero("bo").gold = 900;
      await until(town.heroes.save());
      [town.hero("ada").gold, town.hero("bo").gold] = [900, 0];
      site.fate = () => ({ arrivalMs: 20, answerMs: 40 });
      town.server.players[0].kick();
      await pass(steps * 20);
      town.crash();
      page.close();
      const cave = await open("cave", { place: "here" });
      await until(Promise.all([cave.join("ada"), cave.join("bo")]));
      expect([cave.hero("ada").gold, cave.hero("bo").gold]).toEqual(steps === 0 ? [0, 900] : [900, 0]);
    },
  );

  test("a character is stored at intervals", async () => {
    const { open, until, pass } = createRealm();
    const town = await open(key);
    await until(town.join("ada"));
    town.hero("ada").gold = 4;
    await pass(10_100);
    town.crash();
    await pass(15_000);
    const cave = await open("cave");
    await until(cave.join("ada"));
    expect(cave.hero("ada").gold).toBe(4);
  });
});

test("a world that restarts lacks the characters that have moved on meanwhile, and keeps the others", async () => {
  const { open, until, pass } = createRealm();
  const town = await open("town");
  for (const name of ["ada", "bo"]) await until(town.join(name));
  town.treasury().lastGuest = town.hero("ada");
  town.server.spawn(Pouch).parent = town.hero("ada");
  await until(town.close());
  await until((await open("cave")).join("ada"));
  const next = await open("town");
  const leavers: string[] = [];
  next.server.on("leave", (player) => leavers.push(player.data));
  await pass(100);
  const { server } = next;
  expect([leavers, server.entities(Hero).map(({ name }) => name), server.entities(Pouch)]).toEqual([
    ["ada"],
    ["bo"],
    [],
  ]);
  expect([server.entities(Pad).length, next.treasury().lastGuest!.isDestroyed, next.errors]).toEqual([1, true, []]);
});

test("a character that joined just before a crash is not locked in by the restarted world", async () => {
  const { open, until, secondsFor } = createRealm();
  const town = await open("town", { place: "here" });
  await until(town.join("ada"));
  town.crash();
  await open("town", { place: "here" });
  expect(await secondsFor((await open("cave")).join("ada"))).toBe(0);
});

test.each(["a backup", "a copy"])("%s of a world does not bring a character back a second time", async (what) => {
  const { site, open, until, pass } = createRealm();
  const town = await open("town");
  const page = await until(town.join("ada"));
  await until(town.saves.save());
  const backup = site.data.get("town")!;
  town.hero("ada").gold = 9;
  if (what === "a backup") page.close();
  await pass(500);
  await until(town.close());
  const key = what === "a backup" ? "town" : "test-town";
  site.data.set(key, backup);
  const next = await open(key);
  expect(next.server.entities(Hero)).toEqual([]);
  await until(next.join("ada"));
  expect(next.hero("ada").gold).toBe(9);
});

test("a character keeps what only a later schema knows through a visit to an older world", async () => {
  const { open, until } = createRealm();
  const [newer, older] = [await open(null, { version: 2 }), await open(null)];
  let page = await until(newer.join("ada"));
  Object.assign(newer.hero("ada"), { coins: 1, gems: 2 });
  newer.server.spawn(later.Chest, (chest) => (chest.gold = 3)).parent = newer.hero("ada");
  page.close();
  page = await until(older.join("ada"));
  older.hero("ada").gold += 10;
  page.close();
  await until(newer.join("ada"));
  expect([newer.hero("ada").coins, newer.hero("ada").gems, newer.server.entities(later.Chest)[0].gold]).toEqual([
    11, 2, 3,
  ]);
});

test("a character on a mount that a rollback has no class for is not doubled", async () => {
  const { open, until } = createRealm();
  const first = await open("town", { version: 2 });
  await until(first.join("ada"));
  first.hero("ada").parent = first.server.spawn(later.Chest);
  first.hero("ada").coins = 5;
  await until(first.close());
  const rolledBack = await open("town");
  await until(rolledBack.join("ada"));
  expect(rolledBack.hero("ada").gold).toBe(5);
  await until(rolledBack.close());
  expect((await open("town", { version: 2 })).server.entities(later.Hero).map(({ coins }) => coins)).toEqual([5]);
});

test("a stored golden of save format 2 opens, with characters that are free, in a world, and in a dead match", async () => {
  const { site, open, until, pass } = createRealm();
  const golden = JSON.parse(readFileSync(new URL("../fixtures/bank-1/format-2-store.json", import.meta.url), "utf8"));
  for (const [key, record] of Object.entries(golden)) site.data.set(key, JSON.stringify(record));
  await pass(20_000);
  const town = await open("town");
  for (const name of ["bo", "cy"]) await until(town.join(name));
  expect([town.treasury(), ...["ada", "bo", "cy"].map(town.hero)].map(({ gold }) => gold)).toEqual([9, 1, 2, 3]);
  expect([town.server.entities(Hero).length, town.errors]).toEqual([3, []]);
});

test("a world with no persist leaves only its characters in the store", async () => {
  const { site, open, until } = createRealm();
  const [closing, crashing] = [await open(null), await open(null, { place: "here" })];
  await until(Promise.all([closing.join("ada"), crashing.join("bo"), crashing.join("cy")]));
  await until(crashing.heroes.save());
  crashing.crash();
  const last = await open(null, { place: "here" });
  await until(last.join("bo"));
  await until(Promise.all([closing.close(), last.close()]));
  expect([...site.data.keys()].sort()).toEqual(["ada.character", "bo.character", "cy.character", "netgen.schemas"]);
});

test("a character whose entity is destroyed is kept, and take brings it back", async () => {
  const { open, until } = createRealm();
  const { server, heroes, hero, join } = await open();
  await until(join("ada"));
  const take = () => heroes.take(server.players[0], () => server.spawn(Hero));
  const first = Object.assign(hero("ada"), { gold: 6 });
  expect(take()).toBe(first);
  first.destroy();
  expect([take().gold, server.entities(Hero).length]).toEqual([6, 1]);
});

test("a character that carries another leaves alone", async () => {
  const { open, until } = createRealm();
  const [town, cave] = [await open("town"), await open("cave")];
  const [page] = [await until(town.join("ada")), await until(town.join("bo"))];
  town.hero("bo").parent = town.hero("ada");
  page.close();
  await until(cave.join("ada"));
  expect([town, cave].map(({ server }) => server.entities(Hero).map(({ name }) => name))).toEqual([["bo"], ["ada"]]);
});

describe("a guest's pawn that rides on a character is no part of it", () => {
  async function ride() {
    const realm = createRealm();
    const town = await realm.open("town", { place: "here" });
    const [page] = [await realm.until(town.join("ada")), await realm.until(town.join("guest"))];
    Object.assign(town.hero("guest"), { gold: 5, parent: town.hero("ada") });
    return { ...realm, town, page };
  }
  const namesIn = ({ server }: { server: ReturnType<typeof createServer> }) =>
    server.entities(Hero).map(({ name }) => name);

  test("when the character moves on from a world that has crashed", async () => {
    const { open, until, town } = await ride();
    await until(town.saves.save());
    town.crash();
    const cave = await open("cave", { place: "here" });
    await until(cave.join("ada"));
    expect([cave, await open("town")].map(namesIn)).toEqual([["ada"], ["guest"]]);
  });

  test("when a player who does not possess their character leaves", async () => {
    const { open, until, town, page } = await ride();
    town.server.entities(Pad)[0].possess(null);
    page.close();
    const cave = await open("cave");
    await until(cave.join("ada"));
    expect([cave, town].map(namesIn)).toEqual([["ada"], ["guest"]]);
  });
});

test.each(["child", "parent"])(
  "a player who drives their character's %s and leaves during a request loses nothing",
  async (relation) => {
    const { site, open, until, pass } = createRealm();
    const [town, cave] = [await open("town"), await open("cave")];
    shop.pay = () => new Promise((resolve) => site.clock.at(site.clock.now() + 2000, resolve));
    const page = await until(town.join("ada"));
    const [own] = page.entities(Hero);
    const [hero, horse] = [town.hero("ada"), town.server.spawn(Hero, (each) => (each.name = "horse"))];
    if (relation === "child") horse.parent = hero;
    else hero.parent = horse;
    own.buy().catch(() => {});
    await pass(500);
    town.server.entities(Pad)[0].possess(horse);
    page.close();
    await until(cave.join("ada"));
    expect([cave.hero("ada").gold, cave.hero("ada").children.length, town.server.entities(Hero)]).toEqual([
      100,
      relation === "child" ? 1 : 0,
      [],
    ]);
  },
);

test("a guest gets a new hero each time, and nothing is stored", async () => {
  const { site, open, until } = createRealm();
  const town = await open(null);
  await until(Promise.all([town.join("guest"), town.join("guest")]));
  expect(town.server.entities(Hero)).toHaveLength(2);
  await until(town.close());
  expect([...site.data.keys()]).toEqual(["netgen.schemas"]);
});

test("a login that finds no room frees the character again", async () => {
  const { open, until } = createRealm();
  const full = await open("town", { limits: { maxPlayers: 1 } });
  await until(full.join("bo"));
  await expect(until(full.join("ada"))).rejects.toThrow("maxPlayers");
  await until((await open("cave")).join("ada"));
});

test.each([
  ["is down", DOWN],
  ["hangs", { arrivalMs: Infinity, answerMs: Infinity }],
])("nobody gets a new character because the store %s", async (_what, fate) => {
  const { site, open, until } = createRealm();
  const town = await open();
  site.fate = (_process, _method, key) => (key === "ada.character" ? fate : SOUND);
  await expect(until(town.join("ada"))).rejects.toThrow("Your character cannot be loaded right now.");
  expect(town.server.entities(Hero)).toEqual([]);
});

test("a character that cannot be loaded keeps its player out, and stays as it is", async () => {
  const { site, open, until, pass, stored } = createRealm();
  const town = await open();
  const save = saveEntity(town.server.spawn(Hero));
  save.entities[0].fields.gold = "plenty";
  site.data.set("ada.character", JSON.stringify(save));
  await expect(until(town.join("ada"))).rejects.toThrow();
  await pass(1000);
  expect([town.errors, stored("ada.character")]).toEqual([[expect.stringContaining("gold")], { ...save, revision: 2 }]);
});

test("it works in a test game, with a Map", async () => {
  const store = new Map<string, string>();
  for (const gold of [1, 2]) {
    const game = createTestGame(protocol, accounts);
    const heroes = await characters(game.server, { store });
    const { player, client } = await game.connectAsync({ data: "a\0\ud800".repeat(100) });
    expect(++heroes.take(player, () => game.server.spawn(Hero)).gold).toBe(gold);
    client.close();
    game.step(2);
    await game.until(heroes.save());
  }
});

test("mistakes in the set-up are refused with their cure", async () => {
  const store = new Map<string, string>();
  await expect(characters(createServer(), { store })).rejects.toThrow("Give createServer an `identify`");
  const [first, second] = [createServer(accounts), createServer(accounts)];
  await characters(first, { store });
  await expect(persist(first, { store })).rejects.toThrow("before characters()");
  await expect(characters(first, { store })).rejects.toThrow("call it once");
  await persist(second, { store });
  await expect(characters(second, { store: new Map() })).rejects.toThrow("pass the store that persist() has");
  await expect(characters(second, { leaseMs: 5 })).rejects.toThrow("give leaseMs to persist()");
  await characters(second, { store: { get: (key) => store.get(key), set: (key, text) => store.set(key, text) } });
  for (const server of [first, second]) server.close();
});
