import type { Entity, Server } from "netgen";
import { characters, persist } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { protocol as first } from "../fixtures/deploy-1/generated/index.js";
import { protocol as second } from "../fixtures/deploy-2/generated/index.js";
import { v1, v2 } from "./deploys.js";

/** A process of one release. A new account's character is of the class `type`. With a null key it has no `persist`. */
async function open(
  protocol: unknown,
  store: Map<string, string>,
  type: new () => Entity,
  key: string | null = "world",
) {
  const game = createTestGame(protocol as typeof first, { admit: (name) => name, identify: (name) => String(name) });
  const server = game.server as unknown as Server;
  server.on("warning", () => {});
  if (key !== null) await persist(server, { store, key });
  const all = await characters(server, { store });
  const join = async (data: string) => all.take((await game.connectAsync({ data })).player, () => server.spawn(type));
  return { server, join, close: () => (server.close(), serverToolsOf(server).closing.finished()) };
}

test("a character who is online through a rollback keeps what the older release does not know", async () => {
  const store = new Map<string, string>();
  await (await open(first, store, v1.Hero)).close();
  const newer = await open(second, store, v2.Hero);
  const hero = Object.assign(await newer.join("ada"), { gold: 900, mood: "proud" });
  newer.server.spawn(v2.Dragon).parent = hero;
  await newer.close();
  const older = await open(first, store, v1.Hero);
  ((await older.join("ada")) as InstanceType<typeof v1.Hero>).coins += 1;
  await older.close();
  const again = await open(second, store, v2.Hero);
  expect(await again.join("ada")).toMatchObject({ gold: 901, mood: "proud" });
  expect([v2.Hero, v2.Dragon].map((type) => again.server.entities<Entity>(type).length)).toEqual([1, 1]);
  await again.close();
});

test("a character of a class that the older release lacks comes back once", async () => {
  const store = new Map<string, string>();
  await (await open(first, store, v1.Hero)).close();
  const newer = await open(second, store, v2.Dragon);
  Object.assign(await newer.join("ada"), { name: "Ember" });
  await newer.close();
  await (await open(first, store, v1.Hero)).close();
  const again = await open(second, store, v2.Dragon);
  await again.join("ada");
  expect(again.server.entities(v2.Dragon).map(({ name }) => name)).toEqual(["Ember"]);
  await again.close();
});

test("a world that began under the newer release goes back to an older one that has used its store", async () => {
  const store = new Map<string, string>();
  await (await open(first, store, v1.Hero, "town")).close();
  const newer = await open(second, store, v2.Hero, "cave");
  Object.assign(newer.server.spawn(v2.Hero), { gold: 900, coins: 3, debt: null });
  newer.server.spawn(v2.Sign).words = "Inn";
  await newer.close();
  const older = await open(first, store, v1.Hero, "cave");
  older.server.entities(v1.Hero)[0]!.coins += 1;
  await older.close();
  const again = await open(second, store, v2.Hero, "cave");
  expect(again.server.entities(v2.Hero)).toMatchObject([{ gold: 901, coins: 3, debt: null }]);
  expect(again.server.entities(v2.Sign)).toMatchObject([{ words: "Inn" }]);
  await again.close();
});

test("a character that was made in a match of the newer release plays on after a rollback", async () => {
  const store = new Map<string, string>();
  await (await open(first, store, v1.Hero, null)).close();
  const newer = await open(second, store, v2.Hero, null);
  Object.assign(await newer.join("ada"), { gold: 900, coins: 3, debt: null });
  await newer.close();
  const older = await open(first, store, v1.Hero, null);
  ((await older.join("ada")) as InstanceType<typeof v1.Hero>).coins += 1;
  await older.close();
  const again = await open(second, store, v2.Hero, null);
  expect(await again.join("ada")).toMatchObject({ gold: 901, coins: 3, debt: null });
  await again.close();
});

test("a guest from a newer world does not hide a forgotten rename from the next deploy", async () => {
  const store = new Map<string, string>();
  const town = await open(first, store, v1.Hero);
  town.server.spawn(v1.Sign).text = "Inn";
  const match = await open(second, store, v2.Pet, null);
  await match.join("ada");
  await match.close();
  await town.join("ada");
  await town.close();
  await expect(open(second, store, v2.Hero)).rejects.toThrow('was: "text"');
});

test("a damaged list of schemas stops the start, and names its cure", async () => {
  const store = new Map([["netgen.schemas", "{}"]]);
  await expect(open(first, store, v1.Hero)).rejects.toThrow(/"netgen.schemas" .* Remove it/);
});
