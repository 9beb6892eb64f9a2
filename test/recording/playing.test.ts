import { play } from "netgen/recording";
import { describe, expect, test } from "vitest";
import { Coach, Runner, Spark } from "../fixtures/recording/schema/index.js";
import { TICK_RATE, range, recordBusyGame, snapshot, startGame, watch } from "./rig.js";

describe.each([1, 4])("with a state every %i ticks", (sendEvery) => {
  const { file, history, startTick, firstTick, lastTick } = recordBusyGame(5, { sendEvery });

  test("a replay shows every state as the server had it, and runs each RPC once, across keyframes", () => {
    const { client, replay, shouts, playToEnd } = watch(file);
    let motto = 0;
    client.onRpc(Runner, "setMotto", () => motto++);
    expect(replay).toMatchObject({ duration: 5, position: 0, isComplete: true });
    expect(snapshot(client)).toEqual(history.get(firstTick));

    playToEnd(() => {
      const tick = firstTick + Math.round(replay.position * TICK_RATE);
      if (tick % sendEvery === 0) expect(snapshot(client)).toEqual(history.get(tick));
    });

    expect(client.serverTick).toBe(lastTick);
    expect(shouts).toEqual(range(startTick + 1, lastTick));
    expect(motto).toBe(0);
  });

  test("a seek in either direction lands on the state of that moment, and runs no RPC on the way", () => {
    const { client, replay, shouts, seek } = watch(file);
    shouts.length = 0;

    for (const seconds of [0.2, 0.4, 3.6, 1, 0.8, 1.2, 5, 2, 4.8, 0.2]) {
      seek(seconds);
      expect(replay.position).toBeCloseTo(seconds);
      expect(snapshot(client)).toEqual(history.get(firstTick + seconds * TICK_RATE));
    }
    expect(shouts).toEqual([]);
  });

  test.each([0.05, 1, 2.35, 4])("after a seek to %f s, play goes on with the next RPC", (seconds) => {
    const { client, shouts, seek, playToEnd } = watch(file);
    seek(4.5);
    seek(seconds);
    shouts.length = 0;
    playToEnd();

    expect(shouts).toEqual(range(firstTick + Math.round(seconds * TICK_RATE) + 1, lastTick));
    expect(snapshot(client)).toEqual(history.get(lastTick));
  });

  test("a seek to the start plays all of it again", () => {
    const { shouts, seek, playToEnd } = watch(file);
    playToEnd();
    const first = shouts.splice(0);
    seek(-1);
    playToEnd();

    expect(shouts).toEqual(first);
  });
});

describe("the controls", () => {
  const { file, history, startTick, firstTick, lastTick } = recordBusyGame(30);

  test("views blend between states, and stand still through a pause that is longer than any timeout", () => {
    const { client, replay, frame, seek } = watch(file);
    seek(0.1);
    frame(25);
    const x = () => client.view(client.entities(Runner)[0]!).x;
    expect(x()).toBeCloseTo((firstTick + 2.5) / 2);

    replay.paused = true;
    for (let i = 0; i < 600; i++) frame(100);
    expect(x()).toBeCloseTo((firstTick + 2.5) / 2);

    replay.paused = false;
    frame(25);
    expect(replay.position).toBeCloseTo(0.15);
  });

  test.each([0.25, 3, 1000])("at speed %f no RPC is lost", (speed) => {
    const { client, replay, shouts, frame, playToEnd } = watch(file);
    replay.speed = speed;
    frame(100);
    expect(replay.position).toBeCloseTo(Math.min(0.1 * speed, 30));
    playToEnd();

    expect(shouts).toEqual(range(startTick + 1, lastTick));
    expect(snapshot(client)).toEqual(history.get(lastTick));
  });

  test("a seek works while paused, from inside a callback, and past the end", () => {
    const { client, replay, frame } = watch(file);
    client.onRpc(Runner, "shout", () => replay.seek(Infinity));
    frame();
    replay.paused = true;
    frame();

    expect(replay.position).toBe(30);
    expect(snapshot(client)).toEqual(history.get(lastTick));
  });

  test("onSpawn and onDespawn keep a scene right through seeks", () => {
    const { client, seek } = watch(file);
    const scene = new Set<Spark>();
    client.onSpawn(Spark, (spark) => scene.add(spark));
    client.onDespawn(Spark, (spark) => scene.delete(spark));

    for (const seconds of [20.5, 3.3, 3.9, 29]) {
      seek(seconds);
      expect(client.entities(Spark).every((spark) => scene.has(spark))).toBe(true);
      expect(scene.size).toBe(history.get(firstTick + seconds * TICK_RATE)!.sparks.length);
    }
  });

  test("local singletons tick with the replay, not with real time", () => {
    const { client, replay, frame } = watch(file);
    let updates = 0;
    client.addLocal({ update: () => updates++ });
    for (let i = 0; i < 10; i++) frame();
    replay.paused = true;
    for (let i = 0; i < 10; i++) frame();

    expect([updates, client.tick]).toEqual([10, firstTick + 10]);
  });

  test("a speed or a position that is no number is refused", () => {
    const { replay } = watch(file);

    expect(() => (replay.speed = -1)).toThrow("To go back, use seek()");
    expect(() => replay.seek(NaN)).toThrow("needs a number of seconds");
  });

  test("closing runs nothing of the future, and frees the client for another recording", () => {
    const { client, shouts, frame } = watch(file);
    frame();
    expect(() => play(client, file)).toThrow("the client is connected already");
    client.close();

    expect(shouts).toEqual([firstTick, firstTick + 1]);
    expect(client.predicts).toBe(true);
    expect(play(client, file.slice().buffer).position).toBe(0);
    expect(snapshot(client)).toEqual(history.get(firstTick));
  });
});

test("the recorded player's entities are mine, and are played back instead of predicted", () => {
  const { game, startRecording, runnerOf } = startGame();
  const { client: live, player } = game.connect();
  const { finish } = startRecording({ player });
  game.step(20);
  live.controller(Coach)!.pendingInput.forward = true;
  game.step(20);
  const { client, frame, playToEnd } = watch(finish());
  const coach = client.controller(Coach)!;
  coach.pendingInput.forward = true;
  for (let i = 0; i < 10; i++) frame();

  expect(client.playerId).toBe(player.id);
  expect(coach.pawn).toMatchObject({ isMine: true, x: 0 });
  playToEnd();
  expect(coach.pawn!.x).toBeGreaterThan(10);
  expect(coach.pawn!.x).toBe(runnerOf(player).x);
});

test("a seek keeps what onSyncRequested sent for an entity that came into view on the way", () => {
  const { game, server, bot, startRecording } = startGame();
  const { player } = game.connect();
  server.setVisible(player, bot, false);
  const { finish } = startRecording({ player });
  game.step(5);
  server.setVisible(player, bot, true);
  bot.shout(1);
  game.step(10);
  const { client, shouts, seek } = watch(finish());
  seek(0.6);

  expect(client.entity(bot.id)).toMatchObject({ motto: "Onward" });
  expect(shouts).toEqual([]);
});
