import type { Entity, Server } from "netgen";
import { characters, persist } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol as first } from "../fixtures/deploy-1/generated/index.js";
import { protocol as second } from "../fixtures/deploy-2/generated/index.js";
import { v1, v2 } from "./deploys.js";

/** A process of one release. A new account's character is of the class `type`. */
async function open(protocol: unknown, store: Map<string, string>, type: new () => Entity) {
  const game = createTestGame(protocol as typeof first, { admit: (name) => name, identify: (name) => String(name) });
  const server = game.server as unknown as Server;
  server.on("warning", () => {});
  const saves = await persist(server, { store });
  const all = await characters(server, { store });
  const join = async (data: string) => all.take((await game.connectAsync({ data })).player, () => server.spawn(type));
  return { server, join, close: () => saves.close() };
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
