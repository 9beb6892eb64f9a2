import { FORMAT_VERSION } from "../../../runtime/recording/chunks.js";
import { protocol } from "../../fixtures/golden-2/generated/index.js";
import { Blade, Ball, Museum, Rapier, Stance, Tile, Vector } from "../../fixtures/golden-2/schema/index.js";
import type { Item } from "../../fixtures/golden-2/schema/index.js";
import { type Extras, recordGoldenGame, rotationOf } from "./story.js";

const itemOf = (n: number): Item =>
  n % 2 ? { kind: "potion", heal: n } : { kind: "sword", damage: n * 1000, gems: [{}, { power: n / 3 }] };

/** The part of the golden game that format 1 could not hold. */
const playPlainData: Extras = (spawn, unit, call) => {
  const [museum, ball] = [spawn(Museum), spawn(Ball)];
  return (n) => {
    const third = Math.floor(n / 3);
    ball.x = n / 4;
    museum.bag.push(itemOf(n));
    if (n > 3) museum.bag.splice(n % 3, 1);
    if (n % 8 === 0) museum.bag.reverse();
    if (n % 5 === 0) museum.names.unshift("name ".repeat(n / 5));
    museum.stats.wit = n;
    museum.counts[`c${n % 3}`] = n;
    if (n % 7 === 0) delete museum.counts.c1;
    museum.grudges.set(unit, n);
    museum.tags.add(`t${n}`).delete(`t${n - 2}`);
    museum.spot.x = n / 3;
    museum.tile.face = n;
    if (n % 10 === 0) museum.tile.marks.push(`m${n}`);
    if (n % 9 === 0) museum.skill.next.push({ name: `s${n}`, next: [{ name: "leaf", next: [] }] });
    Object.assign(museum, {
      held: n % 3 ? itemOf(third) : null,
      stances: [Stance.Prone, Stance.Standing, Stance.Crouching].slice(third % 3),
      byNumber: { [n / 4]: "part" },
      title: third % 2 ? "Sir" : undefined,
      party: third % 2 ? [unit, unit] : [],
      blades: [new Blade(), Object.assign(new Rapier(), { reach: n })].slice(third % 2),
      json: [{ a: [n, null, { $entity: "x" }] }, [], "text", true, -0.5][third % 5],
      either: [true, n, "x"][n % 3],
      heights: Int16Array.of(-n, 300),
      weights: Float32Array.of(n / 3, Infinity),
      longs: BigInt64Array.of(BigInt(-n) ** 11n),
      rows: [[-n, third % 2 ? 0.5 : undefined, -5n, Uint8Array.of(n)]],
      path: [Object.assign(new Vector(), { x: n / 4 })],
      bearings: [Math.PI / 2, (third % 2) * Math.PI],
      turns: [rotationOf(third)],
    });
    museum.shelves.set(`shelf${third % 2}`, [itemOf(third)]);
    if (n % 11 === 0) museum.tiles.push(new Tile(n));
    if (n % 6 === 3) call(museum, "show", [itemOf(n), itemOf(n + 1)], new Map([["guard", unit]]), { deep: [[n]] });
  };
};

export const recordPresentFormat = () => recordGoldenGame(protocol, FORMAT_VERSION, playPlainData);
