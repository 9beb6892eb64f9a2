import { expect, test } from "vitest";
import { Noise } from "../../fixtures/hostile/schema/index.js";
import { ack, hello, rawClient } from "../../wire/peers.js";
import { SECOND, countKept } from "../../game.js";
import { startGame } from "../../scenes/hostile.js";

test("a client that talks but never acknowledges does not keep the dead in memory", async () => {
  const game = startGame({ limits: { maxBacklogBytes: 100 } });
  const { server } = game;
  const link = rawClient(game).say(hello());
  const player = server.players[0]!;
  const dead: WeakRef<Noise>[] = [];
  for (let tick = 0; tick < 20 * SECOND; tick++) {
    const noise = server.spawn(Noise);
    server.setSyncGroup(player, noise, "radar", true);
    link.say(ack(0));
    game.step();
    noise.destroy();
    dead.push(new WeakRef(noise));
  }
  expect(await countKept(dead)).toBeLessThan(10);
  expect([link.isOpen, server.players]).toEqual([true, [player]]);
});
