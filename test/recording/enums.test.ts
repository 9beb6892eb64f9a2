import { play, record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/enums-1/generated/index.js";
import * as before from "../fixtures/enums-1/schema/index.js";
import { createClient } from "../fixtures/enums-2/generated/index.js";
import { Chest, Kind } from "../fixtures/enums-2/schema/index.js";

function recordShields() {
  const game = createTestGame(protocol);
  const pieces: Uint8Array[] = [];
  const recording = record(game.server, { write: (bytes) => pieces.push(bytes) });
  const chest = game.server.spawn(before.Chest);
  const { Shield, Potion } = before.Kind;
  game.step(10);
  Object.assign(chest, { best: Shield, spare: Potion, slots: [{ kind: Shield }], stock: { [Shield]: 2, [Potion]: 7 } });
  chest.found.push(Shield, Potion);
  chest.prices.set(Shield, 30);
  chest.open(Shield);
  game.step(10);
  recording.stop();
  return Buffer.concat(pieces);
}

function playToEnd(file: Uint8Array, options?: Parameters<typeof play>[2]) {
  let nowMs = 0;
  const client = createClient({ clock: { now: () => nowMs } });
  const replay = play(client, file, options);
  for (; nowMs < 1000; nowMs += 16) client.update();
  return { chest: client.entities(Chest)[0]!, replay };
}

test("a recording follows the names of an enum that has been reordered since", () => {
  expect(Kind.Shield).not.toBe(before.Kind.Shield);
  const { chest, replay } = playToEnd(recordShields());
  expect({ ...chest, found: [...chest.found], prices: [...chest.prices] }).toMatchObject({
    best: Kind.Shield,
    spare: Kind.Potion,
    slots: [{ kind: Kind.Shield }],
    found: [Kind.Shield, Kind.Potion],
    prices: [[Kind.Shield, 30]],
    opened: [Kind.Shield],
  });
  expect(chest.stock).toEqual({ [Kind.Shield]: 2, [Kind.Potion]: 7 });
  expect(replay.dropped).toEqual([]);
});

test("migrate gets a member of an enum as a save has it, and can give another", () => {
  const seen = new Set<string>();
  const { chest } = playToEnd(recordShields(), {
    migrate: (value, path) => (path === "Chest.best" && seen.add(JSON.stringify(value)) ? Kind.Potion : undefined),
  });
  expect([...seen]).toEqual(['{"$enum":"Sword","$value":0}', '{"$enum":"Shield","$value":1}']);
  expect(chest.best).toBe(Kind.Potion);
});
