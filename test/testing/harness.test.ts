import { describe, expect, test } from "vitest";
import { Actor, Clock, Crate, Parcel, Rock, Spy } from "../fixtures/model/schema/index.js";
import { fail } from "../game.js";
import { LOSSY, startGame, startWithClient } from "../scenes/model.js";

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

  test("reads a predicted entity, and allows for what prediction has reached", () => {
    const { game, client, player, spawnOwned, copy } = startWithClient({}, { latencyMs: 100 });
    const [clock, rock] = [spawnOwned(Clock, player), spawnOwned(Rock, player)];
    game.settle();
    expect(copy(clock).ticks).toBeGreaterThan(clock.ticks);
    expect(game.differences(client)).toEqual([]);
    copy(rock).weight = 9;
    expect(game.differences(client)).toEqual(["Rock 2: weight should be 0, but is 9"]);
  });

  test("names what a codec has clamped, cut or dropped", () => {
    class Bomb extends Parcel {
      fuse = 3;
    }
    const { game, server, client } = startWithClient();
    server.on("warning", () => {});
    const crate = server.spawn(Crate, (each) => Object.assign(each, { tilt: 50, parcel: new Bomb() }));
    crate.parcels.push(Object.assign(new Parcel(), { kind: 300 }), new Bomb());
    server.spawn(Spy, (each) => (each.secret = -1));
    game.settle();
    expect(game.differences(client)).toEqual([
      "Crate 1: tilt is 50 on the server, but must be from -10 to 10, and is sent as 10",
      "Crate 1: parcel is a Bomb on the server, but is sent as a Parcel",
      "Crate 1: parcels[].kind is 300 on the server, but must be from 0 to 255, and is sent as 255",
      "Crate 1: parcels[] is a Bomb on the server, but is sent as a Parcel",
    ]);
  });

  test("names a reference to another world's entity, and one to an object that has left", () => {
    const { game, server, client, player, spawnActor, copy } = startWithClient();
    server.on("warning", () => {});
    const [ann, bob] = [spawnActor("ann"), spawnActor("bob")];
    ann.friend = bob;
    game.settle();
    const oldBob = copy(bob);
    for (const visible of [false, true]) {
      server.setVisible(player, bob, visible);
      game.settle();
    }
    copy(ann).friend = oldBob;
    bob.friend = startGame().server.spawn(Actor);
    expect(game.differences(client)).toContain("Actor 1: friend refers to an object that has left the client");
    expect(game.differences(client)).toContain(
      "Actor 2: friend refers to an entity that is not of this server's world",
    );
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
