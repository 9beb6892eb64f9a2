import { expect, test } from "vitest";
import { SECOND } from "../../game.js";
import { addArena, startGame } from "../../scenes/hostile.js";

test.each(["stream", "datagram"] as const)("player.stats describes a clean %s link", (kind) => {
  const game = startGame({ sendEvery: 2 });
  const { player, link } = game.join({ kind, latencyMs: 60 });
  game.step(5 * SECOND);
  expect(player.stats).toMatchObject({ transport: kind, loss: 0, bytesSent: link.bytesToClient });
  expect(player.stats.statesPerSecond).toBeCloseTo(15);
  expect(player.stats.roundTripMs).toBeGreaterThanOrEqual(120);
  expect(player.stats.roundTripMs).toBeLessThan(120 + 1000 / SECOND);
});

test("player.stats.loss follows the share of states that the link loses", () => {
  const game = startGame();
  addArena(game, 5);
  const { player } = game.join({ kind: "datagram", latencyMs: 40, loss: 0.2 });
  game.step(30 * SECOND);
  expect(player.stats.loss).toBeGreaterThan(0.12);
  expect(player.stats.loss).toBeLessThan(0.28);
});

test("client.stats.reliableShare follows the states that leave the datagrams, and come back", () => {
  const game = startGame();
  addArena(game, 5);
  const { client, link } = game.join({ kind: "datagram", latencyMs: 40 });
  game.step(10 * SECOND);
  expect(client.stats.reliableShare).toBeLessThan(0.01);

  link.configure({ latencyMs: 700 });
  game.step(30 * SECOND);
  expect(client.stats.transport).toBe("datagram");
  expect(client.stats.reliableShare).toBeGreaterThan(0.8);

  link.configure({ latencyMs: 40 });
  game.step(30 * SECOND);
  expect(client.stats.reliableShare).toBeLessThan(0.05);
});

test("client.stats.reliableShare is 1 on a stream", () => {
  const game = startGame();
  const { client } = game.join({ kind: "stream" });
  expect(client.stats.reliableShare).toBe(1);
});

test("a player's bytes add up over their links, and they get no states between them", () => {
  const game = startGame();
  const { player, link } = game.join();
  game.step(2 * SECOND);
  link.cut();
  expect(player.stats.statesPerSecond).toBe(0);
  game.step(3 * SECOND);
  expect(player.stats).toMatchObject({ bytesSent: link.bytesToClient, bytesReceived: link.bytesToServer, loss: 0 });
  expect(player.stats.statesPerSecond).toBeCloseTo(30);
});
