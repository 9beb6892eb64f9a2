import * as netgen from "netgen";
import { describe, expect, test, vi } from "vitest";
import { createServer, protocol } from "../fixtures/identity/generated/index.js";
import * as schema from "../fixtures/identity/schema/index.js";
import { startGame } from "../scenes/identity.js";

const secondPath = "../fixtures/identity/schema/index.js?again";
const again: typeof schema = await import(secondPath);
vi.resetModules();
const other = {
  netgen: await import("netgen"),
  testing: await import("netgen/testing"),
  schema: await import("../fixtures/identity/schema/index.js"),
  server: (await import("../fixtures/identity/generated/index.js")).createServer(),
};

describe.each([
  ["a schema class", again, /class was loaded twice/],
  ["netgen", other.schema, /netgen was loaded twice/],
])("when %s is loaded twice, that is named", (_name, { Item, Hero, Hand, Match }, cause) => {
  type Client = ReturnType<typeof startGame>["client"];

  test.each<[string, (client: Client) => unknown]>([
    ["entities", (client) => client.entities(Item)],
    ["singleton", (client) => client.singleton(Match)],
    ["controller", (client) => client.controller(Hand)],
    ["onSpawn", (client) => client.onSpawn(Item, () => {})],
    ["onDespawn", (client) => client.onDespawn(Item, () => {})],
  ])("in one warning from %s", (_method, call) => {
    const { client, warnings } = startGame();
    call(client);
    call(client);
    expect(warnings).toEqual([expect.stringMatching(cause)]);
  });

  test("in the error from spawn", () => {
    expect(() => createServer().spawn(Item)).toThrow(cause);
  });

  test("in the error from spawnController", () => {
    expect(() => createServer().spawnController(Hand, null)).toThrow(cause);
  });

  test("in the error from onRpc", () => {
    expect(() => startGame().client.onRpc(Hero, "show", () => {})).toThrow(cause);
  });

  test("in the error for a replacement class", () => {
    expect(() => createServer({ classes: [class ServerHero extends Hero {}] })).toThrow(/loaded twice/);
  });
});

test("a local of a class that was loaded twice is named as such", () => {
  const load = () => class Walls {};
  expect(() => createServer({ locals: () => [new (load())()] }).local(load())).toThrow(/Walls.*loaded twice/);
});

test("a second netgen refuses the schema of the first", () => {
  expect(() => other.testing.createTestGame(protocol)).toThrow(/netgen was loaded twice/);
});

test("a second netgen's entity is of another world", () => {
  const { game, hero, mine, warnings } = startGame();
  hero.hand = other.server.spawn(other.schema.Item);
  game.step(30);
  expect([mine.hand, warnings]).toEqual([null, [expect.stringMatching(/another world/)]]);
});

test("a second netgen's RequestError fails the request, with a warning", async () => {
  const { game, server, hero, mine, warnings } = startGame();
  server.on("error", () => {});
  hero.find = () => {
    throw new other.netgen.RequestError("No.");
  };
  await expect(game.until(mine.fetch())).rejects.toMatchObject({ code: "failed" });
  expect(warnings).toEqual([expect.stringMatching(/netgen was loaded twice/)]);
});

test("netgen's base classes and a replacement class are no cause for a warning", () => {
  class ServerHero extends schema.Hero {}
  const { server, warnings } = startGame({ classes: [ServerHero] });
  const classes = [netgen.Entity, netgen.AiController, netgen.Pawn, schema.Hero, ServerHero];
  expect(classes.map((type) => server.entities<netgen.Entity>(type).length)).toEqual([3, 0, 1, 1, 1]);
  expect(warnings).toEqual([]);
});
