import type { SaveStore } from "./stores/store.js";

/** The options that {@link persist} and {@link characters} share. */
export interface KeepingOptions {
  /** The default is `folderStore("saves")`. */
  readonly store?: SaveStore;
  /** The game time between two saves. The default is 10,000. With `Infinity`, there is no such interval. */
  readonly intervalMs?: number;
  /** How long one call of the store may take. The default is 30,000. */
  readonly timeoutMs?: number;
  /** How long this process may be silent before another can take over from it. The default is 10,000. */
  readonly leaseMs?: number;
  /** For how long a close keeps trying the last save. The default is 20,000. */
  readonly retryMs?: number;
}

export type Times = Required<Omit<KeepingOptions, "store">> & { readonly waitMs: number };

/** `waitMs` has the caller's own default. */
export function timesOf(options: KeepingOptions, waitMs: number, method: string): Times {
  // The lease is shorter than the default grace period, so that clients are still trying when a successor has it.
  const { intervalMs = 10_000, timeoutMs = 30_000, leaseMs = 10_000, retryMs = 20_000 } = options;
  const check = (name: string, value: number, rule: string, holds: boolean): void => {
    if (typeof value !== "number" || !holds)
      throw new RangeError(`${method}: ${name} must be ${rule}, but is ${value}.`);
  };
  for (const [name, value] of Object.entries({ intervalMs, timeoutMs })) check(name, value, "above 0", value > 0);
  for (const [name, value] of Object.entries({ retryMs, waitMs })) check(name, value, "0 or more", value >= 0);
  check("leaseMs", leaseMs, "finite and above 0", leaseMs > 0 && leaseMs < Infinity);
  return { intervalMs, timeoutMs, leaseMs, retryMs, waitMs };
}

export function checkStore(store: SaveStore, method: string): void {
  if (typeof store?.get === "function" && typeof store.set === "function") return;
  throw new TypeError(`${method}: store must have get and set. For a folder, pass folderStore("path").`);
}
