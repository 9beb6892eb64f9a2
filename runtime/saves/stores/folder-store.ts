import { randomUUID } from "node:crypto";
import { mkdir, open, readFile, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeSave } from "../check-save.js";
import { DRAFTS, digest, fileName, formatOneFileName } from "./file-names.js";
import { type AtomicStore, LEASE_SUFFIX } from "./store.js";
import { Turns } from "./turns.js";
import { FILES_OF } from "./whereabouts.js";

const MAX_ATTEMPTS = 20;
/** For all folder stores of the process, since two may name one folder. */
const TURNS = new Turns();

/**
 * Keeps each key in `folder` as `KEY.json`, and what that held before as `KEY.json.previous`. The files are private to
 * the user, and a write resolves once it is on the disk. Processes on one machine may share a folder.
 */
export function folderStore(folder: string): AtomicStore {
  const root = resolve(folder);
  let firstSeen: Set<string> | undefined;

  /** A file keeps the name that it has. Only a listing tells its exact name on every file system. */
  async function pathOf(key: string): Promise<string> {
    const [name, formatOneName] = [fileName(key), formatOneFileName(key)];
    if (name === formatOneName) return join(root, name);
    firstSeen ??= new Set(await ifThere(readdir(root)));
    return join(root, firstSeen.has(formatOneName) && !firstSeen.has(name) ? formatOneName : name);
  }

  const inTurn = <T>(key: string, action: (path: string) => Promise<T>): Promise<T> =>
    TURNS.take(`${root}\0${key}`, async () => action(await pathOf(key)));
  const write = (key: string, text: string, expected?: string | null): Promise<boolean> =>
    inTurn(key, (path) => replace(path, text, expected, !key.endsWith(LEASE_SUFFIX)));

  const store: AtomicStore = {
    get: (key) => inTurn(key, read),
    set: async (key, text) => void (await write(key, text)),
    swap: (key, expected, text) => write(key, text, expected),
    delete: (key) => inTurn(key, remove),
  };
  FILES_OF.set(store, async (key) => {
    const file = await pathOf(key);
    return { file, backup: (await ifThere(stat(`${file}.previous`))) && `${file}.previous` };
  });
  return store;
}

async function read(path: string): Promise<string | null> {
  const bytes = await ifThere(readFile(path)).catch((cause: NodeJS.ErrnoException) => {
    throw failure(`Cannot read ${path}`, cause, "Give folderStore a folder whose files this user may read.");
  });
  return textOf(bytes, path);
}

/** The mark tells `serve` that the message says all. */
function failure(what: string, cause: NodeJS.ErrnoException, cure: string): Error {
  const error = new Error(`${what}: ${cause.message}. ${cure}`, { cause });
  return Object.assign(error, { code: cause.code, isStoreFailure: true });
}

/** With no `expected`, it replaces anything. */
async function replace(
  path: string,
  text: string,
  expected: string | null | undefined,
  keepsPrevious: boolean,
): Promise<boolean> {
  const isExpected = (bytes: Buffer | undefined): boolean => expected === undefined || textOf(bytes, path) === expected;
  for (let attempt = 1; ; attempt++) {
    try {
      return await replaceOnce(path, text, isExpected, keepsPrevious);
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      if (code === undefined) throw cause;
      if (code !== "ENOENT" || attempt === MAX_ATTEMPTS) {
        const cure = "Give folderStore a folder that this user may write, on a disk that has room.";
        throw failure(`Cannot write ${path}`, cause as NodeJS.ErrnoException, cure);
      }
    }
    await sleep(Math.random() * Math.min(2 ** attempt, 500));
    if (!isExpected(await ifThere(readFile(path)))) return false;
  }
}

/**
 * An atomic swap with no lock, so that a process which dies or sleeps blocks nobody. A writer makes its draft, removes
 * all other drafts of the key, compares, and renames. Of two that overlap, the later either removes the earlier's
 * draft, whose rename then fails with ENOENT, or compares after that rename.
 */
async function replaceOnce(
  path: string,
  text: string,
  isExpected: (bytes: Buffer | undefined) => boolean,
  keepsPrevious: boolean,
): Promise<boolean> {
  const drafts = await makeDraftsFolder(dirname(path));
  const draft = join(drafts, `${draftPrefix(path)}${randomUUID()}`);
  const mode = await modeFor(path);
  try {
    await writeSynced(draft, text, mode);
    await removeDrafts(path, basename(draft));
    const previous = await ifThere(readFile(path));
    if (!isExpected(previous)) return false;
    if (previous && keepsPrevious) {
      await writeSynced(`${draft}.previous`, previous, mode);
      await rename(`${draft}.previous`, `${path}.previous`);
    }
    await rename(draft, path);
  } finally {
    await Promise.all([draft, `${draft}.previous`].map((file) => rm(file, { force: true })));
  }
  await syncFolder(dirname(path));
  return true;
}

async function remove(path: string): Promise<void> {
  await removeDrafts(path);
  for (const file of [`${path}.previous`, path]) await rm(file, { force: true });
  await ifThere(syncFolder(dirname(path)));
}

function draftPrefix(path: string): string {
  return `${digest(basename(path))}.`;
}

async function removeDrafts(path: string, except?: string): Promise<void> {
  const [drafts, prefix] = [join(dirname(path), DRAFTS), draftPrefix(path)];
  for (const name of (await ifThere(readdir(drafts))) ?? []) {
    if (name.startsWith(prefix) && name !== except) await rm(join(drafts, name), { force: true });
  }
}

async function makeDraftsFolder(root: string): Promise<string> {
  const drafts = join(root, DRAFTS);
  const firstMade = await mkdir(drafts, { recursive: true, mode: 0o700 });
  for (let made = root; firstMade && made.length >= firstMade.length; made = dirname(made)) {
    await syncFolder(dirname(made));
  }
  return drafts;
}

/** A mode that someone has chosen stays, such as 640 for a group that makes backups, unless it lets everybody in. */
async function modeFor(path: string): Promise<number> {
  const mode = (await ifThere(stat(path)))?.mode ?? 0o600;
  return mode & 0o007 ? 0o600 : mode & 0o770;
}

async function writeSynced(path: string, data: string | Buffer, mode: number): Promise<void> {
  const file = await open(path, "wx", mode);
  try {
    await file.writeFile(data);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** A rename is on the disk only once its folder is. Windows and some mounts have no such call. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  try {
    await folder.sync();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EINVAL") throw error;
  } finally {
    await folder.close();
  }
}

function textOf(bytes: Buffer | undefined, path: string): string | null {
  return bytes ? decodeSave(bytes, path) : null;
}

async function ifThere<T>(action: Promise<T>): Promise<T | undefined> {
  try {
    return await action;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return undefined;
  }
}
