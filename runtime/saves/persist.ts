import type { ServerTools } from "../server/tools.js";
import type { World } from "../world/world.js";
import { folderStore } from "./folder-store.js";
import { type LoadOptions, type LoadResult, checkUnused, loadWorld } from "./load.js";
import { SaveSlot } from "./save-slot.js";
import { saveWorld, toolsFor } from "./save.js";
import { savedSchemaOf } from "./schema.js";
import { CheckedStore, type SaveStore } from "./store.js";

/** Options of {@link persist}. */
export interface PersistOptions extends LoadOptions {
  /** The default is `folderStore("saves")`. */
  readonly store?: SaveStore;
  /** The name of this world in the store. The default is `"world"`. */
  readonly key?: string;
  /** The game time between two saves. The default is 10,000. With `Infinity`, only `save` and `close` save. */
  readonly intervalMs?: number;
  /** How long one call of the store may take. The default is 30,000. */
  readonly timeoutMs?: number;
}

/** A world that is being kept in a store. */
export interface Persistence extends LoadResult {
  /** Whether there was a save. If not, the game builds its first world. */
  readonly isLoaded: boolean;
  /** Saves the world now. It rejects if the save has not reached the store. */
  save(): Promise<void>;
  /** Saves for the last time. `server.close()` calls this, and a later call gives the same promise. */
  close(): Promise<void>;
}

/**
 * Loads a new server's world from a store, and then saves it at an interval and when the server closes. It rejects, and
 * never saves, if the store is down or the save cannot be loaded. Later failures are the server's `"error"` events.
 */
export async function persist(server: World, options: PersistOptions = {}): Promise<Persistence> {
  const { store = folderStore("saves"), key = "world", intervalMs = 10_000, timeoutMs = 30_000 } = options;
  const tools = toolsFor(server, "persist");
  for (const [name, value] of Object.entries({ intervalMs, timeoutMs })) {
    if (!(typeof value === "number" && value > 0))
      throw new RangeError(`persist: ${name} must be above 0, but is ${value}.`);
  }
  if (typeof key !== "string" || key === "") throw new TypeError("persist: key must be a name, as a string.");
  if (typeof store?.get !== "function" || typeof store.set !== "function") {
    throw new TypeError('persist: store must have get and set. For a folder, pass folderStore("path").');
  }
  // Both also hold with no save yet, so that a mistake shows on the first run and not on the second.
  savedSchemaOf(tools.protocol);
  checkUnused(tools, "persist");
  const slot = new SaveSlot(new CheckedStore(store, timeoutMs), key);
  const save = await slot.read();
  checkUnused(tools, "persist");
  const { dropped } = save ? loadWorld(server, save, options) : { dropped: [] };
  if (dropped.length > 0) {
    tools.reporter.warn("persist()", `The schema has no place for these parts of the save: ${dropped.join(", ")}.`);
  }
  return { isLoaded: save !== null, dropped, ...keepSaving(server, tools, slot, tools.settings.ticksIn(intervalMs)) };
}

function keepSaving(
  server: World,
  tools: ServerTools,
  slot: SaveSlot,
  intervalTicks: number,
): Pick<Persistence, "save" | "close"> {
  const { clock, reporter, closing } = tools;
  const report = (error: unknown): void => reporter.report("persist()", null, error);
  /** Each write waits for the one before it, however that one ends. */
  let writes: Promise<unknown> = Promise.resolve();
  let last: Promise<void> | null = null;
  let dueTick = clock.tick + intervalTicks;
  let isSaving = false;

  async function save(): Promise<void> {
    if (last) throw new Error("persist: this world has had its last save.");
    const world = saveWorld(server);
    const write = writes.then(() => slot.write(world));
    writes = write.catch(() => {});
    return write;
  }

  async function saveAfterTick(): Promise<void> {
    isSaving = true;
    dueTick = clock.tick + intervalTicks;
    await Promise.resolve();
    if (!last) await save().catch(report);
    isSaving = false;
  }

  const close = (): Promise<void> => (last ??= save());
  closing.add(() => close().catch(report));
  server.addLocal({ update: (): void => void (clock.tick >= dueTick && !isSaving && !last && saveAfterTick()) });
  return { save, close };
}
