import { describe, expect, test } from "vitest";
import { Clock, Crate, Rock, Spy } from "../fixtures/model/schema/index.js";
import { LOSSY, fail, startGame, startWithClient } from "./game.js";

describe("differences", () => {
  test("names what is missing, left over or wrong", () => {
    const { game, server, client, player } = startWithClient();
    const [crate, rock] = [server.spawn(Crate), server.spawn(Rock)];
    game.settle();
    expect(game.differences(client)).toEqual([]);
    crate.label = "new";
    crate.items.push(1);
    server.setOwner(crate, player);
    rock.destroy();
    server.spawn(Clock);
    expect(game.differences(client)).toEqual([
      "Crate 1: ownerId should be 1, but is 0",
      'Crate 1: label should be "new", but is ""',
      "Crate 1: items should be [1], but is []",
      "Clock 3 is missing from the client",
      "Rock 2 should not be on the client",
    ]);
  });

  test("finds a value that the player may not see", () => {
    const { game, server, client, copy } = startWithClient();
    const spy = server.spawn(Spy, (each) => (each.secret = 1));
    game.settle();
    copy(spy).secret = 1;
    expect(game.differences(client)).toEqual(["Spy 1: secret should be 7, but is 1"]);
  });

  test("allows for rounding, and keeps the first of keys or members that round to one value", () => {
    const { game, server, client, copy } = startWithClient();
    const crate = server.spawn(Crate, (each) => (each.tilt = 0.123));
    for (const [index, size] of [1.1, 2, 0.9].entries()) {
      crate.sizes.add(size);
      crate.stock.set(size, index);
    }
    game.step(10);
    expect([...copy(crate).sizes]).toEqual([1, 2]);
    expect(game.differences(client)).toEqual([]);
  });

  test("is not empty for a player who has left", () => {
    const { game, client, player } = startWithClient();
    player.kick();
    expect(game.differences(client)).toEqual(["Player 1 is not in the game."]);
  });
});

test("settle catches up with a world that keeps changing, over a bad link", () => {
  const { game, server, client } = startWithClient({ sendEvery: 2 }, LOSSY);
  server.spawn(Clock);
  game.step(30);
  expect(game.differences(client)).not.toEqual([]);
  game.settle();
  expect(game.differences(client)).toEqual([]);
});

test("a seed decides the whole run", () => {
  const run = (seed: number) => {
    const { game, server, client, link } = startWithClient({ seed }, LOSSY);
    server.spawn(Clock);
    return Array.from({ length: 60 }, () => (game.step(), [client.serverTick, link.bytesToClient, server.random()]));
  };
  expect(run(5)).toEqual(run(5));
  expect(run(5)).not.toEqual(run(6));
});

test("latency is one way, and the byte count is that of the packets", () => {
  const { game, client, link } = startWithClient({}, { latencyMs: 100 });
  let bytes = link.bytesToClient;
  link.on("toClient", (packet) => (bytes += packet.length));
  game.step(90);
  expect(Math.abs(client.stats.roundTripMs - 200)).toBeLessThan(20);
  expect(link.bytesToClient).toBe(bytes);
});

test("on a stream, a loss delays what follows it and drops nothing", () => {
  const { game, client, link } = startWithClient();
  link.configure({ loss: 1 });
  const received = client.stats.bytesReceived;
  game.step(10);
  expect(client.stats.bytesReceived).toBe(received);
  link.configure({ loss: 0 });
  game.step();
  expect(client.stats.bytesReceived).toBe(link.bytesToClient);
});

test("step throws an error of game code that nobody listens for", () => {
  const { game, journal, spawnActor } = startGame();
  spawnActor("actor");
  journal.when("actor update", fail);
  expect(() => game.step(5)).toThrow("update() of Actor 1 threw at tick 1: boom");
});

test("a misspelt or impossible condition is an error", () => {
  const { link } = startWithClient();
  expect(() => link.configure({ latency: 5 } as object)).toThrow('no "latency"');
  expect(() => link.configure({ loss: 5 })).toThrow("loss cannot be 5");
});

test("connect says what to do when admit is async", () => {
  expect(() => startGame({ admit: async () => true }).game.connect()).toThrow("connectAsync()");
});
