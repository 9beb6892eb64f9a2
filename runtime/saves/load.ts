import type { ServerTools } from "../server/tools.js";
import type { Player } from "../world/authority.js";
import type { Entity } from "../world/entity.js";
import type { World } from "../world/world.js";
import { checkSave } from "./check-save.js";
import type { EntitySave, Save, WorldSave } from "./format.js";
import { Loading } from "./loading.js";
import { addPlayers, restoreView } from "./players.js";
import { toolsFor } from "./save.js";

/** Options of {@link loadWorld}. */
export interface LoadOptions<S extends Save = WorldSave> {
  /** Mends a copy of the save before it is fitted to the schema. It changes that copy, or returns another. */
  readonly migrate?: ((save: S) => S | void) | undefined;
}

/** Options of {@link loadEntity}. */
export interface LoadEntityOptions extends LoadOptions<EntitySave> {
  /** Who owns the entity and its children, already when their hooks run. The default is nobody. */
  readonly owner?: Player<unknown> | null;
}

/** What a load has left out. */
export interface LoadResult {
  /** The classes and members that the schema has no place for, as in `Ghost` and `Hero.bag[].colour`. */
  readonly dropped: string[];
}

/**
 * Makes a new server go on from a saved world. Its players are in their grace period. If the save cannot be loaded, it
 * throws `SaveError`, and the server stays empty.
 */
export function loadWorld(server: World, save: unknown, options: LoadOptions = {}): LoadResult {
  return { dropped: restoreWorld(server, save, options).dropped };
}

/** `loadWorld`, which also says what it has made of the ids in the save. */
export function restoreWorld(
  server: World,
  save: unknown,
  options: LoadOptions,
): LoadResult & {
  entityOf(savedId: number): Entity | undefined;
  playerOf(savedId: number): Player<unknown> | undefined;
} {
  const tools = toolsFor(server, "loadWorld");
  const { clock, settings, lifecycle, sessions, core } = tools;
  const world = prepare(save, "world", options);
  const loading = new Loading(tools, world);
  checkUnused(tools, "loadWorld");
  const before = {
    tick: clock.tick,
    seed: settings.seed,
    draws: core.simulation.draws,
    lastEntityId: 0,
    lastPlayerId: 0,
  };
  try {
    // A server that has waited for its save may be past the saved tick. Its ticks never go back.
    setCounters(tools, {
      ...world,
      tick: Math.max(world.tick, clock.tick),
      lastEntityId: world.entities.reduce((last, { id }) => Math.max(last, id), world.lastEntityId),
      lastPlayerId: world.players.reduce((last, { id }) => Math.max(last, id), world.lastPlayerId),
    });
    loading.read();
    addPlayers(loading.reader.players, tools);
    loading.enter(({ owner = 0 }) => (sessions.byId.has(owner) ? owner : 0));
    for (const player of world.players) restoreView(player, loading.replicas, tools);
    for (const { id, input, inputAge = 0, owner = 0 } of world.entities) {
      const replica = input && loading.replicas.get(id);
      if (replica?.kind.type.input) sessions.byId.get(owner)?.parts.inputs.hold?.renew(replica, clock.tick - inputAge);
    }
    core.simulation.resume(world.seed, world.draws);
  } catch (error) {
    loading.undo();
    for (const { id } of sessions.players)
      sessions.remove(id, { code: "shutdown", message: "The load has failed." }, true);
    sessions.findLoaded = null;
    setCounters(tools, before);
    throw error;
  } finally {
    lifecycle.loader = null;
  }
  return {
    dropped: [...loading.reader.findings.dropped],
    entityOf: (id) => loading.replicas.get(id)?.entity,
    playerOf: (id) => sessions.byId.get(id)?.parts.player,
  };
}

/**
 * Brings a saved entity and its children into a world, under new ids. If the save cannot be loaded, it throws
 * `SaveError`, and none of them enters.
 */
export function loadEntity<E extends Entity = Entity>(
  server: World,
  save: unknown,
  options: LoadEntityOptions = {},
): LoadResult & { readonly entity: E } {
  const tools = toolsFor(server, "loadEntity");
  const { owner } = options;
  const family = prepare(save, "entity", options);
  if (owner && !tools.sessions.of(owner, "loadEntity")) throw new Error(`loadEntity: player ${owner.id} has left.`);
  const loading = new Loading(tools, family);
  try {
    loading.read();
    loading.enter(() => (owner && tools.sessions.byId.has(owner.id) ? owner.id : 0));
  } catch (error) {
    loading.undo();
    throw error;
  } finally {
    tools.lifecycle.loader = null;
  }
  const entity = loading.replicas.get(family.entities[0]!.id)!.entity as E;
  return { entity, dropped: [...loading.reader.findings.dropped] };
}

export function checkUnused({ lifecycle, sessions, broadcast, closing }: ServerTools, method: string): void {
  if (closing.hasStarted) throw new Error(`${method}: this server has closed.`);
  if (lifecycle.lastId === 0 && sessions.lastId === 0 && broadcast.receivers.length === 0) return;
  throw new Error(`${method} needs a new server. Call it before you spawn, listen or record.`);
}

function prepare<S extends Save>(save: unknown, kind: S["netgen"], { migrate }: LoadOptions<S>): S {
  checkSave(save, kind);
  if (!migrate) return save as S;
  const copy = structuredClone(save) as S;
  const migrated: unknown = migrate(copy) ?? copy;
  if (migrated instanceof Promise)
    throw new TypeError("migrate must not be async. Await what it needs before the load.");
  checkSave(migrated, kind);
  return migrated as S;
}

type Counters = Pick<WorldSave, "tick" | "seed" | "draws" | "lastEntityId" | "lastPlayerId">;

function setCounters({ clock, settings, core, lifecycle, sessions }: ServerTools, counters: Counters): void {
  clock.resume(counters.tick);
  settings.seed = counters.seed;
  core.simulation.resume(counters.seed, counters.draws);
  lifecycle.lastId = counters.lastEntityId;
  sessions.lastId = counters.lastPlayerId;
}
