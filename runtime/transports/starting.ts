/** Lets a host take back what a game's start has taken, such as a lease, when that start throws before it has a server. */
import { AsyncLocalStorage } from "node:async_hooks";

type Undo = () => Promise<void>;

interface Starts {
  readonly storage: AsyncLocalStorage<Undo[]>;
  count: number;
}

/** On the global object, since the dev server and its game may each have a copy of netgen. */
const STARTS: unique symbol = Symbol.for("netgen.starts");
const shared = globalThis as { [STARTS]?: Starts };

export async function startOrUndo<T>(start: () => Promise<T>): Promise<T> {
  const starts = (shared[STARTS] ??= { storage: new AsyncLocalStorage(), count: 0 });
  const undos: Undo[] = [];
  starts.count++;
  try {
    return await starts.storage.run(undos, start);
  } catch (error) {
    for (const undo of undos) await undo();
    throw error;
  } finally {
    // While it is on, every promise of the process costs more.
    if (--starts.count === 0) starts.storage.disable();
  }
}

/** Outside `startOrUndo` it does nothing. `undo` must not reject. */
export function ifStartFails(undo: Undo): void {
  shared[STARTS]?.storage.getStore()?.push(undo);
}
