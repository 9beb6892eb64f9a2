import { expect, test } from "vitest";
import { Coach, Runner } from "../fixtures/recording/schema/index.js";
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
