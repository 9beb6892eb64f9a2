import { createTestGame } from "netgen/testing";
import { describe, expect, test, vi } from "vitest";
import { protocol } from "../fixtures/large/generated/index.js";
import { Cover, Flag, Painter } from "../fixtures/large/schema/index.js";
import { SECOND } from "../game.js";
import { chunkOf } from "../scenes/large.js";

const SIZE = 2000;
const FIELDS = ["tiles", "spare", "heights", "stock", "units", "claims"] as const;

/** Each field has an element for each tick, and sets it to 200 in that tick. */
const WRITES: Record<(typeof FIELDS)[number], (cover: Cover, at: number) => unknown> = {
  tiles: ({ tiles }, at) => (tiles[at] = 200),
  spare: ({ spare }, at) => (spare![at] = 200),
  heights: ({ heights }, at) => (heights[at] = 200),
  stock: ({ stock }, at) => (stock[`key${at}`] = 200),
  units: ({ units }, at) => (units[at]!.hp = 200),
  claims: ({ claims }, at) => (claims.get(`key${at}`)!.hp = 200),
};

function spell(value: unknown) {
  const replacer = (_: string, part: unknown) =>
    part instanceof Flag
      ? part.id
      : part instanceof Map || ArrayBuffer.isView(part)
        ? [...(part as never as [])]
        : part;
  return JSON.stringify(value, replacer);
}

function start() {
  const game = createTestGame(protocol);
  const { server } = game;
  const flag = server.spawn(Flag);
  const cover = server.spawn(Cover, (each) => {
    const { heights, stock } = chunkOf(SIZE);
    Object.assign(each, { tiles: new Uint8Array(SIZE), spare: new Uint8Array(SIZE), heights, stock });
    each.units = Array.from({ length: SIZE }, () => ({ name: "", hp: 1, speed: 0.5, path: [1] }));
    each.claims = new Map(Array.from({ length: SIZE }, (_, n) => [`key${n}`, { hp: 1, flag }]));
  });
  const { player } = game.connect({ latencyMs: 100 });
  server.spawnController(Painter, player);
  game.step(SECOND);
  /** By the count of steps. */
  const history = [FIELDS.map((name) => spell(cover[name]))];
  const step = () => {
    for (const name of FIELDS) WRITES[name](cover, history.length);
    history.push(FIELDS.map((name) => spell(cover[name])));
    game.step();
  };
  const rewind = <T>(action: () => T) => server.withLagCompensation(player, action);
  return { cover, history, step, rewind };
}

function startBusy() {
  const scene = start();
  for (let left = 15; left > 0; left--) scene.step();
  return scene;
}

describe("a rewind of large values", () => {
  test("shows one moment of the past, brings back the present, and leaves alone what the game has kept", () => {
    const { cover, history, step, rewind } = startBusy();
    const present = FIELDS.map((name) => cover[name]);
    const kept = Array.from({ length: 4 }, () => {
      step();
      const [moment, values] = rewind(() => [cover.tiles.lastIndexOf(200), FIELDS.map((name) => cover[name])] as const);
      expect(history.length - moment).toBeGreaterThan(3);
      expect(FIELDS.filter((name, n) => cover[name] !== present[n])).toEqual([]);
      return { moment, values };
    });
    for (const { moment, values } of kept) expect(values.map(spell)).toEqual(history[moment]);
    expect(FIELDS.map((name) => spell(cover[name]))).toEqual(history.at(-1));
  });

  test.each(FIELDS)("keeps a write to %s, and takes none after its end for one", (written) => {
    const { cover, rewind } = startBusy();
    const present = FIELDS.map((name) => cover[name]);
    const replaced = () => FIELDS.filter((name, n) => cover[name] !== present[n]);
    const past = rewind(() => ({ ...cover }) as Cover);
    const pastText = spell(past[written]);
    WRITES[written](past, 240);
    expect([rewind(() => spell(cover[written])), replaced()]).toEqual([pastText, []]);
    rewind(() => WRITES[written](cover, 240));
    expect([replaced(), spell(cover[written])]).toEqual([[written], spell(past[written])]);
  });

  test("makes only the items near those that differ from the last rewind, and lists no elements", () => {
    const { cover, step, rewind } = startBusy();
    const objects = () => rewind(() => [...cover.units, ...cover.claims.values()]);
    const known = new Set(objects());
    step();
    const listings = vi.spyOn(Object, "entries");
    const made = objects().filter((each) => !known.has(each));
    const { length } = listings.mock.calls;
    listings.mockRestore();
    expect(made).toHaveLength(2);
    expect(length).toBeLessThan(10);
  });

  test("copies none that is as it was", () => {
    const { cover, rewind } = start();
    const { tiles, heights, stock } = cover;
    const same = rewind(() => [cover.tiles === tiles, cover.heights === heights, cover.stock === stock]);
    rewind(() => (cover.tiles[9] = 1));
    expect([same, cover.tiles === tiles, tiles[9]]).toEqual([[true, true, true], true, 1]);
  });
});
