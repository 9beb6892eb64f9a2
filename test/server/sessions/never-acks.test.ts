import { expect, test } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { Noise } from "../../fixtures/hostile/schema/index.js";
import { ack, hello, rawClient } from "../../wire/peers.js";
import { SECOND } from "../../game.js";
import { startGame } from "../../scenes/hostile.js";

test("a client that talks but never acknowledges does not keep the dead in memory", () => {
  const game = startGame({ limits: { maxBacklogBytes: 100 } });
  const { server } = game;
  const link = rawClient(game).say(hello());
  const player = server.players[0]!;
  for (let tick = 0; tick < 20 * SECOND; tick++) {
    const noise = server.spawn(Noise);
    server.setSyncGroup(player, noise, "radar", false);
    link.say(ack(0));
    game.step();
    noise.destroy();
  }
  expect(link.isOpen).toBe(true);
  expect(serverToolsOf(server).sessions.all[0]!.parts.viewpoint.overrides.size).toBeLessThan(5);
});
