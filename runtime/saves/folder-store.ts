import { mkdir, readFile, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { decodeSave } from "./check-save.js";
import { HONEST_STORES, type SaveStore } from "./store.js";

/** Keeps each key in `folder` as `KEY.json`, and what that held before as `KEY.json.previous`. */
export function folderStore(folder: string): SaveStore {
  const root = resolve(folder);
  const tidied = new Set<string>();
  const store: SaveStore = {
    async get(key) {
      const path = join(root, fileName(key));
      const bytes = await readIfThere(path);
      return bytes && decodeSave(bytes, path);
    },
    async set(key, text) {
      const path = join(root, fileName(key));
      await mkdir(root, { recursive: true });
      if (!tidied.has(key)) await removeLeftovers(root, basename(path));
      tidied.add(key);
      const previous = await readIfThere(path);
      if (previous) await replace(`${path}.previous`, previous);
      await replace(path, Buffer.from(text));
    },
  };
  HONEST_STORES.add(store);
  return store;
}

/** A key can name no other folder, and nothing that Windows forbids. */
function fileName(key: string): string {
  return `${encodeURIComponent(key).replaceAll("*", "%2A")}.json`;
}

async function readIfThere(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return undefined;
  }
}

/** On a full disk write-file-atomic can write a part and report no error, so its file is measured before it counts. */
async function replace(path: string, bytes: Buffer): Promise<void> {
  const next = `${path}.next`;
  await writeFileAtomic(next, bytes);
  const { size } = await stat(next);
  if (size !== bytes.length)
    throw new Error(`Only ${size} of ${bytes.length} bytes of ${next} were written. Is the disk full?`);
  await rename(next, path);
}

/** A process that is killed while it writes leaves its temporary file. */
async function removeLeftovers(root: string, file: string): Promise<void> {
  for (const name of await readdir(root)) {
    const isLeftover = name.startsWith(file) && /^(\.previous)?\.next(\.\d+)?$/.test(name.slice(file.length));
    if (isLeftover) await rm(join(root, name), { force: true });
  }
}
