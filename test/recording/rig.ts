import type { Entity, Player, ServerOptions, World } from "netgen";
import { type RecordOptions, play, record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import { createClient, protocol } from "../fixtures/recording/generated/index.js";
import { Coach, Runner, Spark } from "../fixtures/recording/schema/index.js";

export const TICK_RATE = 20;

/** What a world holds, in a form that is the same on both sides. */
export function snapshot(world: Pick<World, "entities">) {
  const idOf = (entity: Entity | null) => entity?.id ?? null;
  return {
    runners: world.entities(Runner).map(({ id, x, y, health, name, energy, rival, armed, items, laps, motto }) => ({
      ...{ id, health, name, energy, armed, motto },
      ...{ x: x.toFixed(2), y: y.toFixed(2), rival: idOf(rival), items: [...items], laps: laps.total },
    })),
    sparks: world.entities(Spark).map(({ id, heat }) => ({ id, heat })),
  };
}

/** A game in which each joining player gets a runner, and `run` keeps every part of the schema busy. */
export function startGame(options: Pick<ServerOptions, "sendEvery"> = {}) {
  const game = createTestGame(protocol, { tickRate: TICK_RATE, seed: 7, groups: { gear: true }, ...options });
  const { server } = game;
  server.on("join", (player) => server.spawnController(Coach, player, server.spawn(Runner)));
  const bot = server.spawn(Runner, (runner) => Object.assign(runner, { name: "Zoë", motto: "Onward" }));
  const history = new Map<number, ReturnType<typeof snapshot>>();

  /** Shouts once a tick, with the tick's number. */
  function run(ticks: number) {
    for (let i = 0; i < ticks; i++) {
      const tick = server.tick + 1;
      bot.x = tick / 2;
      bot.y = (tick * tick) % 97;
      bot.shout(tick);
      if (tick % 3 === 0) bot.energy += 0.1;
      if (tick % 4 === 0) bot.laps.add(1);
      if (tick % 5 === 0) bot.items.push(tick % 256);
      if (tick % 6 === 0) server.spawn(Spark, (spark) => (spark.heat = tick % 256));
      if (tick % 7 === 0) server.entities(Spark)[0]?.destroy();
      if (tick % 8 === 0) bot.armed = !bot.armed;
      if (tick % 9 === 0) bot.health--;
      if (tick % 11 === 0) bot.rival = bot.rival ? null : bot;
      if (tick % 13 === 0) bot.teleport();
      game.step();
      history.set(tick, snapshot(server));
    }
  }

  function startRecording(options: RecordOptions = {}) {
    const pieces: Uint8Array[] = [];
    const recording = record(server, { write: (bytes) => pieces.push(bytes) }, { keyframeSeconds: 1, ...options });
    const finish = () => {
      recording.stop();
      return new Uint8Array(Buffer.concat(pieces));
    };
    return { recording, pieces, finish };
  }

  const runnerOf = (player: Player<unknown>) => server.entities(Runner).find((runner) => runner.ownerId === player.id)!;
  return { game, server, bot, history, run, startRecording, runnerOf };
}

/** A spectator's recording of a busy game with one player in it. */
export function recordBusyGame(seconds: number, options: Pick<ServerOptions, "sendEvery"> = {}) {
  const { game, server, history, run, startRecording } = startGame(options);
  game.connect();
  const sendEvery = options.sendEvery ?? 1;
  game.step(sendEvery - (server.tick % sendEvery));
  const startTick = server.tick;
  const { finish } = startRecording();
  run(seconds * TICK_RATE + sendEvery);
  return { file: finish(), history, startTick, firstTick: startTick + sendEvery, lastTick: server.tick };
}

/** Plays a file in a client with a clock of its own. */
export function watch(file: Uint8Array) {
  let nowMs = 0;
  const client = createClient({ clock: { now: () => nowMs } });
  const shouts: number[] = [];
  const errors: unknown[] = [];
  client.onRpc(Runner, "shout", (_runner, serial) => shouts.push(serial));
  client.on("error", (error) => errors.push(error));
  const replay = play(client, file);

  /** One frame, which by default is a tick long. */
  function frame(ms = 1000 / TICK_RATE) {
    nowMs += ms;
    client.update();
    if (errors.length > 0) throw errors[0];
    if (client.status !== "connected") throw new Error(client.disconnectReason?.message);
  }

  function playToEnd(afterFrame = () => {}) {
    while (replay.position < replay.duration) {
      frame();
      afterFrame();
    }
  }

  function seek(seconds: number) {
    replay.seek(seconds);
    frame();
  }

  return { client, replay, shouts, frame, playToEnd, seek };
}

/** The whole numbers from `first` to `last`. */
export function range(first: number, last: number) {
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}
