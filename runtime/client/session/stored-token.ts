import { TOKEN_BYTES } from "../../wire/messages/hello.js";
import { messageOf } from "../../world/errors.js";
import type { GameRunner } from "../../world/reporter.js";

/** Where a client keeps its player's token. `sessionStorage` and `localStorage` fit. */
export interface TokenStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem?(key: string): void;
}

/** A token that outlives the page. A browser may refuse any use of a storage, and the game then plays on without it. */
export class StoredToken {
  /** Whether the next page will find this one's token. */
  isKept: boolean = false;
  private readonly key: string;

  /** The URL's query is no part of the key, since it often holds a ticket that is new for each page. */
  constructor(
    private readonly storage: TokenStorage,
    url: string,
    private readonly runner: GameRunner,
  ) {
    this.key = `netgen:${url.split("?")[0]}`;
  }

  read(): Uint8Array | undefined {
    const bytes = this.use(() => this.storage.getItem(this.key)?.split(","));
    return bytes?.length === TOKEN_BYTES ? Uint8Array.from(bytes, Number) : undefined;
  }

  write(token: Uint8Array): void {
    this.isKept = this.use(() => (this.storage.setItem(this.key, token.join()), true)) ?? false;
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
