import type { Entity, Player, ServerOptions, World } from "netgen";
import { type ConnectOptions, type TestConnection, createTestGame } from "netgen/testing";
import { type Schema, protocol } from "../fixtures/model/generated/index.js";
import { Actor, Journal } from "../fixtures/model/schema/index.js";
import { copyIn } from "../game.js";

export type Seat = TestConnection<Schema>;

export const LOSSY = { kind: "datagram", latencyMs: 50, jitterMs: 30, loss: 0.25, duplicates: 0.2 } as const;

export function journalOf(world: World) {
  return world.local(Journal);
}

/** A game of the model schema, in which each world has a journal. */
export function startGame(options: Omit<ServerOptions<Schema>, "clock"> = {}) {
  const game = createTestGame(protocol, { seed: 1, groups: { gear: true }, locals: () => [new Journal()], ...options });
  const { server } = game;
  const spawnActor = (name: string, parent: Entity | null = null) =>
    server.spawn(Actor, (actor) => Object.assign(actor, { name, parent }));
  const spawnOwned = <E extends Entity>(type: new () => E, owner: Player<unknown>, values: Partial<E> = {}) =>
    server.spawn(type, (entity) => server.setOwner(Object.assign(entity, values), owner));
  return { game, server, journal: journalOf(server), spawnActor, spawnOwned };
}

/** The same with one client. `seen` is that client's journal. */
export function startWithClient(options: Parameters<typeof startGame>[0] = {}, link: ConnectOptions<Schema> = {}) {
  const started = startGame(options);
  const seat = started.game.connect(link);
  const copy = <E extends Entity>(entity: E) => copyIn(seat.client, entity)!;
  return { ...started, ...seat, seat, copy, seen: journalOf(seat.client) };
}
