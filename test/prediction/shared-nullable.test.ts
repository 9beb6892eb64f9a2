import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/shared-nullable/generated/index.js";
import { Beacon } from "../fixtures/shared-nullable/schema/index.js";

test("a shared entity's null becomes the server's value, also one that has the same words on the wire", () => {
  const game = createTestGame(protocol);
  const beacon = game.server.spawn(Beacon);
  const { client } = game.connect({ latencyMs: 50 });
  const seen = new Set<string>();
  for (let tick = 0; tick < 40; tick++) {
    beacon.age++;
    if (tick === 20) Object.assign(beacon, { aim: { x: 0, y: 0, z: 0, w: 1 }, reach: 10 });
    game.step();
    const { aim, reach } = client.entity(beacon.id) as Beacon;
    seen.add(`${aim?.w} ${reach}`);
  }
  expect([...seen]).toEqual(["undefined null", "1 10"]);
});
