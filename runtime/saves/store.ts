import { randomUUID } from "node:crypto";

/** Where `persist` keeps text. A Keyv, a `Map` and most Redis clients fit as they are. */
export interface SaveStore {
  /** Gives the text, or undefined or null if there is none. It may be async. */
  get(key: string): unknown;
  /** It may be async. To fail, it throws or gives `false`. */
  set(key: string, text: string): unknown;
}

/** The stores that never swallow an error, so that their answers need no proof. */
export const HONEST_STORES: WeakSet<SaveStore> = new WeakSet();

/** Some stores, when they are down, say "nothing here" to `get` and "done" to `set`. This believes neither. */
export class CheckedStore {
  constructor(
    private readonly store: SaveStore,
    private readonly timeoutMs: number,
  ) {}

  /** Null only if the store has just shown that it works. */
  async read(key: string): Promise<string | null> {
    const text = await this.get(key);
    if (text !== null || HONEST_STORES.has(this.store)) return text;
    await this.write(`${key}.probe`, randomUUID());
    return this.get(key);
  }

  async write(key: string, text: string): Promise<void> {
    const isRefused = (await this.inTime(this.store.set(key, text))) === false;
    if (!isRefused && (HONEST_STORES.has(this.store) || (await this.get(key)) === text)) return;
    throw new Error(
      `The store did not keep ${JSON.stringify(key)}. It is down or full, or another process writes to it.`,
    );
  }

  private async get(key: string): Promise<string | null> {
    const text = (await this.inTime(this.store.get(key))) ?? null;
    if (text === null || typeof text === "string") return text;
    throw new TypeError(
      `The store's get(${JSON.stringify(key)}) must give the string that was set, but gave a value of type ${typeof text}.`,
    );
  }

  private async inTime(answer: unknown): Promise<unknown> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((_, reject) => {
      const fail = (): void => reject(new Error(`The store has not answered in ${this.timeoutMs} ms (timeoutMs).`));
      timer = setTimeout(fail, Math.min(this.timeoutMs, 2 ** 31 - 1));
    });
    return Promise.race([answer, late]).finally(() => clearTimeout(timer));
  }
}
