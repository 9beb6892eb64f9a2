import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../generated/index.js";
import { Avatar, AvatarController } from "../schema/avatar.js";
import { addRules } from "../src/rules.js";

test("one player walks over a bad link, and another sees it", () => {
  const game = createTestGame(protocol, { tickRate: 30 });
  addRules(game.server);
  const walker = game.connect({ latencyMs: 50, loss: 0.05 }).client;
  const watcher = game.connect().client;
  const seen = watcher.entities(Avatar).find((avatar) => !avatar.isMine)!;
  const startY = seen.y;

  walker.controller(AvatarController)!.pendingInput.moveY = 1;
  game.step(30);
  game.settle();

  expect(seen.y).toBeGreaterThan(startY + 100);
  expect(game.differences(watcher)).toEqual([]);
});
