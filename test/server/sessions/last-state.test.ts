import { play, record } from "netgen/recording";
import { persist } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { createClient, protocol } from "../../fixtures/writes/generated/index.js";
import { Chest, Pad, Ship, Stack, Target } from "../../fixtures/writes/schema/index.js";
import { SECOND } from "../../game.js";
import { start } from "../../scenes/writes.js";

type Scene = ReturnType<typeof start>;

/** Writes in every way that there is. */
function writeLastWords({ server, chest, pad }: Scene) {
  chest.score = 7;
  chest.secret = 1;
  chest.scored(7);
  chest.list.push(new Stack());
  chest.list.at(0)!.count = 5;
  chest.friend = server.spawn(Chest, (born) => born.map.set("a", new Stack()));
  chest.friend.parent = chest;
  pad.verdict = "Ada wins.";
}

const LAST_WORDS = { calls: [[7, 7]], secret: 0, list: [5], born: [1], children: 1, verdict: "Ada wins.", ships: 1 };

/** What the client holds when it first reports that it is not connected. */
function atDisconnect({ client, seen }: Scene) {
  const found = {};
  const stop = client.on("status", () => {
    stop();
    Object.assign(found, {
      calls: [...seen.calls],
      secret: seen.secret,
      list: seen.list.map(({ count }) => count),
      born: [...(seen.friend?.map.values() ?? [])].map(({ count }) => count),
      children: seen.children.length,
      verdict: client.controller(Pad)?.verdict,
      ships: client.entities(Ship).length,
    });
  });
  return found;
}

const MOMENTS: Record<string, (scene: Scene, action: () => void) => void> = {
  "between ticks": (_, action) => action(),
  "in an update": ({ server }, action) => {
    const { tick } = server;
    server.addLocal({ lateUpdate: () => server.tick === tick + 1 && action() });
  },
  "in a request": ({ client, pad }, action) => {
    pad.onAct = action;
    client.controller(Pad)!.act();
  },
  "in a tick listener": ({ server }, action) => {
    const stop = server.on("tick", () => (stop(), action()));
  },
};

describe.each([
  ["close()", ({ server }: Scene) => server.close()],
  ["kick()", ({ player }: Scene) => player.kick()],
])("%s", (_, end) => {
  test.each(Object.keys(MOMENTS).flatMap((moment) => [1, 4].map((sendEvery) => [moment, sendEvery] as const)))(
    "%s delivers what was written before it, with sendEvery %i",
    (moment, sendEvery) => {
      const scene = start({ latencyMs: 40 }, { sendEvery });
      const found = atDisconnect(scene);
      MOMENTS[moment]!(scene, () => {
        writeLastWords(scene);
        end(scene);
        expect(scene.server.players).toEqual([]);
        scene.chest.score = 8;
        scene.chest.scored(8);
      });
      scene.game.step(SECOND);
      expect(found).toEqual(LAST_WORDS);
    },
  );

  test("delivers what lost datagrams held, what a budget held back, and what was written to a sleeper", () => {
    const scene = start({ kind: "datagram", latencyMs: 40 });
    const { game, server, client, player, connection } = scene;
    const crowd = Array.from({ length: 50 }, () => server.spawn(Chest));
    game.settle();
    player.setBudget({ bytes: 20 });
    for (const chest of crowd) chest.score = 1;
    crowd[0]!.sleep();
    game.step(2);
    connection.link.configure({ loss: 0.9 });
    writeLastWords(scene);
    game.step(2);
    crowd[0]!.score = 2;
    const found = atDisconnect(scene);
    end(scene);
    connection.link.configure({ loss: 0 });
    game.step(10 * SECOND);
    expect(found).toEqual(LAST_WORDS);
    expect(crowd.map(({ id }) => (client.entity(id) as Chest).score)).toEqual(crowd.map(({ score }) => score));
  });

  test.each([{}, { maxBacklogBytes: 10 }])("delivers to a client that waits for a resync, with limits %o", (limits) => {
    const scene = start({}, { limits: { ...limits, maxLagMs: 500 } });
    scene.connection.link.configure({ loss: 1 });
    for (let i = 0; i < SECOND; i++) {
      scene.chest.shelves.push([i]);
      scene.game.step();
    }
    const found = atDisconnect(scene);
    writeLastWords(scene);
    end(scene);
    scene.connection.link.configure({ loss: 0 });
    scene.game.step(SECOND);
    expect(found).toEqual(LAST_WORDS);
    expect(scene.seen.shelves.length).toBe(SECOND);
  });

  test("sends nothing of what was hidden just before it", () => {
    const scene = start();
    const { game, server, player, client, chest } = scene;
    server.setVisible(player, chest, false);
    chest.score = 7;
    server.setVisible(player, server.spawn(Chest), false);
    end(scene);
    game.step(5);
    expect([client.entities(Chest), scene.seen.score]).toEqual([[], 0]);
  });
});

test("a close for a restart delivers too, before the client starts to reconnect", async () => {
  const game = createTestGame(protocol);
  const { server } = game;
  const kept = new Map<string, string>();
  const store = { get: async (key) => kept.get(key) ?? null, set: async (key, text) => void kept.set(key, text) };
  await persist(server, { store });
  const chest = server.spawn(Chest);
  const { client } = game.connect({ latencyMs: 40 });
  const found: unknown[] = [];
  client.on("status", (status) => found.push(status, [...client.entities(Chest)[0]!.calls]));
  chest.scored((chest.score = 7));
  server.close();
  game.step(5);
  expect(found).toEqual(["reconnecting", [[7, 7]]]);
});

test("a kick changes nothing in what the other players get", () => {
  const scene = start({}, { sendEvery: 2 });
  const { client } = scene.game.connect();
  writeLastWords(scene);
  scene.player.kick();
  scene.chest.score = 0;
  scene.game.settle();
  expect(scene.game.differences(client)).toEqual([]);
  expect(client.entities(Chest)[0]!.calls).toEqual([[7, 0]]);
});

test("a player who is kicked while they join gets none of the world", () => {
  const { game, server } = start();
  server.on("join", (player) => player.kick("Banned."));
  let spawns = 0;
  const locals = (client) => (client.onSpawn(Chest, () => spawns++), []);
  expect(() => game.connect({ locals })).toThrow("Banned.");
  expect(spawns).toBe(0);
});

describe.each(["kick", "close"])("a %s", (how) => {
  const end = ({ server, player }: Scene, reason?: string) =>
    how === "kick" ? player.kick(reason) : server.close(reason);

  test("inside a rewind shows the present to the player and to the leave listeners", () => {
    const scene = start({ latencyMs: 100 });
    const { game, server, client, player } = scene;
    const target = server.spawn(Target);
    game.step(SECOND);
    let atLeave = 0;
    server.on("leave", () => (atLeave = target.age));
    const present = target.age;
    server.withLagCompensation(player, () => {
      expect(target.age).toBeLessThan(present);
      end(scene);
    });
    game.step(SECOND);
    expect([client.status, client.entities(Target)[0]!.age, atLeave]).toEqual(["closed", present, present]);
  });

  test("gives its reason whole", () => {
    const scene = start();
    const reason = "Scores: ☃ ".repeat(2000);
    end(scene, reason);
    scene.game.step(SECOND);
    expect(scene.client.disconnectReason?.message).toBe(reason);
  });
});

test.each(["close", "kick", "stop"] as const)("a recording ends with what was written before %s()", (end) => {
  const { game, server, chest, player } = start();
  const parts: Uint8Array[] = [];
  const sink = { write: (bytes: Uint8Array) => void parts.push(bytes.slice()) };
  const recording = record(server, sink, end === "kick" ? { player } : {});
  game.step(5);
  chest.scored((chest.score = 3));
  chest.list.push(new Stack());
  ({ close: () => server.close(), kick: () => player.kick(), stop: () => recording.stop() })[end]();
  expect([recording.isActive, recording.error]).toEqual([false, null]);

  let nowMs = 0;
  const viewer = createClient({ clock: { now: () => nowMs } });
  play(viewer, Buffer.concat(parts));
  for (; nowMs < 1000; nowMs += 20) viewer.update();
  const { score, list, calls } = viewer.entities(Chest)[0]!;
  expect([score, list.length, calls]).toEqual([3, 1, [[3, 3]]]);
});

test("the last state gives a player's own entity the parent that was revealed just before", () => {
  const { game, server, chest, client, player, pad } = start();
  pad.pawn!.parent = chest;
  server.setVisible(player, chest, false);
  game.step(SECOND);
  const ship = client.entities(Ship)[0]!;
  expect(ship.parent).toBe(null);
  server.setVisible(player, chest, true);
  player.kick();
  game.step(SECOND);
  expect(ship.parent?.id).toBe(chest.id);
});
