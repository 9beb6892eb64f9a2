import type { SavePort } from "../../server/tools.js";
import { developmentHostOf } from "../../transports/development.js";
import { ifStartFails } from "../../transports/starting.js";
import type { Player } from "../../world/authority.js";
import { Entity } from "../../world/entity.js";
import type { World } from "../../world/world.js";
import type { EntitySave } from "../format.js";
import { Saver } from "../saver.js";
import { Lease } from "../lease.js";
import { type LoadOptions, droppedWarning, restoreEntity } from "../load.js";
import { type Machine, THIS_MACHINE } from "../machine.js";
import { type KeepingOptions, type Times, checkStore, timesOf } from "../options.js";
import { toolsFor } from "../save.js";
import { SaveSlot } from "../save-slot.js";
import { learnSchemaOrder } from "../schema-order.js";
import { CheckedStore } from "../stores/checked-store.js";
import { folderStore } from "../stores/folder-store.js";
import { LEASE_SUFFIX, type SaveStore } from "../stores/store.js";
import { Gate } from "./gate.js";
import { Reloading } from "./reloading.js";

/**
 * Options of {@link characters}. In a world that persists, the default store is that of `persist`, and `timeoutMs`,
 * `leaseMs` and `retryMs` are set there.
 */
export interface CharactersOptions extends LoadOptions<EntitySave>, KeepingOptions {
  /** How long a join waits for another world to let the character go. The default is 5,000. */
  readonly waitMs?: number;
}

/** The characters of the accounts that play in one world. */
export interface Characters {
  /** Resolves if another process takes this world's characters over. The server has closed by then. */
  readonly lost: Promise<Error>;
  /**
   * Brings the player's character into the world, and gives it to them. For an account that has none, and for a guest,
   * it calls `create`. If the character is in the world already, it returns that.
   */
  take<E extends Entity>(player: Player<unknown>, create: () => E): E;
  /** Whether the player's character has gone ahead of them in a `transfer`. `take` throws until `"stay"` or `"leave"`. */
  isAway(player: Player<unknown>): boolean;
  /** Stores all characters now, in one write with the world. It rejects if that has not reached the store. */
  save(): Promise<void>;
}

/**
 * Keeps a character for each account: an entity with its children, which one world at a time has. The server needs
 * `identify`. Call it after `persist`, if the world has that, and before you listen.
 */
export function characters(server: World, options: CharactersOptions = {}): Promise<Characters> {
  return charactersOn(THIS_MACHINE, server, options);
}

export async function charactersOn(machine: Machine, server: World, options: CharactersOptions): Promise<Characters> {
  const tools = toolsFor(server, "characters");
  const times = timesOf(options, options.waitMs ?? 5000, "characters");
  if (options.store !== undefined) checkStore(options.store, "characters");
  if (!tools.settings.identify) {
    throw new Error("characters needs accounts. Give createServer an `identify`, such as `(user) => user.id`.");
  }
  checkReady(tools);
  const { lastSave } = tools.closing;
  const saver =
    lastSave instanceof Saver
      ? await joinWorld(lastSave, options, times)
      : await startTemporaryWorld(machine, server, tools, options.store ?? folderStore("saves"), times);
  const { roster } = saver;
  checkReady(tools);
  const gate = (tools.handshakes.gate = new Gate(tools, machine, roster, saver, times.waitMs));
  tools.sessions.joins = roster.joins;
  roster.onUpdate = () => gate.expire();
  roster.reload = (player, trip) => {
    const loaded = restoreEntity(
      server,
      trip.back,
      { ...options, owner: player },
      (...args) => new Reloading(trip, ...args),
    );
    noteDropped(tools, saver, loaded.dropped);
    return loaded;
  };
  return {
    lost: saver.lost,
    take: (player, create) => take(server, tools, saver, options, player, create),
    isAway: (player) => {
      const session = tools.sessions.of(player, "isAway");
      return session !== null && roster.hasLent(session);
    },
    save: () => saver.save(),
  };
}

function checkReady({ closing, handshakes }: SavePort): void {
  if (closing.hasStarted) throw new Error("characters: this server has closed.");
  if (handshakes.gate) throw new Error("characters: call it once for a server. A character can have children.");
}

async function joinWorld(saver: Saver, options: CharactersOptions, times: Times): Promise<Saver> {
  const { store, key, lease } = saver.slot;
  const misplaced = (["timeoutMs", "leaseMs", "retryMs"] as const).find((name) => options[name] !== undefined);
  if (misplaced) throw new Error(`characters: this world persists, so give ${misplaced} to persist().`);
  if (options.store && options.store !== store.given) {
    const seen = await new CheckedStore(options.store, store.machine, times.timeoutMs).get(key + LEASE_SUFFIX);
    if (!seen?.includes(lease.id)) {
      throw new Error(
        "characters: pass the store that persist() has. After a crash, other worlds find the characters in this world's save.",
      );
    }
  }
  if (options.intervalMs !== undefined) saver.saveAtLeastEvery(options.intervalMs);
  await saver.fence(null);
  return saver;
}

/** Characters trade, so they must be written together. A world with no `persist` gets a key of its own for that. */
async function startTemporaryWorld(
  machine: Machine,
  server: World,
  tools: SavePort,
  given: SaveStore,
  times: Times,
): Promise<Saver> {
  const store = new CheckedStore(given, machine, times.timeoutMs);
  const lease = new Lease(store, `temporary-${machine.newId()}`, times.leaseMs, true);
  const saver = new Saver(server, tools, new SaveSlot(store, lease), times);
  await learnSchemaOrder(store, tools);
  await lease.tryTake();
  await saver.fence(null);
  if (tools.closing.lastSave) throw new Error("characters: await persist() before you call it, and call it once.");
  checkReady(tools);
  saver.start();
  ifStartFails(() => saver.abandon());
  return saver;
}

function take<E extends Entity>(
  server: World,
  tools: SavePort,
  saver: Saver,
  options: CharactersOptions,
  player: Player<unknown>,
  create: () => E,
): E {
  const { roster } = saver;
  const session = tools.sessions.of(player, "take");
  if (!session) throw new Error(`take: player ${player.id} has left.`);
  const visit = roster.of(session);
  if (visit?.replica) return visit.replica.entity as E;
  if (roster.hasLent(session)) {
    throw new Error(
      `take: player ${player.id} is moving, and their character has gone ahead. Ask isAway(player) first.`,
    );
  }
  if (visit ? visit.state !== "here" : tools.handshakes.hasAccount(session)) {
    throw new Error(`take: this world does not hold the character of player ${player.id}. They must join again.`);
  }
  const { entity, dropped, entityOf } = visit?.save
    ? restoreEntity<E>(server, visit.save, { ...options, owner: player })
    : { entity: create(), dropped: [], entityOf: (): undefined => undefined };
  if (!(entity instanceof Entity) || entity.isDestroyed) {
    throw new TypeError("take: create must return a living entity, as `() => server.spawn(Hero)` does.");
  }
  if (visit) roster.embody(visit, entity, entityOf);
  if (!tools.sessions.has(session)) throw new Error(`take: player ${player.id} has left.`);
  server.server!.setOwner(entity, player);
  noteDropped(tools, saver, dropped);
  return entity;
}

function noteDropped(tools: SavePort, { slot }: Saver, dropped: readonly string[]): void {
  for (const place of dropped) tools.reporter.warn(`characters() ${place}`, droppedWarning("a character", [place]));
  developmentHostOf(slot.store.given)?.noteDropped(dropped);
}
