import type { SavePort } from "../server/tools.js";
import type { Player } from "../world/authority.js";
import type { Entity } from "../world/entity.js";
import type { World } from "../world/world.js";
import { checkSave } from "./check-save.js";
import type { EntitySave, Save, WorldSave } from "./format.js";
import { link } from "./linking.js";
import { Loading } from "./loading.js";
import { addPlayers, restoreView } from "./players.js";
import { roomForIds, roomForTicks } from "./room.js";
import { toolsFor } from "./save.js";

/** Options of {@link loadWorld}. */
export interface LoadOptions<S extends Save = WorldSave> {
  /** Mends a copy of the save before it is fitted to the schema. It changes that copy, or returns another. */
  readonly migrate?: ((save: S) => S | void) | undefined;
  /** Paths from `dropped` that are to be discarded for good, as in `["Ghost", "Hero.bag[].colour"]`. */
  readonly forget?: readonly string[] | undefined;
}

/** Options of {@link loadEntity}. */
export interface LoadEntityOptions extends LoadOptions<EntitySave> {
  /** Who owns the entity and its children, already when their hooks run. The default is nobody. */
  readonly owner?: Player<unknown> | null;
}

/** What a load has left out of the game. */
export interface LoadResult {
  /**
   * What the schema has no place for, as in `Ghost` and `Hero.bag[].colour`. Later saves keep it until `forget` names
   * it. Also the references that led out of the save, and are null now.
   */
  readonly dropped: string[];
}

/** A load may give new ids, so these look up by those of the save. */
export interface RestoredWorld extends LoadResult {
  entityOf(savedId: number): Entity | undefined;
  playerOf(savedId: number): Player<unknown> | undefined;
  /** If that entity is only kept, later saves leave it out, with all below it. */
  discardKept(savedId: number): void;
}

/**
 * Makes a new server go on from a saved world. Its players are in their grace period. If the save cannot be loaded, it
 * throws `SaveError`, and the server stays empty.
 */
export function loadWorld(server: World, save: unknown, options: LoadOptions = {}): LoadResult {
  return { dropped: restoreWorld(server, save, options).dropped };
}

export function restoreWorld(server: World, save: unknown, options: LoadOptions = {}): RestoredWorld {
  const tools = toolsFor(server, "loadWorld");
  const { clock, settings, lifecycle, sessions, simulation, reporter } = tools;
  const world = prepare(save, "world", options);
  checkUnused(tools, "loadWorld");
  const [entityIds, playerIds] = [
    roomForIds(world.entities, world.lastEntityId),
    roomForIds(world.players, world.lastPlayerId),
  ];
  for (const player of world.players) player.id = playerIds.idOf(player.id);
  for (const player of world.players) if (typeof player.view === "number") player.view = playerIds.idOf(player.view);
  for (const entity of world.entities) if (entity.owner) entity.owner = playerIds.idOf(entity.owner);
  const loading = new Loading(tools, world, options.forget ?? [], ({ id }) => entityIds.idOf(id));
  const before = {
    tick: clock.tick,
    seed: settings.seed,
    draws: simulation.draws,
    lastEntityId: 0,
    lastPlayerId: 0,
  };
  // A server that has waited for its save may be past the saved tick. Its ticks never go back.
  const tick = Math.max(roomForTicks(world.tick), clock.tick);
  try {
    setCounters(tools, { ...world, tick, lastEntityId: entityIds.last, lastPlayerId: playerIds.last });
    loading.read();
    addPlayers(loading.reader.players, tools);
    loading.enter(({ owner = 0 }) => (sessions.byId.has(owner) ? owner : 0));
    for (const player of world.players) restoreView(player, loading, tools);
    for (const { id, input, inputAge = 0, owner = 0 } of world.entities) {
      const replica = input && loading.replicas.get(id);
      if (replica?.kind.type.input) sessions.byId.get(owner)?.parts.inputs.hold?.renew(replica, clock.tick - inputAge);
    }
    simulation.resume(world.seed, world.draws);
    loading.commit();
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
  if (entityIds.hasMoved || playerIds.hasMoved) {
    reporter.warn("new ids", "This world was running out of ids, so the load has given lower ones, in the same order.");
  }
  if (tick < world.tick) {
    reporter.warn(
      "new ticks",
      `This world was running out of ticks, so it goes on from ${tick} and not ${world.tick}.`,
    );
  }
  return {
    dropped: [...loading.reader.findings.dropped],
    entityOf: (id) => loading.replicas.get(id)?.entity,
    playerOf: (id) => sessions.byId.get(playerIds.idOf(id))?.parts.player,
    discardKept: (id) => loading.reader.kept.get(id)?.discard(),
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
  const { entity, dropped } = restoreEntity<E>(server, save, options);
  return { entity, dropped };
}

export function restoreEntity<E extends Entity>(
  server: World,
  save: unknown,
  options: LoadEntityOptions,
  start: (...args: ConstructorParameters<typeof Loading>) => Loading = (...args) => new Loading(...args),
): Pick<RestoredWorld, "dropped" | "entityOf"> & { readonly entity: E } {
  const tools = toolsFor(server, "loadEntity");
  const { owner } = options;
  const family = prepare(save, "entity", options);
  if (owner && !tools.sessions.of(owner, "loadEntity")) throw new Error(`loadEntity: player ${owner.id} has left.`);
  const loading = start(tools, family, options.forget ?? [], () => ++tools.lifecycle.lastId);
  try {
    loading.read();
    loading.enter(() => (owner && tools.sessions.byId.has(owner.id) ? owner.id : 0));
    loading.commit();
  } catch (error) {
    loading.undo();
    throw error;
  } finally {
    tools.lifecycle.loader = null;
  }
  const entity = loading.replicas.get(family.entities[0]!.id)!.entity as E;
  return { entity, dropped: [...loading.reader.findings.dropped], entityOf: (id) => loading.replicas.get(id)?.entity };
}

export function droppedWarning(what: string, dropped: readonly string[]): string {
  return (
    `The game does not get these parts of ${what}: ${dropped.join(", ")}. What the schema has no place for stays in ` +
    "later saves until the option forget names it. A reference to an entity outside the save is null."
  );
}

export function checkUnused({ lifecycle, sessions, broadcast, closing }: SavePort, method: string): void {
  if (closing.hasStarted) throw new Error(`${method}: this server has closed.`);
  if (lifecycle.lastId === 0 && sessions.lastId === 0 && broadcast.receivers.length === 0) return;
  throw new Error(`${method} needs a new server. Call it before you spawn, listen or record.`);
}

/** A linked copy, which the load may change. */
function prepare<S extends Save>(save: unknown, kind: S["netgen"], { migrate, forget = [] }: LoadOptions<S>): S {
  if (!Array.isArray(forget) || forget.some((path) => typeof path !== "string")) {
    throw new TypeError('forget must be a list of paths, as in ["Ghost", "Hero.bag[].colour"].');
  }
  checkSave(save, kind);
  const { save: copy, shared } = link(save as S);
  if (!migrate) return copy;
  const migrated: unknown = migrate(copy) ?? copy;
  if (migrated instanceof Promise)
    throw new TypeError("migrate must not be async. Await what it needs before the load.");
  checkSave(migrated, kind);
  return link(migrated as S, shared).save;
}

type Counters = Pick<WorldSave, "tick" | "seed" | "draws" | "lastEntityId" | "lastPlayerId">;

function setCounters({ clock, settings, simulation, lifecycle, sessions }: SavePort, counters: Counters): void {
  clock.resume(counters.tick);
  settings.seed = counters.seed;
  simulation.resume(counters.seed, counters.draws);
  lifecycle.lastId = counters.lastEntityId;
  sessions.lastId = counters.lastPlayerId;
}
