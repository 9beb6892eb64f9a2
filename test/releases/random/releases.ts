/** Two releases of a random schema, with their generated code. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";
import * as netgen from "netgen";
import * as clientSide from "netgen/codegen/v2";
import * as serverSide from "netgen/codegen/v2-server";
import { formatDiagnostics } from "../../../generator/diagnostics.js";
import { emit } from "../../../generator/emit/index.js";
import { Problems } from "../../../generator/read/problems.js";
import { loadProgram } from "../../../generator/read/program.js";
import { SchemaReader } from "../../../generator/read/schema-reader.js";
import { Random } from "../../model/script/random.js";
import { Changer } from "./changes.js";
import { type Schema, SchemaMaker } from "./schema.js";
import { sourceOf } from "./source.js";

const REPOSITORY = join(import.meta.dirname, "../../..");
/** Inside the repository, where `netgen` resolves. Git ignores it. */
const FOLDER = join(REPOSITORY, "test/fixtures/random/generated");
const MODULES: Record<string, unknown> = {
  netgen,
  "netgen/codegen/v2": clientSide,
  "netgen/codegen/v2-server": serverSide,
};

export interface Release {
  readonly release: number;
  readonly schema: Schema;
  readonly source: string;
  schemaJson: string;
  /** Those of the schema, and `protocol`. */
  readonly exports: Record<string, clientSide.Live>;
}

export interface ReleasePair {
  readonly seed: number;
  readonly releases: readonly [Release, Release];
  readonly changes: Changer["changes"];
}

/** A reference cannot name a class that its schema lacks. */
function withKnownClasses(schema: Schema): Schema {
  const copy = structuredClone(schema);
  const visit = (part: clientSide.Live) => {
    if (typeof part !== "object" || part === null) return;
    if (part.kind === "reference")
      part.classes = part.classes.filter((id: string) => copy.classes.some((each) => each.id === id));
    else Object.values(part).forEach(visit);
  };
  visit(copy);
  return copy;
}

function planOf(seed: number): ReleasePair {
  const random = new Random(seed);
  const maker = new SchemaMaker(random);
  const first = maker.schema();
  for (;;) {
    const changer = new Changer(random, maker);
    const before = structuredClone(first);
    const schemas = [before, changer.next(before)].map(withKnownClasses);
    const [one, two] = schemas.map((schema, index) => ({
      release: index + 1,
      schema,
      source: sourceOf(schema),
      schemaJson: "",
      exports: {},
    }));
    if (changer.changes.length >= 3) return { seed, releases: [one!, two!], changes: changer.changes };
  }
}

/** Starting the compiler costs far more than reading a schema, so all these share one program. */
export async function randomReleases(seeds: readonly number[]): Promise<ReleasePair[]> {
  const pairs = seeds.map(planOf);
  const byName = new Map(
    pairs.flatMap(({ seed, releases }) => releases.map((each) => [`seed-${seed}-${each.release}`, each])),
  );
  mkdirSync(FOLDER, { recursive: true });
  const root = mkdtempSync(join(FOLDER, "releases-"));
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  try {
    for (const [name, { source }] of byName) write(`schema/${name}.ts`, source);
    const problems = new Problems();
    const location = { schemaDir: join(root, "schema"), tsconfig: join(REPOSITORY, "tsconfig.json") };
    const program = loadProgram(location, "language", new Set(), problems);
    for (const file of program?.schemaFiles ?? []) {
      const name = basename(file.fileName, ".ts");
      const model = new SchemaReader({ ...program!, schemaFiles: [file] }, problems).read();
      if (problems.any) continue;
      const output = emit(model, { outDir: join(root, name) });
      for (const [path, text] of output) write(`${name}/${path}`, text);
      byName.get(name)!.schemaJson = output.get("schema.json")!;
      write(`${name}.ts`, `export * from "./schema/${name}.js"; export { protocol } from "./${name}/server.js";`);
    }
    if (problems.any) throw new Error(formatDiagnostics(problems.sorted()));
    // Unlike a module, a function's code can be collected.
    const { outputFiles } = await build({
      entryPoints: [...byName.keys()].map((name) => join(root, `${name}.ts`)),
      ...{ bundle: true, format: "cjs", packages: "external", outdir: root, write: false, target: "es2022" },
      tsconfigRaw: { compilerOptions: { experimentalDecorators: true, useDefineForClassFields: false } },
    });
    for (const { path, text } of outputFiles) {
      const module = { exports: {} };
      new Function("module", "require", `"use strict";${text}`)(module, (name: string) => MODULES[name]);
      Object.assign(byName.get(basename(path, ".js"))!.exports, module.exports);
    }
    return pairs;
  } finally {
    rmSync(root, { recursive: true });
  }
}
