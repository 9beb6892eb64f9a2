import { mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import Keyv from "keyv";
import { type PersistOptions, folderStore, persist } from "netgen/saves";
import { expect, inject, test } from "vitest";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { startOrUndo } from "../../runtime/transports/starting.js";
import { Hero, Pilot } from "../fixtures/saves/schema/index.js";
import { startGame } from "../scenes/saves.js";
import { SOUND, createRealm } from "./realm.js";

async function start(options: PersistOptions) {
  const game = startGame();
  const errors: string[] = [];
  game.server.on("error", ({ message }) => errors.push(message));
  const saves = await persist(game.server, options);
  const hero = saves.isLoaded ? game.server.entities(Hero)[0]! : game.server.spawn(Hero);
  return { game, server: game.server, saves, hero, errors };
}

const strikesIn = (text: unknown) => JSON.parse(String(text)).entities[0].fields.strikes;
const newFolder = () => mkdtempSync(join(inject("scratch"), "saves "));

/** A Keyv with its defaults, which swallows the errors of a store that is down. */
function flakyKeyv() {
  const data = new Map<string, unknown>();
  const state = { isDown: false };
  const whenUp = <T>(action: () => T) => (state.isDown ? Promise.reject(new Error("down")) : Promise.resolve(action()));
  const get = (key: string) => whenUp(() => data.get(key));
  const set = (key: string, value: unknown) => whenUp(() => void data.set(key, value));
  return { state, store: new Keyv({ store: { get, set, delete: () => true, clear: () => {} } }) };
}

test("it saves at each interval, and on close with the players still there", async () => {
  const store = new Map<string, string>();
  const { game, server, hero, saves } = await start({ store, intervalMs: 1000 });
  expect(saves.isLoaded).toBe(false);
  server.spawnController(Pilot, game.connect().player, hero);
  for (const strikes of [1, 2]) {
    hero.strikes = strikes;
    game.step(30);
    await setImmediate();
    expect(strikesIn(store.get("world"))).toBe(strikes);
  }
  hero.strikes = 3;
  server.close();
  await serverToolsOf(server).closing.finished();
  const next = await start({ store });
  expect([next.hero.strikes, next.hero.ownerId, next.server.players.length]).toEqual([3, 1, 1]);
});

test("a store that is down does not look empty, and its failures are errors until it is back", async () => {
  const { state, store } = flakyKeyv();
  const { game, hero, saves, errors } = await start({ store, intervalMs: 100 });
  await saves.save();
  state.isDown = true;
  await expect(start({ store })).rejects.toThrow("It is down");
  game.step(3);
  await setImmediate();
  expect(errors).toEqual([expect.stringContaining("It is down")]);
  state.isDown = false;
  hero.strikes = 4;
  await saves.close();
  expect(strikesIn(await store.get("world"))).toBe(4);
});

test("a write that arrived although it failed does not block the next", async () => {
  const data = new Map<string, string>();
  let fails = true;
  const store = {
    get: (key: string) => data.get(key),
    set: (key: string, text: string) => data.set(key, text) && !(fails && key === "world"),
  };
  const { hero, saves } = await start({ store });
  await expect(saves.save()).rejects.toThrow("did not keep");
  [fails, hero.strikes] = [false, 1];
  await saves.save();
  expect(strikesIn(data.get("world"))).toBe(1);
});

test("a store that never answers is a failure", async () => {
  await expect(start({ store: { get: () => new Promise(() => {}), set: () => {} }, timeoutMs: 1 })).rejects.toThrow(
    "has not answered",
  );
});

test.each(["", "{", '{"netgen":"world","format":99}', "null"])(
  "the save %j is refused, and never overwritten",
  async (text) => {
    const store = new Map([["world", text]]);
    const game = startGame();
    await expect(persist(game.server, { store, intervalMs: 1 })).rejects.toMatchObject({ name: "SaveError" });
    game.step(5);
    game.server.close();
    await setImmediate();
    expect(Object.fromEntries(store)).toEqual({ world: text, "world.lease": '{"term":1}' });
  },
);

test("a folder keeps the previous save and the last of an earlier schema", async () => {
  const folder = newFolder();
  const read = (name: string) => readFileSync(join(folder, name), "utf8");
  const first = await start({ store: folderStore(folder) });
  await first.saves.close();
  const old = { ...JSON.parse(read("world.json")), schema: "0123" };
  writeFileSync(join(folder, "world.json"), `\uFEFF${JSON.stringify(old, null, 1).replaceAll("\n", "\r\n")}`);
  const { hero, saves } = await start({ store: folderStore(folder) });
  for (hero.strikes = 1; hero.strikes <= 3; hero.strikes++) await saves.save();
  const names = ["world.json", "world.json.previous", "world.schema-0123.json"];
  expect(readdirSync(folder).sort()).toEqual([".drafts", "netgen.schemas.json", "world.lease.json", ...names].sort());
  expect(names.map((name) => strikesIn(read(name)))).toEqual([3, 2, 0]);
});

test("what the schema has no place for is a warning, and is written back until forget names it", async () => {
  const store = new Map<string, string>();
  await (await start({ store })).saves.close();
  store.set("world", store.get("world")!.replace('"strikes"', '"fouls":3,"strikes"'));
  const { server } = startGame();
  const warnings: string[] = [];
  server.on("warning", (text) => warnings.push(text));
  const saves = await persist(server, { store });
  expect([saves.dropped, warnings]).toEqual([["Hero.fouls"], [expect.stringContaining("Hero.fouls")]]);
  await saves.close();
  expect(store.get("world")).toContain('"fouls":3');
  await (await persist(startGame().server, { store, forget: ["Hero.fouls"] })).close();
  expect(store.get("world")).not.toContain("fouls");
});

test("no backup is overwritten, however often a schema comes back", async () => {
  const store = new Map<string, string>();
  for (const strikes of [1, 2, 3]) {
    const { hero, saves } = await start({ store });
    hero.strikes = strikes;
    await saves.close();
    store.set("world", JSON.stringify({ ...JSON.parse(store.get("world")!), schema: "0123" }));
  }
  expect(["world.schema-0123", "world.schema-0123.2"].map((key) => strikesIn(store.get(key)))).toEqual([1, 2]);
});

test.each([/^world$/, /^world(\.probe)?$/])(
  "a store whose keys %s alone are down does not look empty",
  async (down) => {
    const data = new Map<string, string>();
    await (
      await start({ store: { get: (key) => data.get(key), set: (key, text) => data.set(key, text) } })
    ).saves.close();
    const store = {
      get: (key: string) => (down.test(key) ? undefined : data.get(key)),
      set: (key: string, text: string) => down.test(key) || data.set(key, text),
    };
    await expect(start({ store })).rejects.toThrow("It is down");
  },
);

test("with a store that has no swap, a write waits for a slow one before it", async () => {
  const { site, boot, until, pass } = createRealm();
  const [first, second] = [boot(), boot()];
  const { get, set } = first.process.store;
  const saves = await until(first.persist({ store: { get, set } }));
  site.fate = (_process, method, key) =>
    method === "set" && key === "world" ? { arrivalMs: 40_000, answerMs: 40_000 } : SOUND;
  await expect(until(saves.save())).rejects.toThrow("has not answered");
  site.fate = () => SOUND;
  first.treasury().gold = 1000;
  await until(saves.close());
  await pass(20_000);
  await until(second.persist());
  expect(second.treasury().gold).toBe(1000);
});

test("a start that throws in a host gives the key back, and saves nothing", async () => {
  const store = new Map<string, string>();
  const failing = startOrUndo(async () => {
    await start({ store });
    throw new Error("A bug.");
  });
  await expect(failing).rejects.toThrow("A bug.");
  expect((await start({ store, waitMs: 0 })).saves.isLoaded).toBe(false);
});
