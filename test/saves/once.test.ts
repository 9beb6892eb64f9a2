import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/taps/generated/index.js";
import { Tapper } from "../fixtures/taps/schema/index.js";

test("a once field that is set in a save does not repeat, and the rest of the input is held", () => {
  const [game, next] = [createTestGame(protocol), createTestGame(protocol)];
  const { currentInput } = game.server.spawnController(Tapper, game.connect().player);
  Object.assign(currentInput, { move: 1, jump: true, picks: [3] });
  loadWorld(next.server, saveWorld(game.server));
  next.step(5);
  const loaded = next.server.entities(Tapper)[0]!;
  expect([loaded.taps, loaded.currentInput.move]).toEqual([[], 1]);
});
