/** The files were written once, each by the release that brought its format. They must load for good. */
import { readFileSync } from "node:fs";
import { Entity, type Server, SyncMap, SyncTimer } from "netgen";
import { loadEntity, loadWorld, saveWorld } from "netgen/saves";
import { expect, test } from "vitest";
import type { Ship } from "../fixtures/saves-golden/schema/index.js";
import { emptyGame, goldenGame } from "./golden-game.js";

function golden(format: number, kind: string) {
  const url = new URL(`../fixtures/saves-golden/format-${format}-${kind}.json`, import.meta.url);
  return JSON.parse(readFileSync(url, "utf8")) as ReturnType<typeof saveWorld>;
}

/** Reads live objects, with their classes and their identity, and nothing of the code that saves. */
function spell(value: unknown, seen: unknown[] = []): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (seen.includes(value)) return `object ${seen.indexOf(value)}`;
  seen.push(value);
  if (value instanceof Date) return value;
  if (value instanceof SyncTimer) return [value.duration, value.elapsed, value.isPaused, value.isDone];
  if (value instanceof Map || value instanceof SyncMap) return [...value].flat().map((part) => spell(part, seen));
  const isIterable = Symbol.iterator in value && !Array.isArray(value);
  const parts: [string, unknown][] = Object.entries(isIterable ? [...(value as Iterable<unknown>)] : value);
  if (value instanceof Entity) {
    const { isDestroyed, children, pawn } = value as Entity & { pawn?: Entity };
    parts.push(...Object.entries({ isDestroyed, children: [...children], pawn }));
  }
  const saved = parts.filter(([name]) => name !== "pendingInput");
  return [value.constructor.name, saved.map(([name, part]) => [name, spell(part, seen)])];
}

function stateOf(server: Server) {
  const entities = server.entities(Entity);
  const players = server.players.map(({ id, data, team, isSpectator, viewing }) => {
    return { id, data, team, isSpectator, viewing: typeof viewing === "string" ? viewing : viewing?.id };
  });
  const relations = entities.map((entity) => [entity.id, entity.ownerId, server.teamOf(entity)]);
  return [server.tick, relations, spell([[...entities], players])];
}

/** What only shows in who sees what. */
function viewsIn({ players, entities }: ReturnType<typeof saveWorld>) {
  return [
    players.map(({ audiences, overrides, interest, budgetBytes }) => [audiences, overrides, interest, budgetBytes]),
    entities.map(({ id, audiences, asleep, offspring, isNew }) => [id, audiences, asleep, offspring, isNew]),
  ];
}

test.each([1, 2, 3])("a world of format %i holds all that its game had, and its account finds its player", (format) => {
  const [game, original] = [emptyGame(), goldenGame(format).game];
  expect(loadWorld(game.server, golden(format, "world")).dropped).toEqual([]);
  expect(stateOf(game.server as never)).toEqual(stateOf(original.server as never));
  expect(viewsIn(saveWorld(game.server))).toEqual(viewsIn(golden(format, "world")));
  expect(game.connect({ data: "ada" }).player.id).toBe(1);
});

test.each([1, 2, 3])("an entity of format %i holds all that its game had", (format) => {
  const { entity, dropped } = loadEntity<Ship>(emptyGame().server, golden(format, "entity"));
  expect([spell(entity), dropped]).toEqual([spell(goldenGame(format).ship), []]);
});

test("a save is still written as the golden file of format 3 is", () => {
  const { entities, objects, names, words, classes } = saveWorld(goldenGame(3).game.server);
  expect(golden(3, "world")).toMatchObject({ entities, objects, names, words, classes });
});
