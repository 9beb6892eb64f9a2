import { play, record } from "netgen/recording";
import { expect, test } from "vitest";
import { createClient } from "../fixtures/recording/generated/index.js";
import { Coach, Runner } from "../fixtures/recording/schema/index.js";
import { warningsOf } from "../game.js";
import { TICK_RATE, startGame, watch } from "./rig.js";

/** The bot is in the fog for everybody, and the fan watches the star. */
function startWithFan() {
  const started = startGame();
  const { game, server, bot } = started;
  const [star, fan] = [game.connect(), game.connect()];
  const coach = server.entities(Coach)[1]!;
  for (const entity of [coach.pawn!, coach]) entity.destroy();
  fan.player.viewAs(star.player);
  server.setSight(Runner, (_viewer, runner) => runner !== bot);
  game.settle();
  return { ...started, star, fan };
}

test("a recording has the fog of its player or spectator, and none without one", () => {
  const { star, fan, run, startRecording } = startWithFan();
  const recordings = [{ player: star.player }, { player: fan.player }, {}].map((options) => startRecording(options));
  run(2 * TICK_RATE);
  const seen = recordings.map(({ finish }) => {
    const { client, shouts, playToEnd } = watch(finish());
    playToEnd();
    return [client.entities(Runner).map(({ isMine }) => isMine), shouts.length > 0];
  });
  expect(seen).toEqual([
    [[true], false],
    [[false], false],
    [[false, false], true],
  ]);
});

test("a spectator's clip has the fog of each view that they had", () => {
  const { fan, run } = startWithFan();
  // It is warned that it has missed earlier RPCs.
  warningsOf(fan.client);
  const recorder = record(fan.client);
  run(TICK_RATE);
  fan.player.viewAs("everything");
  run(TICK_RATE);
  let nowMs = 0;
  const client = createClient({ clock: { now: () => nowMs } });
  play(client, recorder.clip());
  const seen = new Set<string>();
  for (; nowMs < 2500; nowMs += 1000 / TICK_RATE) {
    client.update();
    seen.add(
      client
        .entities(Runner)
        .map(({ isMine }) => (isMine ? "mine" : "other"))
        .join(),
    );
  }
  expect([...seen]).toEqual(["other", "other,other"]);
});
