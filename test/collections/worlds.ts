import { createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/collections/generated/index.js";

export const newGame = (options: { seed?: number; sendEvery?: number; tickRate?: number } = {}) =>
  createTestGame(protocol, { tickRate: 30, seed: 1, groups: { map: true }, ...options });

export type Game = ReturnType<typeof newGame>;
export type Connection = ReturnType<Game["connect"]>;

export const LOSSY = { kind: "datagram", latencyMs: 40, jitterMs: 15, loss: 0.2 } as const;

/** The client's copy of a server's entity. */
export function copyOn<E extends { readonly id: number }>({ client }: Connection, entity: E): E {
  return client.entity(entity.id) as unknown as E;
}

/** Cuts the link for long enough that the server falls back on a baseline. */
export function forceResync(game: Game, { link }: Connection, meanwhile: () => void = () => {}): void {
  link.configure({ loss: 1 });
  game.step(30);
  meanwhile();
  game.step(6 * 30);
  link.configure({ loss: 0 });
  game.step(30);
  game.settle();
}
