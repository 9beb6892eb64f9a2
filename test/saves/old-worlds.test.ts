import { loadWorld, saveWorld } from "netgen/saves";
import { expect, test } from "vitest";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { Hero, Knight, Pilot, Sword } from "../fixtures/saves/schema/index.js";
import { restart, startGame, throughJson } from "../scenes/saves.js";

const NEARLY_ALL = 2 ** 31 - 20;

test("a world that is running out of ids gets room, and keeps its order, its relations and its early ids", () => {
  const game = startGame();
  const early = game.server.spawn(Hero);
  const { lifecycle, sessions } = serverToolsOf(game.server);
  lifecycle.lastId = sessions.lastId = NEARLY_ALL;
  const { player } = game.connect();
  early.friend = game.server.spawn(Hero, (hero) => (hero.name = "late"));
  game.server.spawnController(Pilot, player, early.friend);
  game.server.spawn(Knight);
  game.server.setVisible(player, game.server.spawn(Hero), false);
  const next = startGame();
  const warnings: string[] = [];
  next.server.on("warning", (text) => warnings.push(text));
  loadWorld(next.server, throughJson(saveWorld(game.server)));
  const [first, late, hidden] = next.server.entities(Hero);
  const [owner] = next.server.players;
  expect([first!.id, late!.name, late!.ownerId]).toEqual([early.id, "late", owner!.id]);
  expect([first!.friend === late, next.server.entities(Pilot)[0]!.pawn === late]).toEqual([true, true]);
  expect(next.server.entities(Sword).map(({ parent }) => parent instanceof Knight)).toEqual([true]);
  expect(saveWorld(next.server).players[0]!.overrides).toEqual([{ entity: hidden!.id, visible: false }]);
  for (let count = 0; count < 100; count++) expect(next.server.spawn(Sword).id).toBeLessThan(2 ** 30);
  const { client, player: newcomer } = next.connect();
  expect([newcomer.id < 2 ** 30, next.differences(client)]).toEqual([true, []]);
  expect(warnings).toEqual([expect.stringContaining("running out of ids")]);
});

test("a world that has run out of ticks goes on from 0, and its timers keep their time", () => {
  const game = startGame();
  game.server.spawn(Hero).cooldown.start(2);
  game.step(15);
  const next = startGame();
  const warnings: string[] = [];
  next.server.on("warning", (text) => warnings.push(text));
  loadWorld(next.server, { ...saveWorld(game.server), tick: 2 ** 31 - 2 ** 17 });
  next.step(15);
  expect(next.server.tick).toBe(15);
  expect(next.server.entities(Hero)[0]!.cooldown.remaining).toBeCloseTo(1, 9);
  expect(warnings).toEqual([expect.stringContaining("running out of ticks")]);
});

test("a world with room keeps its ids and its tick", () => {
  const game = startGame();
  serverToolsOf(game.server).lifecycle.lastId = 10 ** 9;
  const { id } = game.server.spawn(Hero);
  const { server } = startGame();
  loadWorld(server, { ...saveWorld(restart(game).server), tick: 10 ** 9 });
  expect([server.entities(Hero)[0]!.id, server.tick]).toEqual([id, 10 ** 9]);
});
