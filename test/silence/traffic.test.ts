import { describe, expect, test } from "vitest";
import { Hero, Noise, Unit } from "../fixtures/hostile/schema/index.js";
import { SECOND, copyIn, settledDifferences, worstStaleness } from "../game.js";
import { type Game, type Seat, addArena, addNoise, announceEveryTick, boardOf, startGame } from "../scenes/hostile.js";

const KINDS = ["stream", "datagram"] as const;
const MINUTE = 60 * SECOND;
/** One each 3.75 s. */
const HEARTBEATS_A_MINUTE = 16;

function joinQuietly(game: Game, conditions: Parameters<Game["join"]>[0]): Seat {
  const seat = game.join({ latencyMs: 40, ...conditions });
  game.step(3 * SECOND);
  return seat;
}

/** The lengths of the messages in each direction during `action`. */
function trafficOf({ link }: Seat, action: () => void) {
  const [down, up]: [number[], number[]] = [[], []];
  const stops = [
    link.on("toClient", ({ length }) => down.push(length)),
    link.on("toServer", ({ length }) => up.push(length)),
  ];
  action();
  for (const stop of stops) stop();
  return { down, up };
}

function expectOnlyHeartbeats(game: Game, seat: Seat) {
  const { down, up } = trafficOf(seat, () => game.step(MINUTE));
  for (const lengths of [down, up]) {
    expect(Math.abs(lengths.length - HEARTBEATS_A_MINUTE)).toBeLessThanOrEqual(1);
    expect(new Set(lengths)).toEqual(new Set([3]));
  }
  expect(seat.seen).toMatchObject({ statuses: [], resyncs: [] });
}

function ticksUntil(game: Game, isDone: () => boolean) {
  const start = game.server.tick;
  while (!isDone() && game.server.tick < start + MINUTE) game.step();
  return game.server.tick - start;
}

describe.each(KINDS)("on a %s link", (kind) => {
  test.each([1, 3, 30])("a quiet minute with sendEvery %i costs only heartbeats", (sendEvery) => {
    const game = startGame({ sendEvery });
    const seat = joinQuietly(game, { kind });
    game.step(3 * SECOND);
    expectOnlyHeartbeats(game, seat);
  });

  test("a player in a quiet corner of a busy world is silent, and the others are not", () => {
    const game = startGame();
    addArena(game, 50);
    const [watcher, hermit] = [joinQuietly(game, { kind }), joinQuietly(game, { kind })];
    game.server.spawn(Unit, (unit) => Object.assign(unit, { x: 5, y: 5 }));
    hermit.player.setInterest({ around: { x: -500, y: -500 }, radius: 10 });
    game.step(2 * SECOND);
    const busy = trafficOf(watcher, () => expectOnlyHeartbeats(game, hermit));
    expect(busy.down).toHaveLength(MINUTE);
  });

  test("changes that are hidden from a player do not end their silence", () => {
    const game = startGame();
    const unit = game.server.spawn(Unit);
    const seat = joinQuietly(game, { kind });
    game.server.setVisible(seat.player, unit, false);
    game.everyTick(() => (unit.score = game.server.tick));
    game.step(SECOND);
    expectOnlyHeartbeats(game, seat);
  });

  test.each(["destroyed", "distant"])("a player whose hero refers to a %s entity falls silent", (fate) => {
    const game = startGame();
    const unit = game.server.spawn(Unit);
    const seat = joinQuietly(game, { kind, skipReplays: true });
    game.server.entities(Hero)[0]!.target = unit;
    game.step(SECOND);
    if (fate === "destroyed") unit.destroy();
    else seat.player.setInterest({ around: { x: 500, y: 500 }, radius: 1 });
    game.step(2 * SECOND);
    expectOnlyHeartbeats(game, seat);
  });

  test("a hidden tab is silent too, and gets a change without a frame", () => {
    const game = startGame();
    const seat = joinQuietly(game, { kind });
    seat.hidden = true;
    game.step(3 * SECOND);
    expectOnlyHeartbeats(game, seat);
    game.board.announce(1, "");
    game.step(SECOND / 2);
    expect(boardOf(seat.client).heard).toEqual([1]);
  });

  test("a budget that has caught up falls silent, with every entity in its place", () => {
    const game = startGame();
    const units = Array.from({ length: 40 }, () => game.server.spawn(Unit));
    const seat = joinQuietly(game, { kind });
    seat.player.setBudget({ bytes: 20 });
    for (const unit of units) unit.x = unit.id;
    game.step(4 * SECOND);
    expect(units.map((unit) => seat.client.view(copyIn(seat.client, unit)!).x)).toEqual(units.map(({ id }) => id));
    expectOnlyHeartbeats(game, seat);
  });

  test("a link that was slowed gets its full rate back, and then falls silent", () => {
    const game = startGame();
    addNoise(game, 400);
    const seat = game.join({ kind, latencyMs: 50, bottleneckBytesPerSecond: 20_000 });
    game.step(6 * SECOND);
    expect(seat.client.stats.statesPerSecond).toBeLessThan(20);
    for (const entity of game.server.entities(Noise)) game.server.setVisible(seat.player, entity, false);
    game.step(15 * SECOND);
    expectOnlyHeartbeats(game, seat);
  });

  test("a change comes as soon after a silence as in a busy game", () => {
    const [afterSilence, inBusyGame] = [0, 1].map((noise) => {
      const game = startGame();
      addNoise(game, noise);
      const unit = game.server.spawn(Unit);
      const { client } = joinQuietly(game, { kind, latencyMs: 70 });
      game.step(MINUTE);
      unit.hp = 7;
      return ticksUntil(game, () => copyIn(client, unit)!.hp === 7);
    });
    expect(afterSilence).toBe(inBusyGame);
  });

  test("stats show a quiet link as a healthy one", () => {
    const game = startGame();
    const { client, player } = joinQuietly(game, { kind });
    for (let i = 0; i < 10 * SECOND; i++) {
      expect(worstStaleness(game, client, 1)).toBeLessThanOrEqual(4);
      expect(client.stats).toMatchObject({ isQuiet: true, statesPerSecond: 30, sinceStateMs: 0, loss: 0 });
      expect(player.stats).toMatchObject({ isQuiet: true, statesPerSecond: 30, loss: 0 });
    }
    addNoise(game, 1);
    for (let i = 0; i < 2 * SECOND; i++) {
      game.step();
      for (const { stats } of [client, player]) expect(stats.statesPerSecond).toBeGreaterThan(28);
    }
    expect([client.stats.isQuiet, player.stats.isQuiet]).toEqual([false, false]);
    expect(game.server.stats).toMatchObject({ skippedStates: 0, lateInputs: 0, baselines: 1 });
  });

  test.each([0, 40, 80, 110])(
    "both sides find a link that dies %i ticks into a silence within the timeout",
    (ticks) => {
      const game = startGame();
      const { client, player, link } = joinQuietly(game, { kind });
      game.step(ticks);
      link.configure({ loss: 1 });
      game.step(6 * SECOND);
      expect(client.stats).toMatchObject({ isQuiet: false, statesPerSecond: 0 });
      expect(client.stats.sinceStateMs).toBeGreaterThan(500);
      game.step(5 * SECOND);
      expect([client.status, player.isConnected]).toEqual(["connected", true]);
      game.step(4 * SECOND + 3);
      expect([client.status, player.isConnected]).toEqual(["reconnecting", false]);
    },
  );

  test.each([3, 10, 13, 20, 24, 29])(
    "an outage of %i s in a silence loses no write, RPC or request",
    async (seconds) => {
      for (const ticks of [0, 50, 100]) {
        const game = startGame();
        const unit = game.server.spawn(Unit);
        const { client, link, seen } = joinQuietly(game, { kind });
        game.step(ticks);
        link.configure({ loss: 1 });
        game.step((seconds - 1) * SECOND);
        unit.hp = 3;
        game.board.announce(1, "");
        const reply = boardOf(client).post(2);
        game.step(SECOND);
        link.configure({ loss: 0 });
        for (let i = 0; i < 10 * SECOND; i++) await Promise.resolve(game.step());
        expect([await reply, game.board.heard, boardOf(client).heard]).toEqual([2, [2], [1]]);
        expect([copyIn(client, unit)!.hp, client.status, client.stats.isQuiet]).toEqual([3, "connected", true]);
        expect([game.leaves.size, seen.resyncs.includes(true)]).toEqual([0, false]);
      }
    },
  );

  test.each([
    [15_000, 29],
    [4000, 18],
    [0, 14.7],
  ])(
    "with graceMs %i, a player outlasts %d s without a link wherever it starts between heartbeats",
    (graceMs, seconds) => {
      for (const sinceHeartbeat of [3, 60, 111]) {
        const game = startGame({ limits: { graceMs } });
        const { client, player, link } = joinQuietly(game, { kind });
        const heard = link.bytesToServer;
        ticksUntil(game, () => link.bytesToServer > heard);
        game.step(sinceHeartbeat);
        link.configure({ loss: 1 });
        game.step(Math.round(seconds * SECOND));
        link.configure({ loss: 0 });
        game.step(5 * SECOND);
        expect([client.status, player.isConnected, game.leaves.size]).toEqual(["connected", true, 0]);
      }
    },
  );

  test.each([15_000, 0])(
    "with graceMs %i, a player whose link stays dead is kept for one gap more at most",
    (graceMs) => {
      const game = startGame({ limits: { graceMs } });
      const { client, link } = joinQuietly(game, { kind });
      link.configure({ loss: 1 });
      game.step(Math.ceil((15 + graceMs / 1000 + 3.75) * SECOND));
      expect([client.status, game.leaves.size]).toEqual(["closed", 1]);
    },
  );

  test.each([2, 8, 20, 45, 100])("RPCs that end a silence %i ticks late all run, in order", (late) => {
    const game = startGame();
    const { client, link, seen } = joinQuietly(game, { kind });
    const { sent, stop } = announceEveryTick(game);
    link.configure({ loss: 1 });
    game.step(late);
    link.configure({ loss: 0 });
    game.step(5);
    stop();
    game.step(5 * SECOND);
    expect([boardOf(client).heard, seen.statuses]).toEqual([sent, []]);
  });

  test.each([
    ["server", { limits: { timeoutMs: 1000 } }, {}],
    ["client", {}, { limits: { timeoutMs: 1000 } }],
  ])("a short timeout of the %s does not take a silence for a dead link", (_, options, conditions) => {
    const game = startGame(options);
    const { client, seen } = joinQuietly(game, { kind, ...conditions });
    game.step(MINUTE);
    expect([seen.statuses, client.stats.isQuiet]).toEqual([[], true]);
  });

  test("a page that wakes in a silence keeps its link", () => {
    const game = startGame();
    const seat = joinQuietly(game, { kind });
    for (const ticks of [40, 55, 70, 200]) {
      seat.hidden = true;
      game.step(ticks);
      seat.hidden = false;
      game.step(5 * SECOND);
    }
    expectOnlyHeartbeats(game, seat);
  });

  test("a kick in a silence brings what was written before it", () => {
    const game = startGame();
    const unit = game.server.spawn(Unit);
    const { client, player } = joinQuietly(game, { kind });
    game.step(2 * SECOND);
    unit.hp = 3;
    player.kick();
    game.step(SECOND);
    expect([client.disconnectReason?.code, copyIn(client, unit)!.hp]).toEqual(["kicked", 3]);
  });

  test("settle() waits for an RPC that has ended a silence on a bad link", () => {
    const game = startGame();
    const { client } = joinQuietly(game, { kind, loss: 0.5 });
    for (let serial = 1; serial <= 30; serial++) {
      game.step(2 * SECOND);
      game.board.announce(serial, "");
      expect(settledDifferences(game, client)).toEqual([]);
      expect(boardOf(client).heard).toHaveLength(serial);
    }
  });
});

test.each<[string, (game: Game, seat: Seat, unit: Unit) => void]>([
  ["setVisible", ({ server }, { player }, unit) => server.setVisible(player, unit, false)],
  ["setSight", ({ server }) => server.setSight(Unit, () => false)],
  ["an interest", (_, { player }) => player.setInterest({ around: { x: 500, y: 500 }, radius: 1 })],
  ["destroy", (_game, _seat, unit) => unit.destroy()],
])("in a world that has stood still, %s takes an entity away at once", (_, hide) => {
  for (const sendEvery of [1, 3]) {
    const game = startGame({ sendEvery });
    const unit = game.server.spawn(Unit);
    const seat = joinQuietly(game, { latencyMs: 0 });
    game.step(SECOND + 1);
    hide(game, seat, unit);
    expect(ticksUntil(game, () => !copyIn(seat.client, unit))).toBeLessThanOrEqual(2 * sendEvery + 2);
  }
});

test("in a world that has stood still, a write to a sleeper arrives within a second", () => {
  const game = startGame();
  const unit = game.server.spawn(Unit);
  unit.sleep();
  const { client } = joinQuietly(game, { latencyMs: 0 });
  unit.hp = 1;
  expect(ticksUntil(game, () => copyIn(client, unit)!.hp === 1)).toBeLessThanOrEqual(SECOND);
});

test("on a stream, a move in a quiet game costs one state and one ack", () => {
  const game = startGame();
  const unit = game.server.spawn(Unit);
  const seat = joinQuietly(game, { kind: "stream" });
  const { down, up } = trafficOf(seat, () => {
    for (let move = 1; move <= 20; move++) {
      unit.hp = move;
      game.step(3 * SECOND);
      expect(copyIn(seat.client, unit)!.hp).toBe(move);
    }
  });
  expect([down.length, up]).toEqual([20, Array(20).fill(3)]);
});
