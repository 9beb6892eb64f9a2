import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { listTree } from "../generator/paths.js";

const inRepository = (...path: string[]) => join(import.meta.dirname, "..", ...path);
const filesIn = (folder: string) => listTree(folder, () => false).files;

const FIXTURES = inRepository("test/fixtures");
const TSCONFIG = inRepository("tsconfig.json");
/** Each process loads the compiler, which is not worth it for a few fixtures. */
const FIXTURES_PER_PROCESS = 12;

function hashOf(files: readonly string[]) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

/** The generator, and the parts of the runtime that it calls or whose declarations it reads. */
function hashGenerator() {
  const sources = ["generator", "runtime/description", "runtime/wire", "runtime/world"].flatMap((folder) =>
    filesIn(inRepository(folder)),
  );
  return hashOf([...sources, inRepository("runtime/index.ts"), inRepository("package-lock.json"), TSCONFIG]);
}

function foldersOf(name: string) {
  return { schema: join(FIXTURES, name, "schema"), out: join(FIXTURES, name, "generated") };
}

const stampFileOf = (name: string) => join(foldersOf(name).out, ".stamp");
const stampOf = (name: string, generatorHash: string) =>
  generatorHash + hashOf(Object.values(foldersOf(name)).flatMap(filesIn));

function isStale(name: string, generatorHash: string) {
  if (!existsSync(foldersOf(name).schema)) return false;
  return !existsSync(stampFileOf(name)) || readFileSync(stampFileOf(name), "utf8") !== stampOf(name, generatorHash);
}

/** What each process of `generateApart` runs. */
export async function generateHere(names: readonly string[], generatorHash: string) {
  // Imported late, because loading the compiler takes longer than all the hashing.
  const { generate, formatDiagnostics } = await import("../generator/index.js");
  for (const name of names) {
    const { diagnostics } = generate({ ...foldersOf(name), tsconfig: TSCONFIG });
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
    writeFileSync(stampFileOf(name), stampOf(name, generatorHash));
  }
}

/** A process of its own uses another core, and keeps the compiler out of the heap that the soak measures. */
function generateApart(...args: Parameters<typeof generateHere>) {
  const script = `await (await import(${JSON.stringify(import.meta.url)})).generateHere(...${JSON.stringify(args)})`;
  const loader = new URL("loader/register.js", import.meta.url).href;
  return promisify(execFile)(process.execPath, ["--import", loader, "--input-type=module", "--eval", script]);
}

/** Brings each fixture's generated code up to date. `FIXTURES=a,b` limits it to those, and `FIXTURES=` to none. */
export default async function generateFixtures() {
  const names = process.env.FIXTURES?.split(",").filter(Boolean) ?? readdirSync(FIXTURES);
  const generatorHash = hashGenerator();
  const stale = names.filter((name) => isStale(name, generatorHash));
  const processes = Math.min(availableParallelism(), Math.ceil(stale.length / FIXTURES_PER_PROCESS));
  const shares = Array.from({ length: processes }, (_, share) => stale.filter((_, i) => i % processes === share));
  await Promise.all(shares.map((share) => generateApart(share, generatorHash)));
}
