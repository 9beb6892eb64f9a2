import { createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/collections/generated/index.js";

export const newGame = (options: { seed?: number; sendEvery?: number; tickRate?: number } = {}) =>
  createTestGame(protocol, { tickRate: 30, seed: 1, groups: { map: true }, ...options });

export type Game = ReturnType<typeof newGame>;
export type Connection = ReturnType<Game["connect"]>;

export const LOSSY = { kind: "datagram", latencyMs: 40, jitterMs: 15, loss: 0.2 } as const;
