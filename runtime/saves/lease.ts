import { parseSave } from "./check-save.js";
import type { ProcessId } from "./machine.js";
import { SaveError } from "./save-error.js";
import { type CheckedStore, swapRefused } from "./stores/checked-store.js";
import { LEASE_SUFFIX } from "./stores/store.js";
import { type Whereabouts, namingFile } from "./stores/whereabouts.js";

/** The holder renews this often in one `leaseMs`. */
export const RENEWALS = 6;

/** What `KEY.lease` holds. A lease that has been given back has only its `term`. */
interface LeaseRecord {
  /** Counts the holders. */
  readonly term: number;
  readonly holder?: {
    readonly id: string;
    readonly process: ProcessId;
    readonly leaseMs: number;
    /** By the holder's clock. */
    readonly until: number;
    readonly renewals: number;
  };
}

/** Another process has the world's key now, so this one must write no more. */
export class LeaseLost extends Error {
  constructor(key: string) {
    super(
      `Another process has taken over the save ${JSON.stringify(key)}, so this server has stopped and saves no more. ` +
        "This process was paused or cut off from the store for longer than leaseMs, or another program wrote to the key.",
    );
  }
}

/**
 * Says which process may run a world. It only decides who waits for whom: a wrong clock can end a lease early, and
 * what keeps the data safe even then is the swap in `SaveSlot`.
 */
export class Lease {
  /** Names the holder, here and in what it writes. */
  readonly id: string;
  private readonly leaseKey: string;
  /** The stored text as this process last saw it, and since when it has looked so. */
  private seen: { readonly text: string | null; readonly sinceMs: number } | null = null;
  private written: string | null = null;
  private isDeleted: boolean = false;
  private term: number = 0;
  private renewals: number = 0;

  constructor(
    private readonly store: CheckedStore,
    readonly key: string,
    readonly leaseMs: number,
    /** A temporary world's keys are deleted by whoever takes over from it, so a key that is gone is not its own. */
    readonly isTemporary: boolean = false,
  ) {
    this.id = store.machine.newId();
    this.leaseKey = key + LEASE_SUFFIX;
  }

  /** For messages. */
  get holderName(): string {
    const process = this.parse(this.seen?.text ?? null).holder?.process;
    return process ? `process ${process.pid} on ${process.place.split(" ")[0]}` : "another process";
  }

  /** Takes the lease if it is free or its holder is gone. The second can take several calls to find out. */
  async tryTake(): Promise<boolean> {
    const askedMs = this.store.machine.now();
    const { text, record } = await this.read();
    if (!this.isOver(record, askedMs - this.seen!.sinceMs)) return false;
    this.term = record.term + 1;
    this.isDeleted = false;
    return this.write(text, this.held());
  }

  /** A lease that has run out is still this process's until another takes it. Throws `LeaseLost` after that. */
  async renew(): Promise<void> {
    for (let text = this.written; !(await this.write(text, this.held()));) {
      const stored = await this.read();
      if (stored.text === text) throw swapRefused(this.leaseKey);
      // An earlier term means that the store has lost writes, as Redis can in a restart.
      const isForgotten = stored.record.term < this.term && !this.isTemporary;
      if (stored.record.holder?.id !== this.id && !isForgotten) throw new LeaseLost(this.key);
      text = stored.text;
    }
  }

  /** Never rejects: a lease that cannot be given back runs out. */
  async release(): Promise<void> {
    if (this.isDeleted) return;
    try {
      // A renewal that is still on its way can get in between once.
      for (let attempts = 0; attempts < 2; attempts++) {
        const { text, record } = await this.read();
        if (record.holder?.id !== this.id || (await this.write(text, { term: this.term }))) return;
      }
    } catch {
      return;
    }
  }

  /** Only for a temporary world, whose key is never used again. */
  async delete(): Promise<void> {
    await this.store.delete(this.leaseKey);
    this.isDeleted = true;
  }

  /**
   * The holder's date only shortens the wait, and never to nothing: its clock may be wrong, and after an outage of the
   * store a living holder needs a moment to renew.
   */
  private isOver({ holder }: LeaseRecord, unchangedMs: number): boolean {
    const { machine } = this.store;
    if (!holder || holder.id === this.id || machine.hasEnded(holder.process)) return true;
    return unchangedMs >= (machine.date() > holder.until ? (1.5 * holder.leaseMs) / RENEWALS : holder.leaseMs);
  }

  private held(): LeaseRecord {
    const { id, term, leaseMs } = this;
    const { machine } = this.store;
    const until = machine.date() + leaseMs;
    return { term, holder: { id, process: machine.process, leaseMs, until, renewals: ++this.renewals } };
  }

  private async read(): Promise<{ text: string | null; record: LeaseRecord }> {
    const { store, leaseKey } = this;
    const text = await store.get(leaseKey);
    const cure = ({ file }: Whereabouts): string =>
      `Delete ${file}, while no server runs. It holds no part of the game.`;
    const record = await namingFile(store.given, leaseKey, async () => this.parse(text), cure);
    if (this.seen?.text !== text) this.seen = { text, sinceMs: this.store.machine.now() };
    return { text, record };
  }

  private async write(expected: string | null, record: LeaseRecord): Promise<boolean> {
    const text = JSON.stringify(record);
    const isDone = await this.store.swap(this.leaseKey, expected, text);
    if (isDone) this.written = text;
    return isDone;
  }

  private parse(text: string | null): LeaseRecord {
    const name = `The key ${JSON.stringify(this.leaseKey)}`;
    const record = text === null ? { term: 0 } : (parseSave(text, name) as LeaseRecord | null);
    if (Number.isSafeInteger(record?.term)) return record!;
    throw new SaveError(name, "holds something other than a lease. Remove it, or give the world another key.");
  }
}
