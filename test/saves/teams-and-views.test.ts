import { loadEntity, loadWorld, saveEntity, saveWorld } from "netgen/saves";
import { expect, test } from "vitest";
import { Knight } from "../fixtures/saves/schema/index.js";
import { startGame, throughJson } from "../scenes/saves.js";

test("a load brings back the teams of entities, and whom each spectator watches", () => {
  const game = startGame();
  const [star, fan, judge] = [game.connect(), game.connect(), game.connect()].map(({ player }) => player);
  const knight = game.server.spawn(Knight);
  game.server.setTeam(knight, 0);
  fan!.viewAs(star!);
  judge!.viewAs("everything");
  const { server } = startGame();
  loadWorld(server, throughJson(saveWorld(game.server)));
  expect(server.teamOf(server.entity(knight.id)!)).toBe(0);
  expect(server.players.map(({ viewing }) => viewing)).toEqual([null, server.players[0], "everything"]);
});

test("a schema without the entity's class passes its team on", () => {
  const game = startGame();
  game.server.setTeam(game.server.spawn(Knight), "red");
  const save = throughJson(saveWorld(game.server));
  save.entities[0]!.class = "Dragon";
  const { server } = startGame();
  loadWorld(server, save);
  expect(saveWorld(server).entities[0]).toMatchObject({ class: "Dragon", team: "red" });
});

test("an entity that goes to another world leaves its team behind", () => {
  const [from, to] = [startGame().server, startGame().server];
  const knight = from.spawn(Knight);
  from.setTeam(knight, "red");
  expect(to.teamOf(loadEntity(to, saveEntity(knight)).entity)).toBe(null);
});

test.each([9, 1, "all"])("a save in which player 1 watches %s is refused", (view) => {
  const game = startGame();
  game.connect();
  const save = saveWorld(game.server);
  Object.assign(save.players[0]!, { view });
  expect(() => loadWorld(startGame().server, save)).toThrow(/players\[0\]\.view is .* damaged/);
});
