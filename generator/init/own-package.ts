import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { displayPath } from "../diagnostics.js";
import { kindOf, listTree } from "../paths.js";

/** The copy of netgen that is running. */
export interface OwnPackage {
  readonly root: string;
  readonly manifest: {
    readonly version: string;
    readonly engines: Readonly<Record<string, string>>;
    readonly files: readonly string[];
    readonly devDependencies: Readonly<Record<string, string>>;
  };
}

export function findOwnPackage(): OwnPackage {
  const path = createRequire(import.meta.url).resolve("netgen/package.json");
  return { root: dirname(path), manifest: JSON.parse(readFileSync(path, "utf8")) as OwnPackage["manifest"] };
}

/** The files at or below each of `names`, by their paths from `root`. */
export function readFiles(root: string, names: readonly string[]): Map<string, Uint8Array> {
  const paths = names
    .map((name) => join(root, name))
    .flatMap((path) => (kindOf(path) === "file" ? [path] : listTree(path, () => false).files));
  return new Map(paths.map((path) => [displayPath(path, root), readFileSync(path)]));
}

/**
 * A tarball of what is built. A link to the folder would not do: npx empties its cache, and through a link netgen
 * would load its own copies of the game's dependencies.
 */
export async function packOwnPackage({ root, manifest }: OwnPackage): Promise<Uint8Array> {
  const files = readFiles(root, ["LICENSE", "README.md", ...manifest.files]);
  // The scripts need the sources, and npm would ask the game's author to approve `prepare`.
  const text = JSON.stringify({ ...manifest, scripts: undefined }, null, 2);
  files.set("package.json", Buffer.from(`${text}\n`));
  // With a fixed time, the same files always give the same archive.
  const entries = [...files].map(([path, body]) => ({
    header: { name: `package/${path}`, size: body.length, mtime: new Date(0) },
    body,
  }));
  return gzipSync(await packTar(entries));
}
