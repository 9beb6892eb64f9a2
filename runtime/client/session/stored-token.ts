import { TOKEN_BYTES } from "../../wire/messages/hello.js";
import { messageOf } from "../../world/errors.js";
import type { GameRunner } from "../../world/reporter.js";

/** Where a client keeps its player's token. `sessionStorage` and `localStorage` fit. */
export interface TokenStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem?(key: string): void;
}

const NEEDS_KEY = "`storage` needs a `key` that names the game. Nothing is stored.";

/** A token that outlives the page. A browser may refuse any use of a storage, and the game then plays on without it. */
export class StoredToken {
  /** Whether the next page will find this one's token. */
  isKept: boolean = false;

  constructor(
    private readonly storage: TokenStorage,
    private readonly key: string,
    private readonly runner: GameRunner,
  ) {}

  /** Null for a connector that could lead to any server, unless the game has given a `key`. */
  static open(
    storage: TokenStorage,
    address: string | undefined,
    key: string | undefined,
    runner: GameRunner,
  ): StoredToken | null {
    if (address !== undefined || key)
      return new StoredToken(storage, `netgen:${address ?? ""}${key ? `#${key}` : ""}`, runner);
    runner.warn("key", `connect: with a connector of your own, ${NEEDS_KEY}`);
    return null;
  }

  /** With a `key`, the game has said that the two clients are in the same game. */
  clashesWith(other: StoredToken | null): boolean {
    const clashes = other?.storage === this.storage && other.key === this.key && !this.key.includes("#");
    if (clashes) this.runner.warn("key", `connect: with two clients at one address, ${NEEDS_KEY}`);
    return clashes;
  }

  read(): { token: Uint8Array; place: string } | undefined {
    const [numbers = "", ...place] = this.use(() => this.storage.getItem(this.key)?.split("@")) ?? [];
    const token = Uint8Array.from(numbers.split(","), Number);
    return token.length === TOKEN_BYTES ? { token, place: place.join("@") } : undefined;
  }

  write(token: Uint8Array, place: string): void {
    const text = token.join() + (place && `@${place}`);
    this.isKept = this.use(() => (this.storage.setItem(this.key, text), true)) ?? false;
  }

  clear(): void {
    const { storage, key } = this;
    this.use(() => (storage.removeItem ? storage.removeItem(key) : storage.setItem(key, "")));
  }

  private use<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.runner.warn("storage", `connect: the storage failed (${messageOf(error)}), so a reload loses the player.`);
      return undefined;
    }
  }
}
