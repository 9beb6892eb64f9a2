import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listTree } from "../generator/paths.js";

const inRepository = (...path: string[]) => join(import.meta.dirname, "..", ...path);
const filesIn = (folder: string) => listTree(folder, () => false).files;

const FIXTURES = inRepository("test/fixtures");
const TSCONFIG = inRepository("tsconfig.json");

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

async function generateFixture(name: string, generatorHash: string) {
  const schema = join(FIXTURES, name, "schema");
  const out = join(FIXTURES, name, "generated");
  const stampFile = join(out, ".stamp");
  const stamp = () => generatorHash + hashOf([...filesIn(schema), ...filesIn(out)]);
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp()) return;
  // Imported late, because loading the compiler takes longer than all the hashing.
  const { generate, formatDiagnostics } = await import("../generator/index.js");
  const { diagnostics } = generate({ schema, out, tsconfig: TSCONFIG });
  if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
  writeFileSync(stampFile, stamp());
}

/** Brings each fixture's generated code up to date. `FIXTURES=a,b` limits it to those, and `FIXTURES=` to none. */
export default async function generateFixtures() {
  const names = process.env.FIXTURES?.split(",").filter(Boolean) ?? readdirSync(FIXTURES);
  const generatorHash = hashGenerator();
  for (const name of names) {
    if (existsSync(join(FIXTURES, name, "schema"))) await generateFixture(name, generatorHash);
  }
}
