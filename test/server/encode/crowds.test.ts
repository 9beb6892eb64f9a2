import { expect, test } from "vitest";
import { BitReader } from "../../../runtime/wire/bits/bit-reader.js";
import { readBases } from "../../../runtime/wire/messages/delta.js";
import { DELTA } from "../../../runtime/wire/messages/message-type.js";
import { SECOND } from "../../game.js";
import { addArena, announceEveryTick, boardOf, startGame } from "../../scenes/hostile.js";

test.each([
  { players: 31, sendEvery: 1, parities: [0, 1] },
  { players: 32, sendEvery: 1, parities: [0] },
  { players: 32, sendEvery: 2, parities: [0] },
])("the bases of $players players on datagrams are states of parity $parities", ({ players, sendEvery, parities }) => {
  const game = startGame({ sendEvery });
  addArena(game, 10);
  const seats = Array.from({ length: players }, (_, i) => game.join({ kind: "datagram", latencyMs: 20 + 3 * i }));
  game.step(SECOND);
  const seen = new Set<number>();
  for (const { link } of seats) {
    link.on("toClient", (bytes) => {
      const input = BitReader.fromBytes(bytes);
      if (input.readBits(4) === DELTA) seen.add((readBases(input, game.server.tick, sendEvery).base / sendEvery) % 2);
    });
  }
  game.step(SECOND);
  expect([...seen].sort()).toEqual(parities);
});

test("a crowd under loss gets every RPC once, no further baseline, and the server's state", () => {
  const game = startGame();
  addArena(game, 40);
  const seats = Array.from({ length: 36 }, (_, i) =>
    game.join({ kind: "datagram", latencyMs: 10 + 4 * i, jitterMs: 30, loss: 0.2, duplicates: 0.1 }),
  );
  for (const { player } of seats.slice(0, 12)) player.setInterest({ around: { x: 500, y: 500 }, radius: 300 });
  const { sent, stop } = announceEveryTick(game);
  game.step(10 * SECOND);
  stop();
  game.settle();
  for (const { client, seen } of seats) {
    expect(boardOf(client).heard).toEqual(sent);
    expect(seen).toMatchObject({ baselines: 0, statuses: [] });
    expect(game.differences(client)).toEqual([]);
  }
});

test("a lossy crowd with few states a second needs no further baseline", () => {
  const game = startGame({ sendEvery: 20 });
  addArena(game, 10);
  const seats = Array.from({ length: 32 }, () => game.join({ kind: "datagram", latencyMs: 50, loss: 0.1 }));
  game.step(60 * SECOND);
  expect(seats.map(({ seen }) => seen.baselines)).toEqual(seats.map(() => 0));
});

test("settling leaves a link's conditions to the test", () => {
  const game = startGame();
  addArena(game, 10);
  const { link } = game.join({ kind: "datagram", latencyMs: 100, loss: 0.1 });
  const losses = new Set<number>();
  link.on("toClient", () => losses.add(link.conditions.loss));
  game.settle();
  expect([...losses]).toEqual([0.1]);
});
