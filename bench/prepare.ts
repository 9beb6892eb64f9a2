import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

export const BENCH = import.meta.dirname;
export const DIST = join(BENCH, "dist");
const WHOLE_ENTRIES = ["netgen", "colyseus", "floor", "tables/netgen", "tables/colyseus"].map(
  (name) => `whole/${name}`,
);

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
  const entries = readdirSync(join(BENCH, "entries")).map((file) => `entries/${basename(file, ".ts")}`);
  await bundle(BENCH, entries, DIST);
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
    external: ["@colyseus/*", "ws", "fflate", "node-datachannel", "@dimforge/*"],
  });
}

/** Generating takes seconds, so a schema is skipped while it and the checkout's generator are as they were. */
export async function generateSchemas(bench: string, names: readonly string[]): Promise<void> {
  const generatorStamp = fingerprint(join(bench, "../generator"));
  const generator = pathToFileURL(join(bench, "../generator/index.ts")).href;
  for (const name of names) {
    const folders = { schema: join(bench, "schema", name), out: join(bench, "generated", name) };
    const [stampFile, stamp] = [`${folders.out}.stamp`, generatorStamp + fingerprint(folders.schema)];
    if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) continue;
    const { formatDiagnostics, generate } = (await import(generator)) as typeof import("../generator/index.js");
    const { diagnostics } = generate({ ...folders, tsconfig: join(bench, "tsconfig.json") });
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
    writeFileSync(stampFile, stamp);
  }
}

function fingerprint(folder: string): string {
  const hash = createHash("sha1");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file));
  for (const path of paths.sort()) if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
  return hash.digest("hex");
}
