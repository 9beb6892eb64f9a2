import type { SavePort } from "../server/tools.js";
import { developmentHostOf } from "../transports/development.js";
import { ifStartFails } from "../transports/starting.js";
import type { World } from "../world/world.js";
import { checkSave } from "./check-save.js";
import { withoutDeparted } from "./characters/without-departed.js";
import { restoreFinished } from "./finished-match.js";
import { Saver } from "./saver.js";
import { Lease } from "./lease.js";
import { type LoadOptions, type LoadResult, checkUnused, droppedWarning, restoreWorld } from "./load.js";
import { type Machine, THIS_MACHINE, sleep } from "./machine.js";
import { type KeepingOptions, checkStore, timesOf } from "./options.js";
import type { WorldRecord } from "./records.js";
import { toolsFor } from "./save.js";
import { SaveError } from "./save-error.js";
import { SaveSlot } from "./save-slot.js";
import { savedSchemaOf } from "./schema.js";
import { learnSchemaOrder } from "./schema-order.js";
import { CheckedStore } from "./stores/checked-store.js";
import { folderStore } from "./stores/folder-store.js";
import { namingFile } from "./stores/whereabouts.js";

const POLL_MS = 100;
/** A wait that is longer than this is not a deploy's handover, so somebody should hear of it. */
const QUIET_WAIT_MS = 2000;

/** Options of {@link persist}. */
export interface PersistOptions extends LoadOptions, KeepingOptions {
  /** The name of this world in the store. The default is `"world"`. */
  readonly key?: string;
  /** How long to wait for another process that has the key. The default is 60,000. */
  readonly waitMs?: number;
}

/** A world that is being kept in a store. */
export interface Persistence extends LoadResult {
  /** Whether there was a save. If not, or if its match has finished, the game builds a new world. */
  readonly isLoaded: boolean;
  /** Resolves if another process takes the key over. The server has closed by then, with no last save. */
  readonly lost: Promise<Error>;
  /** Saves the world now. It rejects if the save has not reached the store. */
  save(): Promise<void>;
  /**
   * Saves for the last time and gives the key up. It rejects if that save never lands. `server.close()` calls this, and
   * a later call gives the same promise.
   */
  close(): Promise<void>;
}

/**
 * Becomes the one writer of a world's key, loads a new server from it, and then saves at an interval and when the
 * server closes. It rejects, and leaves the save as it is, if the store is down, another process keeps the key, or the
 * save cannot be loaded. Later failures are the server's `"error"` events.
 */
export function persist(server: World, options: PersistOptions = {}): Promise<Persistence> {
  return persistOn(THIS_MACHINE, server, options);
}

export async function persistOn(machine: Machine, server: World, options: PersistOptions): Promise<Persistence> {
  const { store = folderStore("saves"), key = "world", waitMs = 60_000 } = options;
  const tools = toolsFor(server, "persist");
  const times = timesOf(options, waitMs, "persist");
  if (typeof key !== "string" || key === "") throw new TypeError("persist: key must be a name, as a string.");
  checkStore(store, "persist");
  // These also hold with no save yet, so that a mistake shows on the first run and not on the second.
  savedSchemaOf(tools.protocol);
  checkReady(tools);
  const checked = new CheckedStore(store, machine, times.timeoutMs);
  const lease = new Lease(checked, key, times.leaseMs);
  const saver = new Saver(server, tools, new SaveSlot(checked, lease), times);
  await waitForLease(lease, machine, tools, waitMs);
  try {
    const record = await namingFile(store, key, () => saver.slot.read());
    const result = await namingFile(store, key, () => load(server, tools, saver, record, options));
    developmentHostOf(store)?.noteDropped(result.dropped);
    // After the load, so that a save which is refused stays as it is.
    if (record) await saver.fence(record);
    await learnSchemaOrder(checked, tools);
    checkOpen(tools);
    saver.start();
    ifStartFails(() => saver.abandon());
    return { ...result, lost: saver.lost, save: () => saver.save(), close: () => saver.close() };
  } catch (error) {
    await lease.release();
    throw error;
  }
}

function checkReady(tools: SavePort): void {
  checkOpen(tools);
  checkUnused(tools, "persist");
}

function checkOpen({ closing }: SavePort): void {
  if (closing.hasStarted || closing.finish) throw new Error("persist: this server has closed.");
  if (closing.lastSave) throw new Error("persist: call it once for a server, and before characters().");
}

async function waitForLease(lease: Lease, machine: Machine, tools: SavePort, waitMs: number): Promise<void> {
  const startMs = machine.now();
  const name = `The save ${JSON.stringify(lease.key)}`;
  while (!(await lease.tryTake())) {
    const waitedMs = machine.now() - startMs;
    if (waitedMs >= waitMs) {
      throw new SaveError(
        name,
        `is still in use by ${lease.holderName} after ${waitMs} ms (waitMs). ` +
          "Close the server that has it, or give this world another key.",
      );
    }
    if (waitedMs >= QUIET_WAIT_MS) {
      tools.reporter.warn("lease", `${name} is in use by ${lease.holderName}. This server waits until it is free.`);
    }
    await sleep(machine, POLL_MS);
    checkReady(tools);
  }
}

async function load(
  server: World,
  tools: SavePort,
  { roster }: Saver,
  record: WorldRecord | null,
  options: LoadOptions,
): Promise<Pick<Persistence, "isLoaded" | "dropped">> {
  if (record?.netgen !== "world") {
    // A crash at the end of a match may have left characters here, and this world's first save replaces the record.
    const left = await roster.claims.review(record?.characters ?? []);
    checkReady(tools);
    for (const character of left) roster.add({ ...character, departed: true });
    if (record?.finished) restoreFinished(record.finished, tools);
    return { isLoaded: false, dropped: [] };
  }
  const { characters = [], writer: _writer, ...save } = record;
  checkSave(save, "world");
  const held = await roster.claims.review(characters);
  checkReady(tools);
  const restored = restoreWorld(server, withoutDeparted(save as never, held), options);
  roster.restore(held, restored);
  const { dropped } = restored;
  if (dropped.length > 0) {
    tools.reporter.warn("persist()", droppedWarning("the save", dropped));
  }
  return { isLoaded: true, dropped };
}
