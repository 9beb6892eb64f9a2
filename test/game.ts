/** What the tests of any game add to `createTestGame`. `scenes/` has the usual start of a game for each fixture. */
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Client, Entity, GameError, World } from "netgen";
import type { TestConnection, TestGame } from "netgen/testing";
import { serverToolsOf } from "../runtime/server/tools.js";

/** In ticks, at the default rate. */
export const SECOND = 30;

/** A world's copy of another world's entity. */
export function copyIn<E extends Entity>(world: World, entity: E) {
  return world.entity(entity.id) as E | null;
}

export function errorsOf(world: { on(name: "error", listener: (error: GameError) => void): unknown }) {
  const errors: GameError[] = [];
  world.on("error", (error) => errors.push(error));
  return errors;
}

export function warningsOf(...worlds: { on(name: "warning", listener: (text: string) => void): unknown }[]) {
  const warnings: string[] = [];
  for (const world of worlds) world.on("warning", (text) => warnings.push(text));
  return warnings;
}

export function fail(): never {
  throw new Error("boom");
}

/** What a request's promise comes to: its reply, or the code of its error. */
export function outcomeOf(reply: Promise<unknown>) {
  return reply.catch((error: { code: string }) => error.code);
}

/** An async handler's reply is logged in a microtask. */
export async function letHandlersReply() {
  await Promise.resolve();
}

/** Steps, and returns the most ticks by which what the client showed was behind the server. */
export function worstStaleness(game: TestGame, client: Client, ticks: number) {
  let worst = 0;
  for (let i = 0; i < ticks; i++) {
    game.step();
    worst = Math.max(worst, game.server.tick - client.serverTick);
  }
  return worst;
}

export function settledDifferences(game: TestGame, client: Client) {
  game.settle();
  return game.differences(client);
}

/** Cuts a datagram link for long enough that the server falls back on a baseline. */
export function forceResync(game: TestGame, { link, player }: TestConnection, meanwhile: () => void = () => {}) {
  link.configure({ loss: 1 });
  game.step(SECOND);
  meanwhile();
  // A silent player misses nothing, and so would need no baseline.
  serverToolsOf(game.server).sessions.of(player, "forceResync")!.parts.sender.wake();
  game.step(6 * SECOND);
  link.configure({ loss: 0 });
  game.step(SECOND);
  game.settle();
}

export function collectGarbage() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  collect();
  collect();
}

/** How many of these objects something still holds. */
export async function countKept(references: readonly WeakRef<object>[]) {
  // A WeakRef holds its object until the task that made it ends.
  await setImmediate();
  collectGarbage();
  return references.filter((reference) => reference.deref()).length;
}
