import type { Machine } from "../machine.js";
import type { SaveStore } from "./store.js";
import { Turns } from "./turns.js";

const TURNS: WeakMap<SaveStore, Turns> = new WeakMap();
/** In `KEY.probe`, this says that the key has never been written. Any other text says that it has. */
const UNWRITTEN = "unwritten";
/** A `set` cannot be called back, so the next write of its key waits for it, for this many timeouts. */
const SET_PATIENCE = 10;

/**
 * A game's store, with a time limit on each call. If it has no `swap`, this makes one from `get` and `set`, and trusts
 * neither: some stores, when they are down, say "nothing here" to the one and "done" to the other.
 */
export class CheckedStore {
  private readonly turns: Turns;
  private readonly isTrusted: boolean;
  private callCount: number = 0;

  constructor(
    readonly given: SaveStore,
    readonly machine: Machine,
    private readonly timeoutMs: number,
  ) {
    this.turns = TURNS.get(given) ?? new Turns();
    TURNS.set(given, this.turns);
    this.isTrusted = given.swap !== undefined || given instanceof Map;
  }

  /** Whether a call waits for its answer. */
  get isBusy(): boolean {
    return this.callCount > 0;
  }

  /** Null only if the key is really empty. */
  async get(key: string): Promise<string | null> {
    const text = await this.ask(key);
    if (text !== null || this.isTrusted) return text;
    return this.inTime(this.turns.take(key, () => this.proveEmpty(key)));
  }

  /** If it rejects, the write may have happened, or may still happen. */
  async swap(key: string, expected: string | null, text: string): Promise<boolean> {
    if (!this.given.swap) return this.inTime(this.turns.take(key, () => this.readAndSet(key, expected, text)));
    const isDone: unknown = await this.inTime(this.given.swap(key, expected, text));
    if (typeof isDone === "boolean") return isDone;
    throw new TypeError(`The store's swap must give true or false, but gave a value of type ${typeof isDone}.`);
  }

  async delete(key: string): Promise<void> {
    if (!this.isTrusted) await this.inTime(this.given.delete?.(probeOf(key)));
    await this.inTime(this.given.delete?.(key));
  }

  private async readAndSet(key: string, expected: string | null, text: string): Promise<boolean> {
    const stored = (await this.ask(key)) ?? (this.isTrusted ? null : await this.proveEmpty(key));
    if (stored !== expected) return false;
    await this.setAndReadBack(key, text);
    if (!this.isTrusted && ((await this.ask(probeOf(key))) ?? UNWRITTEN) === UNWRITTEN) {
      await this.setAndReadBack(probeOf(key), "written");
    }
    return true;
  }

  /** One part of a store can be down while another is up, so a second key says whether the first may be empty. */
  private async proveEmpty(key: string): Promise<string | null> {
    const probe = await this.ask(probeOf(key));
    if (probe === null) await this.setAndReadBack(probeOf(key), UNWRITTEN);
    const text = await this.ask(key);
    if (text !== null || (probe ?? UNWRITTEN) === UNWRITTEN) return text;
    throw new Error(
      `The store gives nothing for ${JSON.stringify(key)}, which has been written. It is down, or has lost the key. ` +
        `If you removed the key to start afresh, remove ${JSON.stringify(probeOf(key))} too.`,
    );
  }

  private async setAndReadBack(key: string, text: string): Promise<void> {
    const isRefused = (await this.inTime(this.given.set(key, text), SET_PATIENCE * this.timeoutMs)) === false;
    if (!isRefused && (await this.ask(key)) === text) return;
    throw new Error(
      `The store did not keep ${JSON.stringify(key)}. It is down or full, or another process writes to it.`,
    );
  }

  private async ask(key: string): Promise<string | null> {
    const text = (await this.inTime(this.given.get(key))) ?? null;
    if (text === null || typeof text === "string") return text;
    throw new TypeError(
      `The store's get(${JSON.stringify(key)}) must give the string that was set, but gave a value of type ${typeof text}.`,
    );
  }

  private inTime<T>(answer: T | PromiseLike<T>, ms: number = this.timeoutMs): Promise<T> {
    this.callCount++;
    return new Promise<T>((resolve, reject) => {
      const fail = (): void => reject(new Error(`The store has not answered in ${this.timeoutMs} ms (timeoutMs).`));
      const cancel = this.machine.after(ms, fail);
      void Promise.resolve(answer).then(resolve, reject).finally(cancel);
    }).finally(() => this.callCount--);
  }
}

/** For a caller that would otherwise try the same swap for ever. */
export function swapRefused(key: string): Error {
  return new Error(`The store's swap of ${JSON.stringify(key)} gave false, although the key holds what was expected.`);
}

function probeOf(key: string): string {
  return `${key}.probe`;
}
