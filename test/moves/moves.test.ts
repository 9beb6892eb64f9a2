import { RequestError } from "netgen";
import { afterEach, beforeEach, expect, test } from "vitest";
import { shop } from "../fixtures/bank-1/schema/index.js";
import { DOWN, SOUND } from "../saves/realm.js";
import { createWorlds } from "./worlds.js";

const MOVED = ["reconnecting moved", "connected"];

// Test files share the fixture.
for (const hook of [beforeEach, afterEach]) hook(() => void (shop.pay = async () => {}));

test("the same client follows its player to another world and back, with the character", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();

  await until(town.send("dungeon"));
  expect([town.gold(), dungeon.gold(), page.hero().gold]).toEqual([[], [70], 70]);
  await until(page.hero().buy());
  await until(dungeon.send("town"));
  await pass(500);

  expect([town.gold(), dungeon.gold(), page.hero().gold]).toEqual([[170], [], 170]);
  expect(page.seen).toEqual([...MOVED, ...MOVED]);
  expect([town.events, town.problems, dungeon.problems]).toEqual([["join", "leave moved", "join"], [], []]);
});

test.each([{ hasCharacters: false }, { limits: { graceMs: 0 } }])("a move also works with %j", async (options) => {
  const { start, until } = createWorlds();
  const { town, dungeon, page } = await start(options, options);
  await until(town.send("dungeon"));
  expect([town.server.players.length, dungeon.server.players.length, page.seen]).toEqual([0, 1, MOVED]);
});

test("a handler can await its sender's move, and what it does then is in the reply and in the character", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  shop.pay = () => town.send("dungeon");
  await until(page.hero().buy());
  await pass(2000);
  expect([town.gold(), dungeon.gold(), page.seen]).toEqual([[], [170], MOVED]);
});

test.each([
  ["refuses", "dungeon", { admit: () => Promise.reject(new RequestError("Too young.")) }, { message: "Too young." }],
  ["is full", "dungeon", { limits: { maxPlayers: 0 }, hasCharacters: false }, { subcode: "full" }],
  ["never answers", "dungeon", { admit: () => new Promise<string>(() => {}) }, { code: "timeout" }],
  ["cannot be reached", "nowhere", {}, { code: "lost" }],
  ["is full and has characters", "dungeon", { limits: { maxPlayers: 0 } }, { subcode: "full" }],
])("if the destination %s, nothing happens to the player", async (_how, to, options, cause) => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start(options);
  const hero = page.hero();

  await expect(until(town.send(to))).rejects.toMatchObject({ name: "RequestError", cause });
  await until(hero.buy());
  await pass(1000);

  expect([town.events, dungeon.events, page.seen, town.gold()]).toEqual([["join"], [], [], [170]]);
});

test.each(["town", "dungeon"] as const)("if the %s cannot reach the store, nothing happens", async (name) => {
  const { site, start, until } = createWorlds();
  const worlds = await start();
  site.fate = (process) => (process === worlds[name].process ? DOWN : SOUND);
  await expect(until(worlds.town.send("dungeon"))).rejects.toThrow(RequestError);
  expect([worlds.town.events, worlds.page.seen, worlds.town.gold()]).toEqual([["join"], [], [70]]);
});

test("if the destination fails with the character in hand, the player is back, past admit and a full world", async () => {
  const { start, until, pass } = createWorlds();
  let admissions = 0;
  const { town, dungeon, page } = await start({}, { admit: (name) => ++admissions === 1 && String(name) });
  dungeon.server.on("join", () => Promise.reject(new RequestError("A bug.")));

  await expect(until(town.send("dungeon"))).rejects.toMatchObject({ cause: { message: "A bug." } });
  await pass(1000);

  expect([town.gold(), dungeon.gold(), page.hero().gold, page.seen]).toEqual([[70], [], 70, MOVED]);
  await until(page.hero().buy());
});

const MISHAPS = ["the old link breaks", "the new link breaks", "the destination dies", "the page reloads"];

test.each(MISHAPS)("whenever %s, the player ends up in one world with their character", async (mishap) => {
  const ends = new Set<string>();
  for (let delayMs = 0; delayMs <= 1200; delayMs += 100) {
    const { start, join, until, pass } = createWorlds();
    const { town, dungeon, page: first } = await start();
    let page = first;
    const outcome = town.send("dungeon").catch(() => {});
    await pass(delayMs);
    const hasArrived = first.seen.includes("connected");
    if (mishap === "the old link breaks") page.links.town!.cut();
    else if (mishap === "the new link breaks") page.links.dungeon?.cut();
    else if (mishap === "the page reloads") page.unload();
    else if (hasArrived) break;
    else dungeon.process.isDead = true;
    if (mishap === "the page reloads") page = await join("town", page.storage);
    await until(outcome);
    await pass(mishap === "the destination dies" ? 30_000 : 3000);

    const living = [town, dungeon].filter(({ process }) => process.isAwake);
    expect([delayMs, page.client.status, living.flatMap((world) => world.gold())]).toEqual([
      delayMs,
      "connected",
      [70],
    ]);
    await until(page.hero().buy());
    ends.add(town.gold()[0] === 170 ? town.events.join() : `dungeon ${dungeon.gold()}`);
  }
  // The mishap has come before the player left, and after.
  expect([...ends]).toEqual(expect.arrayContaining(["join"]));
  expect(ends.size).toBeGreaterThan(1);
});

test("a player who has dropped moves once they are back", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  page.links.town!.cut();
  await pass(100);
  await until(town.send("dungeon"));
  expect(dungeon.gold()).toEqual([70]);
});

test("a kick ends a move, and a second move of one player is refused", async () => {
  const { start, until, pass } = createWorlds();
  const { town, dungeon, page } = await start();
  const move = town.send("dungeon");
  await expect(town.send("dungeon")).rejects.toMatchObject({ cause: { message: "The player is moving already." } });
  await pass(100);
  town.server.players[0]!.kick();
  await expect(until(move)).rejects.toThrow(RequestError);
  await pass(2000);
  expect([page.seen, dungeon.server.players]).toEqual([["closed kicked"], []]);
});
