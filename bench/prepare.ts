import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

export const BENCH = import.meta.dirname;
export const DIST = join(BENCH, "dist");
const ENTRIES = ["netgen", "colyseus", "load", "links", "inventory", "stepped", "by-turns"].map(
  (name) => `entries/${name}`,
);
const WHOLE_ENTRIES = ["netgen", "colyseus", "floor"].map((name) => `whole/${name}`);

interface Manifest {
  readonly version: string;
  readonly dependencies: Record<string, string>;
}

function readManifest(folder: string): Manifest | null {
  const path = join(BENCH, folder, "package.json");
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as Manifest) : null;
}

export function installedVersion(name: string): string | undefined {
  return readManifest(join("node_modules", name))?.version;
}

/** Installs the peer if it is missing, generates the schemas' code, and bundles the current sources as a game would. */
export async function prepare(): Promise<void> {
  if (Object.entries(readManifest(".")!.dependencies).some(([name, pin]) => installedVersion(name) !== pin)) {
    // Colyseus names many more transports and tools as its peers than a server needs.
    execSync("npm ci --legacy-peer-deps --no-audit --no-fund", { cwd: BENCH, stdio: ["ignore", 2, 2] });
  }
  await generateSchemas(BENCH, readdirSync(join(BENCH, "schema")));
  await bundle(BENCH, ENTRIES, DIST);
  await bundle(BENCH, WHOLE_ENTRIES, join(DIST, "whole"));
}

/** `bench` is a benchmark's folder in any checkout, whose runtime goes into the bundles. */
export async function bundle(bench: string, entries: readonly string[], outdir: string): Promise<void> {
  await build({
    entryPoints: entries.map((name) => join(bench, `${name}.ts`)),
    outdir,
    tsconfig: join(bench, "tsconfig.json"),
    bundle: true,
    platform: "node",
    format: "esm",
    target: "es2022",
    sourcemap: true,
    external: ["@colyseus/*", "ws", "fflate", "node-datachannel"],
  });
}

/** Generating takes seconds, so it is skipped while the checkout's generator and the schemas are as they were. */
export async function generateSchemas(bench: string, names: readonly string[]): Promise<void> {
  const stampFile = join(bench, "generated", "stamp");
  const stamp = ["../generator", "schema"].map((folder) => fingerprint(join(bench, folder))).join();
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;
  const generator = pathToFileURL(join(bench, "../generator/index.ts")).href;
  const { formatDiagnostics, generate } = (await import(generator)) as typeof import("../generator/index.js");
  for (const name of names) {
    const folders = { schema: join(bench, "schema", name), out: join(bench, "generated", name) };
    const { diagnostics } = generate({ ...folders, tsconfig: join(bench, "tsconfig.json") });
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
  }
  writeFileSync(stampFile, stamp);
}

function fingerprint(folder: string): string {
  const hash = createHash("sha1");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file));
  for (const path of paths.sort()) if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
  return hash.digest("hex");
}
