import { checkSave, parseSave } from "./check-save.js";
import type { WorldSave } from "./format.js";
import { sha256 } from "./schema.js";
import type { CheckedStore } from "./store.js";

/** One key of a store. It replaces only a save that this process has loaded or written, or an older one. */
export class SaveSlot {
  /** The newest save that this process knows. */
  private known: { readonly text: string; readonly revision: number; readonly schema: string } | null = null;
  /** The hashes of the writes that have failed since. Such a write may have arrived all the same. */
  private readonly doubtful: Set<string> = new Set();
  private lastRevision: number = 0;
  private readonly name: string;

  constructor(
    private readonly store: CheckedStore,
    private readonly key: string,
  ) {
    this.name = `The save ${JSON.stringify(key)}`;
  }

  async read(): Promise<WorldSave | null> {
    const text = await this.store.read(this.key);
    if (text === null) return null;
    const save = this.parse(text);
    this.lastRevision = save.revision ?? 0;
    this.known = { text, revision: this.lastRevision, schema: save.schema };
    return save;
  }

  /** Calls must not overlap. */
  async write(save: WorldSave): Promise<void> {
    const { store, key, known } = this;
    this.checkReplaceable(await store.read(key));
    if (known && known.schema !== save.schema) await store.write(`${key}.schema-${known.schema}`, known.text);
    const revision = ++this.lastRevision;
    const { players, entities, ...head } = save;
    const text = JSON.stringify({ ...head, revision, players, entities });
    try {
      await store.write(key, text);
    } catch (error) {
      this.doubtful.add(sha256(text));
      throw error;
    }
    this.known = { text, revision, schema: save.schema };
    this.doubtful.clear();
  }

  private checkReplaceable(stored: string | null): void {
    const { known } = this;
    if (stored === null || stored === known?.text || this.doubtful.has(sha256(stored))) return;
    const { revision = Infinity } = this.parse(stored);
    if (known && revision < known.revision) return;
    throw new Error(
      `${this.name} is newer than the one that this process knows, so it was not overwritten. ` +
        "Run one process for each key, and start the next only when the last has closed.",
    );
  }

  private parse(text: string): WorldSave {
    const save = parseSave(text, this.name);
    checkSave(save, "world");
    return save as WorldSave;
  }
}
