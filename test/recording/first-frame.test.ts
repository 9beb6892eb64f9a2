import type { Client } from "netgen";
import { type ClipRecorder, play, record } from "netgen/recording";
import { describe, expect, test } from "vitest";
import { createClient } from "../fixtures/recording/generated/index.js";
import { startGame } from "./rig.js";

function makeClip() {
  const { game, run } = startGame();
  let recorder: ClipRecorder;
  game.connect({ locals: (world) => ((recorder = record(world as Client)), []) });
  run(70);
  return recorder!.clip();
}

function makeFile() {
  const { run, startRecording } = startGame();
  const { finish } = startRecording();
  run(70);
  return finish();
}

function createViewer() {
  const clock = { nowMs: 0, now: () => clock.nowMs };
  const client = createClient({ clock });
  function frameAfter(ms: number) {
    clock.nowMs += ms;
    client.update();
  }
  return { client, clock, frameAfter };
}

describe.each([
  ["a clip", makeClip],
  ["a file", makeFile],
])("%s is shown from its start", (_name, make) => {
  test.each([400, 60_000])("in a client that has had no frame for %i ms, each time that it is played", (idleMs) => {
    const footage = make();
    const { client, clock, frameAfter } = createViewer();
    for (let round = 0; round < 2; round++) {
      clock.nowMs += idleMs;
      const replay = play(client, footage);
      frameAfter(16);
      expect(replay.position).toBeCloseTo(0.016, 5);
      client.close();
    }
  });

  test("if the first frame comes long after play, as in a hidden tab", () => {
    const { client, frameAfter } = createViewer();
    const replay = play(client, make());
    frameAfter(5000);
    expect(replay.position).toBe(0);
    frameAfter(16);
    expect(replay.position).toBeCloseTo(0.016, 5);
  });
});
