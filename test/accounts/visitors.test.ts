import { RequestError } from "netgen";
import { admitVisitor, visitorSecret } from "netgen/accounts";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/network/generated/index.js";
import { memoryStorage } from "../memory-storage.js";

test("a storage is the same visitor each time, and another storage is another", () => {
  const [tab, otherTab] = [memoryStorage(), memoryStorage()];
  const [first, again, other] = [tab, tab, otherTab].map((storage) => admitVisitor(visitorSecret(storage)).id);
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});

test("a visitor's id does not log in as them", () => {
  const secret = visitorSecret(memoryStorage());
  const { id } = admitVisitor(secret);
  expect(id).not.toContain(secret);
  expect(admitVisitor(id.slice(-32)).id).not.toBe(id);
});

test.each([undefined, "", "ada", ["0".repeat(32)]])("a page that brings %j is told what to bring", (data) => {
  expect(() => admitVisitor(data)).toThrow(new RequestError("Connect with `data: visitorSecret(sessionStorage)`."));
});

test("a stored secret that is damaged is replaced", () => {
  const storage = memoryStorage();
  visitorSecret(storage);
  for (const key of storage.items.keys()) storage.setItem(key, "oops");
  expect(admitVisitor(visitorSecret(storage))).toEqual(admitVisitor(visitorSecret(storage)));
});

test("a world from before the game had visitors lets one in, beside its old players", () => {
  const before = createTestGame(protocol);
  before.connect();
  const game = createTestGame(protocol, { admit: admitVisitor, identify: (visitor) => visitor.id });
  const errors: Error[] = [];
  game.server.on("error", (error) => errors.push(error));
  loadWorld(game.server, saveWorld(before.server));

  game.connect({ data: visitorSecret(memoryStorage()) });

  expect([errors, game.server.players.length]).toEqual([[], 2]);
});
