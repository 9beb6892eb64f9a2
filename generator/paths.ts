import { readdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";

export const DEFAULT_SCHEMA = "schema";
export const DEFAULT_OUT = "generated";

/** Whether `path` is `folder` or lies below it. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** What is at a path, following links. */
export function kindOf(path: string): "file" | "folder" | null {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch (error) {
    if (isSystemError(error) && (error.code === "ENOENT" || error.code === "ENOTDIR")) return null;
    throw error;
  }
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && "syscall" in error;
}

export interface Tree {
  readonly folders: readonly string[];
  readonly files: readonly string[];
}

/** A folder and all below it, sorted, without hidden entries, `node_modules` and the folders that `skip` names. */
export function listTree(root: string, skip: (folder: string) => boolean): Tree {
  const folders = kindOf(root) === "folder" ? [root] : [];
  const files: string[] = [];
  for (const folder of folders) {
    for (const name of readdirSync(folder)) {
      if (name.startsWith(".") || name === "node_modules") continue;
      const path = join(folder, name);
      const kind = kindOf(path);
      if (kind === "file") files.push(path);
      else if (kind === "folder" && !skip(path)) folders.push(path);
    }
  }
  return { folders, files: files.sort() };
}
