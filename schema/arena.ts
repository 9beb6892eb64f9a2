/** The map. It never changes, so both sides import it and nothing of it is sent. */
import type { Point } from "netgen";
import { type Box, type Ray, distance, nearestInBox, pushOutOfBox, rayTowards, reachToBox } from "./geometry.js";

/** The size of the floor. */
export const ARENA = { width: 1800, height: 1300 } as const;

const RIM = 20;

/** How a place is sent: to a tenth of a unit, in 15 bits. A shot can end a rounding error inside the rim. */
export const COORDINATE = { min: -RIM, max: ARENA.width + RIM, step: 0.1 } as const;

/** The server tells a player only of fighters and bolts within this distance. */
export const INTEREST_RADIUS = 520;

/** Within this distance, a player gets another fighter's "vitals" sync group. */
export const SCAN_RADIUS = 300;

/** What stops fighters and shots, the rim included. */
export const WALLS: readonly Box[] = [
  { x: -RIM, y: -RIM, width: ARENA.width + 2 * RIM, height: RIM },
  { x: -RIM, y: ARENA.height, width: ARENA.width + 2 * RIM, height: RIM },
  { x: -RIM, y: 0, width: RIM, height: ARENA.height },
  { x: ARENA.width, y: 0, width: RIM, height: ARENA.height },
  ...inEachQuarter({ x: 650, y: 450, width: 150, height: 50 }),
  ...inEachQuarter({ x: 400, y: 400, width: 50, height: 150 }),
  ...inEachQuarter({ x: 200, y: 200, width: 200, height: 50 }),
  ...inEachQuarter({ x: 650, y: 150, width: 100, height: 100 }),
];

/** Where fighters enter the arena, as long as one of them is free. */
export const SPAWN_POINTS: readonly Point[] = [
  ...inEachQuarter({ x: 550, y: 330, width: 0, height: 0 }),
  ...inEachQuarter({ x: 220, y: 480, width: 0, height: 0 }),
];

/** A spawn point is free if no fighter is nearer than this. */
const ELBOW_ROOM = 100;

/** A free spawn point, picked by `chance` from 0 to below 1. If all are taken, the emptiest place on the floor. */
export function findSpawnPlace(fighters: readonly Point[], chance: number): Point {
  const roomAt = (place: Point): number => Math.min(...fighters.map((fighter) => distance(place, fighter)));
  const free = SPAWN_POINTS.filter((point) => roomAt(point) >= ELBOW_ROOM);
  if (free.length > 0) return free[Math.floor(chance * free.length)]!;
  return floorPlaces().reduce((best, place) => (roomAt(place) > roomAt(best) ? place : best));
}

/** How far a ray goes before it touches a wall. */
export function reachToWall(ray: Ray): number {
  return Math.min(...WALLS.map((wall) => reachToBox(ray, wall)));
}

/** Whether no wall stands between two points. */
export function hasLineOfSight(from: Point, to: Point): boolean {
  return reachToWall(rayTowards(from, to)) >= distance(from, to);
}

/** The nearest place to `centre` where a circle is clear of the walls. */
export function pushOutOfWalls(centre: Point, radius: number): Point {
  return WALLS.reduce((place, wall) => pushOutOfBox(place, radius, wall), centre);
}

/** A grid of places that are well clear of the walls. There are more of them than there can be fighters. */
function floorPlaces(): Point[] {
  const places: Point[] = [];
  for (let x = ELBOW_ROOM / 2; x < ARENA.width; x += ELBOW_ROOM) {
    for (let y = ELBOW_ROOM / 2; y < ARENA.height; y += ELBOW_ROOM) places.push({ x, y });
  }
  return places.filter((place) => WALLS.every((wall) => distance(place, nearestInBox(place, wall)) >= ELBOW_ROOM / 4));
}

function inEachQuarter(box: Box): Box[] {
  const x = ARENA.width - box.x - box.width;
  const y = ARENA.height - box.y - box.height;
  return [box, { ...box, x }, { ...box, y }, { ...box, x, y }];
}
