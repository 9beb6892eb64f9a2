import { expect, test } from "vitest";
import { CorrectionLog } from "../../runtime/overlay/corrections.js";
import { Ball } from "../fixtures/shared/schema/index.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

test("the overlay names a corrected entity as the schema does, whatever a minifier calls its class", () => {
  const { game, server, join } = pitch();
  const { client } = join({ classes: [class t extends Ball {}] });
  const log = new CorrectionLog();
  client.on("correction", (correction) => log.add(correction));
  const ball = server.spawn(Ball);
  game.step(TICK_RATE);
  ball.speed = 3;
  game.step(TICK_RATE);
  expect(log.latest(1)).toMatchObject([{ name: "Ball.speed" }]);
});
