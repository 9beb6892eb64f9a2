import type { Point } from "netgen";

export type Team = "red" | "blue";

/** The left half. The right half is the same, turned around. # is rock, and * is where a gem grows. */
const HALF = [
  "###########",
  "#*...#....*",
  "#.##...##..",
  "#....*.#...",
  "###.#....#.",
  "#...#.##.*.",
  "#.......#..",
  "#...#.*....",
  "###.###..#.",
  "#......*.#.",
  "#.##.#.....",
  "#*...#..#.*",
  "###########",
];
const ROWS = HALF.map((row, y) => row + [...HALF.at(-1 - y)!].reverse().join(""));

/** All lengths are in tiles. */
export const WIDTH = ROWS[0]!.length;
export const HEIGHT = ROWS.length;
export const SIGHT = 4.5;
export const CAMP_RADIUS = 1.1;
export const CAMPS: Record<Team, Point> = { red: { x: 2.3, y: HEIGHT / 2 }, blue: { x: WIDTH - 2.3, y: HEIGHT / 2 } };

const tilesOf = (mark: string): Point[] =>
  ROWS.flatMap((row, y) => [...row].flatMap((tile, x) => (tile === mark ? { x: x + 0.5, y: y + 0.5 } : [])));
export const ROCKS = tilesOf("#");
export const GEM_SPOTS = tilesOf("*");

export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);
export const isRock = (x: number, y: number): boolean => (ROWS[Math.floor(y)]?.[Math.floor(x)] ?? "#") === "#";
export const sideOf = ({ x }: Point): Team => (x < WIDTH / 2 ? "red" : "blue");

/** How far light gets from a point, in one direction. */
export function reach({ x, y }: Point, angle: number): number {
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  let length = 0;
  while (length < SIGHT && !isRock(x + dx * length, y + dy * length)) length += 0.05;
  return length;
}

export function isLit(lamp: Point, point: Point): boolean {
  const length = distance(lamp, point);
  return length <= SIGHT && reach(lamp, Math.atan2(point.y - lamp.y, point.x - lamp.x)) >= length;
}

/** The middle of the next tile on the shortest way, found by a search that spreads from the goal. */
export function stepTowards(from: Point, goal: Point): Point {
  const indexOf = ({ x, y }: Point): number => Math.floor(y) * WIDTH + Math.floor(x);
  const found = new Map([[indexOf(goal), goal]]);
  if (found.has(indexOf(from))) return goal;
  for (const tile of found.values()) {
    const [x, y] = [Math.floor(tile.x) + 0.5, Math.floor(tile.y) + 0.5];
    for (const next of [-1, 1].flatMap((d) => [
      { x: x + d, y },
      { x, y: y + d },
    ])) {
      if (indexOf(next) === indexOf(from)) return { x, y };
      if (!isRock(next.x, next.y) && !found.has(indexOf(next))) found.set(indexOf(next), next);
    }
  }
  return from;
}
