import { createTestGame } from "netgen/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { Grid } from "../../../runtime/server/visibility/grid.js";
import { seededRandom } from "../../../runtime/testing/virtual-clock.js";
import { protocol } from "../../fixtures/field/generated/index.js";
import { Drone } from "../../fixtures/field/schema/index.js";

const SIZE = 400;
const TICKS = 400;

type Point = { x: number; y: number; z: number };

/** Plays a random world. Returns how many times a drone crossed an edge, and the share of refreshes that queried. */
function play(seed: number, upsetChance: number) {
  const random = seededRandom(seed);
  const game = createTestGame(protocol, { seed });
  const { server } = game;
  const depth = seed % 2;
  // Multiples of 1/64, which no field rounds.
  const spread = (width: number) => Math.round((random() - 0.5) * width * 64) / 64;
  const point = (width: number) => ({ x: spread(width), y: spread(width), z: depth * spread(width / 4) });
  const add = (at: Point, { x, y, z }: Point) => Object.assign(at, { x: at.x + x, y: at.y + y, z: at.z + z });
  const spawn = () => ({ drone: server.spawn(Drone, (drone) => void (drone.at = point(SIZE))), step: point(1) });
  const movers = Array.from({ length: 300 }, spawn);
  const watchers = [0, 7, 30].map((margin) => {
    const interest = { around: point(SIZE / 2), radius: 60 + 40 * random(), margin };
    return {
      ...game.connect(),
      interest,
      step: point(1),
      inside: new Set<Drone>(),
      expected: new Map<number, number[]>(),
    };
  });
  for (const { player } of watchers) player.setInterest({ around: { x: 1e6, y: 0 }, radius: 80 });
  game.step();
  const query = vi.spyOn(Grid.prototype, "query");
  onTestFinished(() => query.mockRestore());
  for (const { player, interest } of watchers) player.setInterest(interest);
  let crossings = 0;

  for (let tick = 0; tick < TICKS; tick++) {
    const upset = () => random() < upsetChance;
    const any = () => Math.floor(random() * movers.length);
    for (const { drone, step } of movers) add(drone.at, step);
    movers[any()]!.step = point(1);
    if (upset()) add(movers[any()]!.drone.at, point(SIZE * random() ** 4));
    if (upset()) movers.splice(any(), 1)[0]!.drone.destroy();
    if (upset()) movers.push(spawn());
    if (upset() && upset()) for (const { drone } of movers) add(drone.at, point(10));
    for (const watcher of watchers) {
      add(watcher.interest.around, upset() ? point(30) : watcher.step);
      if (tick % 50 === 0) watcher.step = point(1);
      if (upset())
        watcher.player.setInterest((watcher.interest = { ...watcher.interest, radius: 20 + 150 * random() }));
      const { around, radius, margin } = watcher.interest;
      const isInside = (drone: Drone) =>
        (drone.at.x - around.x) ** 2 + (drone.at.y - around.y) ** 2 + (drone.at.z - around.z) ** 2 <=
        (radius + (watcher.inside.has(drone) ? margin : 0)) ** 2;
      const inside = movers.map(({ drone }) => drone).filter(isInside);
      if (tick > 0) crossings += inside.filter((drone) => !watcher.inside.has(drone)).length;
      watcher.inside = new Set(inside);
      watcher.expected.set(
        server.tick + 1,
        inside.map(({ id }) => id),
      );
    }
    game.step();
    for (const { client, expected } of tick > 10 ? watchers : []) {
      const seen = client.entities(Drone).map(({ id }) => id);
      expect(seen.sort((a, b) => a - b).join(), `tick ${client.serverTick}`).toBe(
        expected.get(client.serverTick)!.join(),
      );
    }
  }
  return { crossings, queryShare: query.mock.calls.length / TICKS / watchers.length };
}

test.each([1, 2, 3, 4, 5, 6])("players see exactly what measuring every entity gives (seed %i)", (seed) => {
  expect(play(seed, seed > 4 ? 0.4 : 0.04).crossings).toBeGreaterThan(100);
});

test("while all move slowly, the grid is seldom queried, and nothing is missed", () => {
  const { crossings, queryShare } = play(8, 0);
  expect(crossings).toBeGreaterThan(50);
  expect(queryShare).toBeLessThan(0.3);
});
