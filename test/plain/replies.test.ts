import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/unbounded/generated/index.js";
import { Stash } from "../fixtures/unbounded/schema/stash.js";

test.each([
  ["balance", 70_000, 65_535, "Stash.balance() must be from 0 to 65535, but is 70000"],
  ["balance", undefined, 0, "Stash.balance() must be from 0 to 65535, but is undefined"],
  ["names", { all: ["a", "b", "c"] }, { all: ["a", "b"] }, "Stash.names().all must be at most 2 items"],
  ["names", { all: ["long"] }, { all: ["lon"] }, "must be at most 3 bytes"],
] as const)("a reply of %s() that does not fit fails, and the server hears why", async (name, wrong, right, cause) => {
  const game = createTestGame(protocol);
  const errors: string[] = [];
  game.server.on("error", ({ message }) => errors.push(message));
  const stash = game.server.spawn(Stash);
  const seen = game.connect().client.entities(Stash)[0]!;
  stash.answer = wrong;
  await expect(game.until<unknown>(seen[name]())).rejects.toMatchObject({ code: "failed" });
  expect(errors).toEqual([expect.stringContaining(cause)]);
  stash.answer = right;
  expect(await game.until<unknown>(seen[name]())).toEqual(right);
});
