import { expect, onTestFinished, test, vi } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { SECOND } from "../../game.js";
import { Unit } from "../../fixtures/hostile/schema/index.js";
import { addNoise, startGame } from "../../scenes/hostile.js";

const LATENCIES_MS = [40, 80, 120, 200];

test("one write is encoded once, however many bases and states repeat it", () => {
  const game = startGame();
  addNoise(game, 1);
  const unit = game.server.spawn(Unit);
  const seats = LATENCIES_MS.map((latencyMs) => game.join({ kind: "datagram", latencyMs }));
  game.step(3 * SECOND);
  const { replicas } = serverToolsOf(game.server).capture.common;
  const { codec } = replicas.find(({ id }) => id === unit.id)!.kind.type;
  const writeDelta = vi.spyOn(codec, "writeDelta");
  onTestFinished(() => writeDelta.mockRestore());
  unit.hp = 77;
  game.step(SECOND);
  expect(writeDelta).toHaveBeenCalledTimes(1);
  expect(seats.map(({ client }) => (client.entity(unit.id) as Unit).hp)).toEqual([77, 77, 77, 77]);
});

test.each([1, 2])("with sendEvery %i, rare writes to units that come and go show at their ticks", (sendEvery) => {
  const game = startGame({ sendEvery });
  const { server, roll } = game;
  const units = Array.from({ length: 30 }, () => server.spawn(Unit));
  const seats = LATENCIES_MS.map((latencyMs) => game.join({ kind: "datagram", latencyMs }));
  const valuesOf = (all: Iterable<Unit>) => [...all].map(({ id, hp, x }) => [id, hp, Math.round(x)]);
  const history = new Map<number, unknown>();
  game.everyTick(() => {
    const at = Math.floor(roll() * units.length);
    if (roll() < 0.1) units.splice(at, 1, server.spawn(Unit))[0]!.destroy();
    else Object.assign(units[at]!, { hp: Math.floor(roll() * 3), x: Math.floor(roll() * 2) * 900 });
    history.set(server.tick, valuesOf(units.toSorted((a, b) => a.id - b.id)));
  });
  game.step(SECOND);
  for (let i = 0; i < 20 * SECOND; i++) {
    game.step();
    for (const { client } of seats) expect(valuesOf(client.entities(Unit))).toEqual(history.get(client.serverTick));
  }
});
