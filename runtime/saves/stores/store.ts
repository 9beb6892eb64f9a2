/** Where `persist` and `characters` keep text. Each method may be async, and throws to fail. */
export interface SaveStore {
  /** Gives the text, or undefined or null if there is none. */
  get(key: string): unknown;
  /** It may also give `false` to fail. */
  set(key: string, text: string): unknown;
  /**
   * In one atomic step: if the key holds `expected`, where null means nothing, stores `text` and gives true. Otherwise
   * it gives false. The `get` of a store that has `swap` must throw when the store is down.
   */
  swap?(key: string, expected: string | null, text: string): boolean | PromiseLike<boolean>;
  /** Removes a key, if it is there. */
  delete?(key: string): unknown;
}

/** A store that has every method. */
export interface AtomicStore extends SaveStore {
  get(key: string): Promise<string | null>;
  set(key: string, text: string): Promise<void>;
  swap(key: string, expected: string | null, text: string): Promise<boolean>;
  delete(key: string): Promise<void>;
}

/** The lease of a world is under its key with this ending. */
export const LEASE_SUFFIX = ".lease";
