/** Adds to a refusal which file it is about, and how to go on. */
import { SaveError } from "../save-error.js";
import type { SaveStore } from "./store.js";

export interface Whereabouts {
  readonly file: string;
  /** The file that has the save before it, if there is one. */
  readonly backup: string | undefined;
}

/** Written by each store that keeps its keys in files. */
export const FILES_OF: WeakMap<SaveStore, (key: string) => Promise<Whereabouts>> = new WeakMap();

/** The load of a world reads other keys too, and the innermost is the one at fault. */
const located: WeakSet<SaveError> = new WeakSet();

/** Runs what reads `key`, and names the file in any `SaveError`. */
export async function namingFile<T>(
  store: SaveStore,
  key: string,
  read: () => Promise<T>,
  cureFor: (whereabouts: Whereabouts) => string = cureForSave,
): Promise<T> {
  try {
    return await read();
  } catch (error) {
    const find = FILES_OF.get(store);
    if (!find || !(error instanceof SaveError) || located.has(error)) throw error;
    const problem = `${error.message.slice(error.path.length + 1)}\n${cureFor(await find(key))}`;
    const named = new SaveError(error.path, problem, error.cause === undefined ? {} : { cause: error.cause });
    located.add(named);
    throw named;
  }
}

function cureForSave({ file, backup }: Whereabouts): string {
  const restore = backup ? `copy the save before it, ${backup}, over it` : "restore it from a backup of your own";
  return `The file is ${file}, and has not been changed.\nIf it is damaged, ${restore}. To start without it, move it away.`;
}
