import type { Point } from "netgen";
import { expect, test } from "vitest";
import { ARENA, SPAWN_POINTS, WALLS } from "../../schema/arena.js";
import { Fighter, RESPAWN_SECONDS } from "../../schema/fighter.js";
import { HULL_RADIUS } from "../../schema/hull.js";
import { OPEN_Y, SECOND, openArena } from "./arena.js";

function overlapping(fighters: readonly Point[]) {
  return fighters.filter((a) => fighters.some((b) => a !== b && Math.hypot(a.x - b.x, a.y - b.y) < 2 * HULL_RADIUS));
}

function touchesWall({ x, y }: Point) {
  const isWithin = (at: number, start: number, size: number) =>
    at > start - HULL_RADIUS && at < start + size + HULL_RADIUS;
  return WALLS.some((wall) => isWithin(x, wall.x, wall.width) && isWithin(y, wall.y, wall.height));
}

test("eight fighters start on the eight spawn points", () => {
  const { game } = openArena(8);

  const places = (points: readonly Point[]) => points.map(({ x, y }) => `${x},${y}`).sort();
  expect(places(game.server.entities(Fighter))).toEqual(places(SPAWN_POINTS));
});

test("in a full arena, each fighter starts on the floor with a place of its own", () => {
  const { game } = openArena(100 + 32);

  const fighters = game.server.entities(Fighter);
  expect(fighters).toHaveLength(132);
  expect(overlapping(fighters)).toEqual([]);
  expect(fighters.filter(touchesWall)).toEqual([]);
  expect(fighters.filter(({ x, y }) => x < 0 || y < 0 || x > ARENA.width || y > ARENA.height)).toEqual([]);
});

test("players who join an arena do not land on those who stand there", () => {
  const { game } = openArena();

  for (let count = 0; count < 12; count++) game.connect();

  expect(overlapping(game.server.entities(Fighter))).toEqual([]);
});

test("fighters who are wrecked in the same tick come back apart", () => {
  const { game } = openArena();
  const fighters = Array.from({ length: 12 }, () => game.server.spawn(Fighter));

  for (let round = 0; round < 5; round++) {
    for (const fighter of fighters) fighter.alive = false;
    game.step((RESPAWN_SECONDS + 0.1) * SECOND);

    expect(fighters.filter(({ alive }) => alive)).toHaveLength(12);
    expect(overlapping(fighters)).toEqual([]);
  }
});

test("a wrecked player is only ever shown on the free spawn point, though the others are out of their sight", () => {
  const { game, join } = openArena();
  const player = join({ x: 900, y: OPEN_Y }, { latencyMs: 100 });
  const [free, ...taken] = SPAWN_POINTS;
  for (const { x, y } of taken) game.server.spawn(Fighter, (fighter) => Object.assign(fighter, { x, y }));
  player.fighter.alive = false;
  game.step(SECOND);

  const shown = new Set<string>();
  for (let tick = 0; tick < RESPAWN_SECONDS * SECOND; tick++) {
    game.step();
    if (player.own.alive) shown.add(`${player.own.x},${player.own.y}`);
  }

  expect([...shown]).toEqual([`${free!.x},${free!.y}`]);
});
