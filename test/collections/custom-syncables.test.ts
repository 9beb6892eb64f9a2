import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Arena } from "../fixtures/collections/schema/arena.js";
import { copyIn, forceResync } from "../game.js";
import { LOSSY, newGame } from "../scenes/collections.js";

const tilesOf = ({ grid }: Arena) => Array.from({ length: 32 * 32 }, (_, i) => grid.get(i % 32, i >> 5));

function watchedArena() {
  const game = newGame();
  const connection = game.connect(LOSSY);
  const arena = game.server.spawn(Arena, ({ grid }) => grid.paint(1, 2, 3));
  game.settle();
  return { game, connection, arena, copy: copyIn(connection.client, arena) };
}

test("a tile grid reaches an early player, a late joiner and a resynced player over lossy links", () => {
  const { game, connection, arena, copy } = watchedArena();
  expect(copy.grid.get(1, 2)).toBe(3);
  const paintRow = (y: number) => {
    for (let x = 0; x < 32; x++) {
      arena.grid.paint(x, y, x + 1);
      game.step(1);
    }
  };
  paintRow(5);
  const late = game.connect(LOSSY);
  paintRow(6);
  forceResync(game, connection, () => paintRow(7));
  for (const each of [connection, late]) {
    expect(tilesOf(copyIn(each.client, arena))).toEqual(tilesOf(arena));
    expect(copyIn(each.client, arena).grid.painted).toBe(97);
  }
});

test("what onSyncRequested sends for a joiner reaches nobody else", () => {
  const { game, connection } = watchedArena();
  const sizes: number[] = [];
  connection.link.on("toClient", (bytes) => sizes.push(bytes.length));
  game.connect();
  game.step(10);
  expect(sizes.length).toBeGreaterThan(0);
  expect(Math.max(...sizes)).toBeLessThan(64);
});

test("a grid whose sync group is off reads as new, nested syncables too, and comes back whole", () => {
  const { game, connection, arena, copy } = watchedArena();
  game.server.setSyncGroup(connection.player, arena, "map", false);
  game.settle();
  arena.grid.paint(4, 4, 9);
  arena.grid.phase.enter("battle", 60);
  game.settle();
  expect([Math.max(...tilesOf(copy)), copy.grid.painted, copy.grid.phase.state]).toEqual([0, 0, "building"]);
  game.server.setSyncGroup(connection.player, arena, "map", true);
  game.settle();
  expect(tilesOf(copy)).toEqual(tilesOf(arena));
  expect([copy.grid.phase.state, copy.grid.phase.timeLimit.isRunning]).toEqual(["battle", true]);
});

test("a call in the tick that shows a syncable comes as part of its contents, and the next one runs", () => {
  const { game, connection, arena, copy } = watchedArena();
  const heard: string[] = [];
  copy.grid.phase.onTransition = (from, to) => heard.push(`${from}>${to}`);
  game.server.setSyncGroup(connection.player, arena, "map", false);
  game.settle();
  game.server.setSyncGroup(connection.player, arena, "map", true);
  arena.grid.paint(4, 4, 9);
  arena.grid.phase.enter("battle", 60);
  game.settle();
  expect([copy.grid.get(4, 4), copy.grid.phase.state, heard]).toEqual([9, "battle", []]);
  arena.grid.phase.enter("building", 60);
  game.settle();
  expect(heard).toEqual(["battle>building"]);
});

test("both sides hear of each transition of a nested state machine once, and a late joiner gets its state", () => {
  const { game, arena, copy } = watchedArena();
  const heard = [arena, copy].map(({ grid }) => {
    const transitions: string[] = [];
    grid.phase.onTransition = (from, to) => transitions.push(`${from}>${to}`);
    return transitions;
  });
  const { phase } = arena.grid;
  phase.enter("battle", 5);
  phase.enter("building", 5);
  phase.enter("battle", 1);
  game.step(40);
  const late = game.connect();
  game.settle();
  const expected = ["building>battle", "battle>building", "building>battle", "battle>over"];
  expect(heard).toEqual([expected, expected]);
  expect(copyIn(late.client, arena).grid.phase.state).toBe("over");
});

test("a syncable's RPCs have run by the time that the callbacks of their tick do", () => {
  const { game, connection } = watchedArena();
  const seen: number[] = [];
  connection.client.onSpawn(Arena, ({ grid }) => void seen.push(grid.get(1, 2)));
  game.server.spawn(Arena, ({ grid }) => grid.paint(1, 2, 8));
  game.settle();
  expect(seen).toEqual([3, 8]);
});

test.each(["chest", "state-machine", "tile-grid"])("the docs show %s.ts as it is tested", (name) => {
  const read = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8");
  const source = read(`../fixtures/collections/schema/${name}.ts`);
  expect(read("../../docs/syncables.md")).toContain("```ts\n" + `// schema/${name}.ts\n` + source + "```");
});
