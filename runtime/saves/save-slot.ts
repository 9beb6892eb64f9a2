import { type Lease, LeaseLost } from "./lease.js";
import { type WorldRecord, parseWorldRecord } from "./records.js";
import { type CheckedStore, swapRefused } from "./stores/checked-store.js";

/**
 * A world's key, for the holder of its lease. Each write is a swap against the text that it replaces, and no text comes
 * twice. So once a new holder has written, no write of an earlier one can land, however late it comes.
 */
export class SaveSlot {
  /** What the store held when this process last looked. */
  private stored: string | null = null;
  /** That of the last write that is known to have landed, and that of the last attempt. */
  private storedRevision: number = 0;
  private revision: number = 0;
  private hasWritten: boolean = false;
  /** The save that was read, until one of another schema or format has made a backup of it. */
  private loaded: { readonly text: string; readonly schema: string; readonly format: number | undefined } | null = null;

  constructor(
    readonly store: CheckedStore,
    readonly lease: Lease,
  ) {}

  get key(): string {
    return this.lease.key;
  }

  /** Whether earlier holders are shut out. */
  get isTaken(): boolean {
    return this.hasWritten;
  }

  async read(): Promise<WorldRecord | null> {
    const text = (this.stored = await this.store.get(this.key));
    // After the read, so that a process which has slept through its lease cannot write over its successor.
    await this.lease.renew();
    if (text === null) return null;
    const record = parseWorldRecord(text, this.key);
    this.revision = this.storedRevision = record.revision ?? 0;
    if (record.schema !== undefined) this.loaded = { text, schema: record.schema, format: record.format };
    return record;
  }

  /** Calls must not overlap. If one rejects with anything but `LeaseLost`, its write may still land before the next. */
  async write(record: WorldRecord): Promise<void> {
    const { store, key, loaded } = this;
    if (loaded && !record.finished && (loaded.schema !== record.schema || loaded.format !== record.format)) {
      await this.backUp(loaded.text, `${key}.schema-${loaded.schema}`);
      this.loaded = null;
    }
    const head = { netgen: record.netgen, revision: ++this.revision, writer: this.lease.id };
    const characters = record.characters?.length ? record.characters : undefined;
    const text = JSON.stringify({ ...head, ...record, ...head, characters });
    while (!(await store.swap(key, this.stored, text))) this.stored = await this.replaceable();
    this.stored = text;
    this.storedRevision = head.revision;
    this.hasWritten = true;
  }

  /** Only for a temporary world. A holder that has slept would take any other missing key for one that the store lost. */
  async delete(): Promise<void> {
    await this.store.delete(this.key);
    await this.lease.delete();
  }

  /** The text that is in the way, if it is this process's own or the store has gone back to it. */
  private async replaceable(): Promise<string | null> {
    const { key, lease } = this;
    const text = await this.store.get(key);
    if (text === this.stored) throw swapRefused(key);
    const { writer, revision = Infinity }: Partial<WorldRecord> =
      text === null ? { revision: 0 } : parseWorldRecord(text, key);
    if (writer === lease.id) return text;
    if (lease.isTemporary || revision >= this.storedRevision) throw new LeaseLost(key);
    await lease.renew();
    return text;
  }

  private async backUp(text: string, name: string): Promise<void> {
    for (let count = 1; ; count++) {
      const key = count === 1 ? name : `${name}.${count}`;
      if (await this.store.swap(key, null, text)) return;
      const backup = await this.store.get(key);
      if (backup === null) throw swapRefused(key);
      if (backup === text) return;
    }
  }
}
