import type { Link, LinkReceiver } from "netgen";
import { describe, expect, test } from "vitest";
import { createClient, createServer } from "../fixtures/model/generated/index.js";
import { Actor, Clock, Driver, Journal, Rock } from "../fixtures/model/schema/index.js";
import { errorsOf, fail } from "../game.js";
import { journalOf } from "../scenes/model.js";

const STEP_MS = 10;

/** A server and a client with a clock each, on a stream. With no latency, each send is delivered inside the call. */
function pair(latencyMs: number, classes: (new () => Rock)[] = [], startMs = 0) {
  const time = { now: startMs, clientOffset: 0, serverRuns: true };
  const locals = () => [new Journal()];
  const server = createServer({ locals, clock: { now: () => time.now } });
  const client = createClient({ locals, classes, clock: { now: () => time.now + time.clientOffset } });
  const inFlight: { at: number; toServer: boolean; deliver(): void }[] = [];
  const links: Link[] = [];
  server.on("join", (player) => server.spawnController(Driver, player));
  const connector = () => {
    const receivers: LinkReceiver[] = [];
    const [serverEnd, clientEnd] = [0, 1].map((side): Link => ({
      datagramBytes: 0,
      bufferedBytes: 0,
      listen: (receiver) => void (receivers[side] = receiver),
      send(bytes) {
        const deliver = () => receivers[1 - side]!.receive(bytes);
        if (latencyMs === 0) deliver();
        else inFlight.push({ at: time.now + latencyMs, toServer: side === 1, deliver });
      },
      close() {},
    }));
    server.accept(serverEnd!);
    links.push(clientEnd!);
    return clientEnd!;
  };
  /** Returns the time that passed until `isDone`. */
  function run(ms: number, isDone = () => false) {
    const start = time.now;
    while (time.now < start + ms && !isDone()) {
      time.now += STEP_MS;
      for (const packet of inFlight.splice(0)) {
        if (packet.at <= time.now && (time.serverRuns || !packet.toServer)) packet.deliver();
        else inFlight.push(packet);
      }
      if (time.serverRuns) server.update();
      client.update();
    }
    return time.now - start;
  }
  const errors = errorsOf(client);
  void client.connect(connector);
  run(3000);
  const keyDelay = (push: number) => {
    client.controller(Driver)!.pendingInput.push = push;
    return run(20_000, () => server.entities(Driver).at(-1)!.currentInput.push === push);
  };
  return { time, server, client, links, connector, errors, run, keyDelay };
}

describe("keys work within 300 ms plus the round trip", () => {
  const phases = [0, 70, 140];
  const pauses = [500, 1000, 5000, 10_000].flatMap((ms) => phases.map((phase) => [ms, phase] as const));
  test.each(pauses)("after the server pauses for %i ms, %i ms into the game", (pauseMs, phase) => {
    const { time, client, run, keyDelay } = pair(30);
    run(phase);
    time.serverRuns = false;
    run(pauseMs);
    time.serverRuns = true;
    for (const push of [1, 2, 3, 4]) expect(keyDelay(push)).toBeLessThanOrEqual(360);
    run(1500);
    expect(client.stats.bufferMs).toBeGreaterThan(20);
  });

  test.each([5000, 3_600_000, -10_000])("after the client's clock jumps by %i ms", (jumpMs) => {
    const { time, keyDelay } = pair(30);
    time.clientOffset = jumpMs;
    for (const push of [1, 2, 3, 4]) expect(keyDelay(push)).toBeLessThanOrEqual(360);
  });
});

describe("in a silence, serverTime comes right with no key pressed", () => {
  test.each([
    ["the server pauses for 2 s", 2000, 0],
    ["the server pauses for 10 s", 10_000, 0],
    ["the client's clock jumps by 80 ms", 0, 80],
    ["the client's clock jumps by an hour", 0, 3_600_000],
  ])("after %s", (_, pauseMs, jumpMs) => {
    const { time, server, client, run, keyDelay } = pair(30);
    run(3000);
    time.serverRuns = false;
    run(pauseMs);
    Object.assign(time, { serverRuns: true, clientOffset: jumpMs });
    run(6000);
    expect(client.stats.isQuiet).toBe(true);
    expect(Math.abs(client.serverTime - server.tick - 0.5)).toBeLessThan(1);
    expect(keyDelay(1)).toBeLessThan(150);
  });
});

test.each(["send", "flush", "bufferedBytes", "datagramBytes"])("a link whose %s throws is replaced", (member) => {
  const { client, links, run, keyDelay } = pair(30);
  Object.defineProperty(links[0], member, { get: fail });
  client.controller(Driver)!.pendingInput.push = 2;
  run(2000);
  expect([client.status, links.length]).toEqual(["connected", 2]);
  expect(keyDelay(1)).toBeLessThan(200);
});

test("a link whose close throws is reported, and the client closes", () => {
  const { client, links, errors } = pair(30);
  links[0]!.close = fail;
  client.close();
  expect(client.status).toBe("closed");
  expect(errors.map(({ message }) => message)).toEqual([expect.stringContaining("close()")]);
});

test("a callback can close the client and connect it again, over a link that answers at once", () => {
  const { server, client, connector, errors, run } = pair(0);
  journalOf(client).when("ann constructed", () => {
    client.close();
    void client.connect(connector);
  });
  const present = new Set<Actor>();
  client.onSpawn(Actor, (actor) => present.add(actor));
  client.onDespawn(Actor, (actor) => present.delete(actor));
  for (const name of ["ann", "bob"]) server.spawn(Actor, (actor) => (actor.name = name));
  run(1000);
  expect([client.status, client.playerId, errors]).toEqual(["connected", 2, []]);
  expect([...present].map((actor) => client.entities(Actor).indexOf(actor))).toEqual([0, 1]);
});

test("a status listener that closes a connecting client leaves no link open", async () => {
  const { client, links, connector } = pair(30);
  client.close();
  client.on("status", (status) => status === "connecting" && client.close());
  await expect(client.connect(connector)).rejects.toThrow("The client left");
  expect([client.status, links.length]).toEqual(["closed", 1]);
});

test("prediction can be switched off from inside a predicted tick", () => {
  const { client, errors, run, keyDelay } = pair(30);
  journalOf(client).when("driver decides 0", () => (client.predicts = false));
  run(500);
  expect([client.predicts, client.status, errors]).toEqual([false, "connected", []]);
  expect(keyDelay(1)).toBeLessThan(200);
});

test.each(["constructor", "setter"])("an entity whose %s throws costs no other entity", (place) => {
  class BadRock extends Rock {
    constructor() {
      super();
      if (place === "constructor") fail();
      Object.defineProperty(this, "weight", { get: () => 0, set: fail });
    }
  }
  const { server, client, errors, run } = pair(30, [BadRock]);
  const rock = server.spawn(Rock, (each) => (each.weight = 1));
  server.spawn(Clock);
  run(500);
  rock.destroy();
  run(500);
  expect(errors).toHaveLength(1);
  expect(client.status).toBe("connected");
  expect(client.entities(Clock)[0]!.ticks).toBeGreaterThan(20);
});

test.each([-2e9, 1.7e12])("a clock that starts at %d gives a player's true figures", (startMs) => {
  const { server, run } = pair(50, [], startMs);
  run(5000);
  const { statesPerSecond, roundTripMs } = server.players[0]!.stats;
  expect(statesPerSecond).toBeCloseTo(30, 0);
  expect(roundTripMs).toBeGreaterThanOrEqual(100);
  expect(roundTripMs).toBeLessThan(200);
});
