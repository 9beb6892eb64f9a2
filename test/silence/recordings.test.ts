import { play, record } from "netgen/recording";
import { describe, expect, test } from "vitest";
import { inspect } from "../../generator/inspect/report.js";
import { createClient } from "../fixtures/recording/generated/index.js";
import { Runner } from "../fixtures/recording/schema/index.js";
import { TICK_RATE, startGame, watch } from "../recording/rig.js";

const SECONDS = 120;
const MOVE_SECONDS = 25;

describe.each([1, 4])("a recording of a quiet game with sendEvery %i", (sendEvery) => {
  /** The bot steps 10 to the right in each 25th second. */
  function recordQuietGame() {
    const { game, server, bot, startRecording } = startGame({ sendEvery });
    const { finish, pieces } = startRecording({ keyframeSeconds: 10 });
    game.step(sendEvery);
    const firstTick = server.tick;
    const startBytes = Buffer.concat(pieces).length;
    for (let tick = 1; tick <= SECONDS * TICK_RATE; tick++) {
      if (tick % (MOVE_SECONDS * TICK_RATE) === 0) bot.x += 10;
      game.step();
    }
    const xAt = (tick: number) => 10 * Math.floor((tick - firstTick) / (MOVE_SECONDS * TICK_RATE));
    return { file: finish(), firstTick, startBytes, xAt };
  }

  test("takes a few bytes a second, and has its whole duration", () => {
    const { file, startBytes } = recordQuietGame();
    expect(file.length - startBytes).toBeLessThan(6 * SECONDS);
    expect(inspect(file)).toMatchObject({ seconds: SECONDS, isComplete: true, deltas: { unmeasuredBits: 0 } });
  });

  test("plays each tick, and each move starts at its own state", () => {
    const { file, firstTick, xAt } = recordQuietGame();
    const { client, playToEnd } = watch(file);
    let tick = firstTick;
    playToEnd(() => {
      const state = ++tick - (tick % sendEvery);
      const [bot] = client.entities(Runner);
      expect([client.serverTick, bot!.x]).toEqual([state, xAt(state)]);
      const drawn = xAt(state) + ((xAt(state + sendEvery) - xAt(state)) * (tick - state)) / sendEvery;
      expect(client.view(bot!).x).toBeCloseTo(drawn);
    });
    expect(tick).toBe(firstTick + SECONDS * TICK_RATE);
  });

  test("seeks to any second, forwards and back", () => {
    const { file, firstTick, xAt } = recordQuietGame();
    const { client, seek } = watch(file);
    for (const seconds of [24, 25, 26, 119, 3, 77, 75, 74, 120, 50, 49, 0]) {
      seek(seconds);
      const tick = firstTick + seconds * TICK_RATE;
      expect([client.serverTick, client.entities(Runner)[0]!.x]).toEqual([tick, xAt(tick)]);
    }
  });
});

test.each([1, 3, 7, 10])("a clip that is taken %i s into a silence ends then, and has its whole length", (seconds) => {
  const { game, bot } = startGame();
  const { client } = game.connect();
  const recorder = record(client, { keepSeconds: 5 });
  game.step(10 * TICK_RATE);
  bot.x = 10;
  game.step(seconds * TICK_RATE);
  const viewer = createClient({ clock: game.clock });
  const replay = play(viewer, recorder.clip());
  expect([replay.duration, viewer.entities(Runner)[0]!.x]).toEqual([5, seconds < 5 ? 0 : 10]);
  replay.seek(5);
  viewer.update();
  expect([viewer.serverTick, viewer.entities(Runner)[0]!.x]).toEqual([client.serverTick, 10]);
});

test("a short clip has its length at each tick of a silence, and of the change that ends it", () => {
  const { game, bot } = startGame();
  const { client } = game.connect({ latencyMs: 50 });
  const recorder = record(client, { keepSeconds: 1 });
  game.step(2 * TICK_RATE);
  const durations = new Set<number>();
  for (let tick = 1; tick <= 20 * TICK_RATE; tick++) {
    if (tick % (7 * TICK_RATE) === 0) bot.x += 10;
    game.step();
    durations.add(recorder.clip().duration);
  }
  const viewer = createClient({ clock: game.clock });
  play(viewer, recorder.clip());
  expect([durations, viewer.entities(Runner)[0]!.x]).toEqual([new Set([1]), 20]);
});

test("a clip that is taken while a change is held up does not keep it out of the next", () => {
  const { game, bot } = startGame();
  const { client, link } = game.connect({ latencyMs: 50 });
  const recorder = record(client, { keepSeconds: 0.2 });
  game.step(3 * TICK_RATE);
  link.configure({ loss: 1 });
  bot.x = 10;
  game.step(TICK_RATE / 2);
  recorder.clip();
  link.configure({ loss: 0 });
  game.step(3 * TICK_RATE);
  const viewer = createClient({ clock: game.clock });
  play(viewer, recorder.clip());
  expect(viewer.entities(Runner)[0]!.x).toBe(10);
});
