import { createTestGame, type TestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../generated/index.js";
import type { Schema } from "../generated/server.js";
import { Match, scoreOf } from "../schema/match.js";
import { Profile } from "../schema/profile.js";
import { Runner, RunnerController } from "../schema/runner.js";
import { addRules } from "../src/rules.js";

function startMatch(teamSize: number): { game: TestGame<Schema, { name: string }>; match: Match; profile: Profile } {
  const game = createTestGame(protocol, { admit: (name) => ({ name: String(name) }) });
  const profile = game.server.spawn(Profile);
  const match = addRules(game.server, { teamSize, isPrivate: true }, { profileOf: () => profile });
  return { game, match, profile };
}

test("the fog hides a rival until a lamp shows them", () => {
  const { game } = startMatch(1);
  const ada = game.connect({ data: "Ada", latencyMs: 50 }).client;
  game.connect({ data: "Bob" });
  const seen = (): string[] => ada.entities(Runner).map(({ name }) => name);
  expect(seen()).toEqual(["Ada"]);

  game.server.entities(Runner)[1]!.x = 7.5;
  ada.controller(RunnerController)!.pendingInput.moveX = 1;
  game.step(30);

  expect(seen()).toEqual(["Ada", "Bob"]);
});

test("bots play a match to its end, and the player keeps the loot", async () => {
  const { game, match, profile } = startMatch(2);
  const { client } = game.connect({ data: "Ada" });

  client.singleton(Match)!.start();
  for (let second = 0; second < 100 && match.phase !== "over"; second++) game.step(30);
  await game.settleAsync();

  const { seats } = client.singleton(Match)!;
  expect(client.disconnectReason?.code).toBe("finished");
  expect(scoreOf(seats, "blue")).toBeGreaterThan(0);
  expect(profile.treasures.get(seats[0]!.loot[0]!)).toBeGreaterThan(0);
}, 60_000);
