import { execSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const BENCH = import.meta.dirname;
const TSCONFIG = join(BENCH, "tsconfig.json");
export const DIST = join(BENCH, "dist");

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
    // The serializer needs none of the transports and tools that Colyseus names as its peers.
    execSync("npm ci --legacy-peer-deps --no-audit --no-fund", { cwd: BENCH, stdio: ["ignore", 2, 2] });
  }
  await generateSchemas();
  await build({
    entryPoints: ["netgen", "colyseus", "load", "links"].map((name) => join(BENCH, "entries", `${name}.ts`)),
    outdir: DIST,
    tsconfig: TSCONFIG,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "es2022",
    sourcemap: true,
    external: ["@colyseus/*", "ws", "fflate", "node-datachannel"],
  });
}

/** Generating takes seconds, so it is skipped while the generator and the schemas are as they were. */
async function generateSchemas(): Promise<void> {
  const stampFile = join(BENCH, "generated", "stamp");
  const stamp = ["../generator", "schema"].flatMap((folder) => modificationTimes(join(BENCH, folder))).join();
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;
  const { formatDiagnostics, generate } = await import("../generator/index.js");
  for (const name of readdirSync(join(BENCH, "schema"))) {
    const folders = { schema: join(BENCH, "schema", name), out: join(BENCH, "generated", name) };
    const { diagnostics } = generate({ ...folders, tsconfig: TSCONFIG });
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
  }
  writeFileSync(stampFile, stamp);
}

function modificationTimes(folder: string): number[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => statSync(join(folder, file)).mtimeMs);
}
