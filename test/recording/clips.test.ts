import type { Client, World } from "netgen";
import { type Clip, type ClipOptions, type ClipRecorder, RecordingError, play, record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import * as collections from "../fixtures/collections/generated/index.js";
import { Arena } from "../fixtures/collections/schema/arena.js";
import { Chest, Stack } from "../fixtures/collections/schema/chest.js";
import { Gatherer, GathererController, Shelf } from "../fixtures/collections/schema/shelf.js";
import * as plain from "../fixtures/plain/generated/index.js";
import { Hero, Pet } from "../fixtures/plain/schema/hero.js";
import { createClient } from "../fixtures/recording/generated/index.js";
import { Runner } from "../fixtures/recording/schema/index.js";
import * as shared from "../fixtures/shared/generated/index.js";
import { Ball, Rules } from "../fixtures/shared/schema/index.js";
import { TICK_RATE, range, snapshot, startGame } from "./rig.js";

const LOSSY = { kind: "datagram", latencyMs: 60, jitterMs: 30, loss: 0.25, duplicates: 0.1 } as const;

/** Plays a clip in a new client, half a tick a frame. */
function watch<C extends Client>(create: (options: { clock: { now(): number } }) => C, clip: Clip) {
  let nowMs = 0;
  const client = create({ clock: { now: () => nowMs } });
  const errors: unknown[] = [];
  client.on("error", (error) => errors.push(error));
  const replay = play(client, clip);

  function frame() {
    nowMs += 500 / TICK_RATE;
    client.update();
    expect([errors, client.status]).toEqual([[], "connected"]);
  }

  /** What `look` sees at each state, by the state's tick. */
  function playToEnd<T>(look: (client: C) => T) {
    const seen = new Map([[client.serverTick, look(client)]]);
    while (replay.position < replay.duration) {
      frame();
      seen.set(client.serverTick, look(client));
    }
    return seen;
  }

  return { client, replay, frame, playToEnd };
}

function expectHistory<T>(seen: Map<number, T>, history: Map<number, T>, atLeast: number) {
  expect(seen.size).toBeGreaterThanOrEqual(atLeast);
  for (const [tick, world] of seen) expect(world, `tick ${tick}`).toEqual(history.get(tick));
}

/** Options for `game.connect` that start a recorder before the client connects. */
function recordFromStart(options: ClipOptions = { keepSeconds: 2 }) {
  let recorder: ClipRecorder;
  const warnings: string[] = [];
  function locals(world: World) {
    recorder = record(world as Client, options);
    (world as Client).on("warning", (message) => warnings.push(message));
    return [];
  }
  return { locals, warnings, clip: () => recorder.clip(), stop: () => recorder.stop() };
}

/** The motto travels in an entity's own RPC, which a clip does not have from before its start. */
function withoutMottos({ runners, sparks }: ReturnType<typeof snapshot>) {
  return { sparks, runners: runners.map((runner) => ({ ...runner, motto: "" })) };
}

function startRace(link: object = {}, sendEvery = 1) {
  const rig = startGame({ sendEvery });
  const { locals, ...recorder } = recordFromStart();
  const connection = rig.game.connect({ ...link, locals });
  function expectServersWorld(clip: Clip, atLeast: number) {
    const history = new Map([...rig.history].map(([tick, world]) => [tick, withoutMottos(world)]));
    const seen = watch(createClient, clip).playToEnd((client) => withoutMottos(snapshot(client)));
    expectHistory(seen, history, atLeast);
    return [...seen.keys()];
  }
  return { ...rig, ...recorder, ...connection, expectServersWorld };
}

function watchShouts(clip: Clip) {
  const shouts: number[] = [];
  const viewer = watch((options) => {
    const client = createClient(options);
    client.onRpc(Runner, "shout", (_runner, serial) => shouts.push(serial));
    return client;
  }, clip);
  return { ...viewer, shouts };
}

describe("a clip", () => {
  test.each([
    ["a stream", {}, 1, 41],
    ["datagrams with loss", LOSSY, 1, 15],
    ["datagrams with a state every third tick", LOSSY, 3, 5],
  ])("has what the server held, and each RPC once, on %s", (_name, link, sendEvery, states) => {
    const { run, clip, expectServersWorld, warnings } = startRace(link, sendEvery);
    for (let round = 0; round < 3; round++) {
      run(70);
      const made = clip();
      const ticks = expectServersWorld(made, states);
      expect(made.duration).toBeLessThanOrEqual(2);
      expect(made.duration).toBeGreaterThan(1.4);
      const { shouts, playToEnd } = watchShouts(made);
      playToEnd(() => {});
      expect(shouts).toEqual(range(ticks[0]! + 1, ticks.at(-1)!));
    }
    expect(warnings).toEqual([]);
  });

  test("stays the same while the game goes on, and the game is not disturbed", () => {
    const { game, client, run, clip, expectServersWorld } = startRace(LOSSY);
    run(70);
    const made = clip();
    const ticks = expectServersWorld(made, 15);
    run(100);
    expect(expectServersWorld(made, 15)).toEqual(ticks);
    game.settle();
    expect(game.differences(client)).toEqual([]);
  });

  test("can be made and played inside an RPC's listener", () => {
    const { client, server, run, clip, expectServersWorld } = startRace({ latencyMs: 50 });
    const goal = server.tick + 60;
    const clips: Clip[] = [];
    client.onRpc(Runner, "shout", (_runner, serial) => serial === goal && watch(createClient, (clips[0] = clip())));
    run(70);
    expect(expectServersWorld(clips[0]!, 41)).toContain(goal);
  });

  test("plays across a resync, before and after that leaves the kept seconds", () => {
    const { client, link, run, clip, expectServersWorld } = startRace({ latencyMs: 50 });
    let resyncAt = 0;
    client.on("resync", () => (resyncAt = client.serverTick));
    run(60);
    link.cut();
    run(25);
    const ticks = expectServersWorld(clip(), 15);
    expect(ticks.slice(1)).toContain(resyncAt);
    run(50);
    expect(expectServersWorld(clip(), 41)[0]).toBeGreaterThan(resyncAt);
  });

  test("seeks both ways without running the RPCs between", () => {
    const { run, clip, history } = startRace();
    run(70);
    const { client, replay, frame, shouts } = watchShouts(clip());
    const first = client.serverTick;
    replay.paused = true;
    for (const seconds of [1.5, 0.5, 2, 0]) {
      replay.seek(seconds);
      frame();
      expect(withoutMottos(snapshot(client))).toEqual(withoutMottos(history.get(first + seconds * TICK_RATE)!));
    }
    expect(shouts).toEqual([]);
  });

  test("blends views between states, but not across a teleport", () => {
    const { run, clip, bot } = startRace();
    run(70);
    const { client, frame } = watch(createClient, clip());
    const runner = client.entities(Runner).find(({ id }) => id === bot.id)!;
    for (let i = 0; i < 39; i++) {
      frame();
      const tick = client.serverTick;
      expect(client.view(runner).x).toBeCloseTo(((tick + 1) % 13 === 0 ? tick : tick + 0.5) / 2, 2);
      frame();
    }
  });

  test("has the player's own entities and secrets", () => {
    const { run, clip, runnerOf, player } = startRace();
    runnerOf(player).ammo = 9;
    run(70);
    const mine = watch(createClient, clip()).client.entities(Runner);
    expect(mine.filter(({ isMine }) => isMine).map(({ ammo }) => ammo)).toEqual([9]);
  });

  test("under a budget has only values that the server held, and views that keep moving", () => {
    const { game, server, player, client, clip } = startRace();
    const crowd = range(1, 30).map(() => server.spawn(Runner));
    game.step(5);
    player.setBudget({ bytes: 100 });
    for (let i = 0; i < 100; i++) {
      for (const runner of crowd) Object.assign(runner, { x: server.tick + 1, energy: Math.sin(runner.id + i) });
      game.step();
    }
    expect(client.status).toBe("connected");
    const viewer = watch(createClient, clip());
    const runner = viewer.client.entities(Runner).at(-1)!;
    const drawn: number[] = [];
    const seen = viewer.playToEnd(() => (drawn.push(viewer.client.view(runner).x), Math.round(runner.x)));
    const values = new Set(seen.values());
    expect(values.size).toBeGreaterThan(3);
    expect(values.size).toBeLessThan(20);
    for (const [tick, x] of [...seen].slice(1)) expect([tick, seen.get(tick - 1)]).toContain(x);
    const later = drawn.slice(drawn.length / 2);
    expect(later.filter((x, i) => i > 0 && x <= later[i - 1]!)).toEqual([]);
  });

  test("has the server's values of an entity that the client predicts", () => {
    const locals = (world: World) => [new Rules(world, {})];
    const game = createTestGame(shared.protocol, { tickRate: TICK_RATE, locals });
    const ball = game.server.spawn(Ball);
    const { client } = game.connect(LOSSY);
    const recorder = record(client, { keepSeconds: 2 });
    const look = ({ x, marks }: Ball) => [x.toFixed(1), ...marks];
    const history = new Map<number, unknown>();
    for (let i = 0; i < 80; i++) {
      if (i % 7 === 0) ball.marks.push((ball.speed = 2 * (i % 5)));
      game.step();
      history.set(game.server.tick, look(ball));
    }
    expect(client.isPredicted(client.entities(Ball)[0]!)).toBe(true);
    const viewer = watch((options) => shared.createClient({ ...options, locals }), recorder.clip());
    const seen = viewer.playToEnd((world) => look(world.entities(Ball)[0]!));
    expectHistory<unknown>(seen, history, 15);
  });

  test("has plain data", () => {
    const game = createTestGame(plain.protocol, { tickRate: TICK_RATE });
    const hero = game.server.spawn(Hero);
    const recorder = record(game.connect(LOSSY).client, { keepSeconds: 1 });
    const look = ({ bag, counts, party }: Hero) => structuredClone([bag, counts, party.map(({ id }) => id)]);
    const history = new Map<number, unknown>();
    for (let i = 0; i < 45; i++) {
      if (i % 2 === 0) hero.bag.push({ kind: "potion", heal: i });
      if (i % 9 === 0) hero.party.push(game.server.spawn(Pet));
      hero.counts[`key ${i % 4}`] = i;
      game.step();
      history.set(game.server.tick, look(hero));
    }
    const seen = watch(plain.createClient, recorder.clip()).playToEnd((world) => look(world.entities(Hero)[0]!));
    expectHistory<unknown>(seen, history, 8);
  });
});

describe("syncables in a clip", () => {
  const startStore = () => createTestGame(collections.protocol, { tickRate: TICK_RATE, groups: { map: true } });

  test.each(["before", "after"])("collections are right with a recorder from %s connect", (when) => {
    const game = startStore();
    const { server } = game;
    const [shelf, chest] = [server.spawn(Shelf), server.spawn(Chest)];
    const look = (world: Pick<World, "entities">) => ({
      shelves: world.entities(Shelf).map(({ list, map, set }) => [[...list], [...map], [...set]]),
      chests: world.entities(Chest).map(({ stacks, linked, parent }) => ({
        ...{ stacks: [...stacks].map(({ kind }) => kind), linked: [...linked].map(({ id }) => id) },
        parent: parent?.id,
      })),
    });
    const history = new Map<number, unknown>();
    function run(ticks: number) {
      for (let i = 0; i < ticks; i++) {
        const { tick } = server;
        shelf.list.splice(tick % 3, tick % 2, tick);
        shelf.map.set(tick % 11, tick);
        shelf.map.delete((tick * 7) % 11);
        shelf.set.add(tick);
        shelf.set.delete(tick - 5);
        if (tick % 6 === 0) chest.stacks.push(Object.assign(new Stack(), { kind: tick }));
        if (tick % 10 === 0) chest.linked.add(server.spawn(Chest));
        if (tick % 10 === 5) server.entities(Chest).at(-1)!.parent = shelf;
        game.step();
        history.set(server.tick, look(server));
      }
    }
    const early = recordFromStart();
    const { client } = game.connect({ ...LOSSY, locals: early.locals });
    run(30);
    const recorder = when === "before" ? early : record(client, { keepSeconds: 2 });
    for (const ticks of [20, 70]) {
      run(ticks);
      expectHistory<unknown>(watch(collections.createClient, recorder.clip()).playToEnd(look), history, 8);
    }
  });

  test("a collection keeps a reference to an entity that is hidden where the clip starts", () => {
    const game = startStore();
    const [shelf, neighbour] = [game.server.spawn(Shelf), game.server.spawn(Shelf)];
    const { client, player } = game.connect();
    shelf.neighbours.push(neighbour);
    game.server.setVisible(player, neighbour, false);
    game.step(10);
    const recorder = record(client, { keepSeconds: 1 });
    game.step(40);
    game.server.setVisible(player, neighbour, true);
    game.step(5);
    const { playToEnd } = watch(collections.createClient, recorder.clip());
    const seen = playToEnd((world) => world.entities(Shelf)[0]!.neighbours.at(0)?.id);
    expect([...new Set(seen.values())]).toEqual([undefined, neighbour.id]);
  });

  test("predicted edits stay in the game and out of the clip", () => {
    const game = startStore();
    const { server } = game;
    server.on("join", (player) => server.spawnController(GathererController, player, server.spawn(Gatherer)));
    const { client } = game.connect({ latencyMs: 150 });
    const berriesOf = (world: Pick<World, "entities">) => [...world.entities(Gatherer)[0]!.berries];
    const history = new Map<number, number[]>();
    client.controller(GathererController)!.pendingInput.gather = true;
    for (let i = 0; i < 40; i++) {
      game.step();
      history.set(server.tick, berriesOf(server));
    }
    const predicted = berriesOf(client);
    expect(predicted.length).toBeGreaterThan(history.get(client.serverTick)!.length);
    const recorder = record(client);
    expect(berriesOf(client)).toEqual(predicted);
    expectHistory(watch(collections.createClient, recorder.clip()).playToEnd(berriesOf), history, 1);
  });

  function paintArena(options: ClipOptions) {
    const game = startStore();
    const arena = game.server.spawn(Arena);
    const { locals, clip, warnings } = recordFromStart({ keepSeconds: 1, ...options });
    const { client, link } = game.connect({ locals });
    function paint(row: number) {
      for (let x = 0; x < 10; x++) arena.grid.paint(x, row, 7);
      game.step(60);
    }
    const firstTiles = (made = clip()) => {
      const { grid } = watch(collections.createClient, made).client.entities(Arena)[0]!;
      return [0, 1, 2].map((row) => grid.get(9, row));
    };
    return { game, client, link, warnings, paint, firstTiles };
  }

  test("a custom syncable is built from its RPCs up to a limit, and again after a resync", () => {
    const { game, link, warnings, paint, firstTiles } = paintArena({ maxSyncableBytes: 6000 });
    paint(0);
    expect([firstTiles(), warnings]).toEqual([[7, 0, 0], []]);
    paint(1);
    paint(2);
    expect(firstTiles()).toEqual([0, 0, 0]);
    expect(warnings).toEqual([expect.stringContaining("Arena.grid take more than maxSyncableBytes (6000)")]);
    link.cut();
    game.step(60);
    expect(firstTiles()).toEqual([7, 7, 7]);
  });

  test("a recorder that has missed a custom syncable's RPCs says so", () => {
    const { client, warnings, paint } = paintArena({});
    paint(0);
    record(client);
    expect(warnings[0]).toContain("Arena.grid have built so far. Call record() before connect().");
  });
});

describe("a recorder", () => {
  test("keeps the seconds before stop()", () => {
    const { server, run, clip, stop, expectServersWorld } = startRace();
    run(70);
    stop();
    const stoppedAt = server.tick;
    run(70);
    expect(expectServersWorld(clip(), 41).at(-1)).toBe(stoppedAt);
  });

  test("refuses what it cannot do", () => {
    const idle = createClient();
    expect(() => record(idle).clip()).toThrow(RecordingError);
    for (const keepSeconds of [0, -1, NaN, Infinity]) {
      expect(() => record(idle, { keepSeconds })).toThrow("options.keepSeconds must be");
    }
    const { client, clip } = startRace();
    expect(() => play(client, clip())).toThrow("connected already");
    expect(() => play(plain.createClient(), clip())).toThrow("another schema");
    expect(() => record(watch(createClient, clip()).client)).toThrow("plays a recording");
  });
});

test("a clip has the player's own numbers unrounded, as their client has", () => {
  const { game, runnerOf } = startGame();
  const { locals, clip } = recordFromStart();
  const { player } = game.connect({ locals });
  runnerOf(player).x = 1 / 3;
  game.step(5);

  const seen = watch(createClient, clip()).playToEnd(
    (client) => client.entities(Runner).find(({ isMine }) => isMine)?.x,
  );
  expect([...seen.values()].at(-1)).toBe(1 / 3);
});
