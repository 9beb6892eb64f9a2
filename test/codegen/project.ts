import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inject } from "vitest";
import { describeSchema } from "../../generator/describe/index.js";
import { formatDiagnostics, generate } from "../../generator/index.js";
import type { SchemaModel } from "../../generator/model.js";
import { readSchema } from "../../generator/read/index.js";
import type { Description } from "../../runtime/world/schema/description.js";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
export const NETGEN_PATHS = { netgen: [join(REPOSITORY, "runtime/index.ts")] };

/** One line, so that it does not shift the line numbers of a fixture by much. */
export const IMPORTS =
  "import { AiController, Entity, HumanController, Pawn, Quaternion, Singleton, SyncList, SyncMap, SyncSet, SyncTimer, " +
  "Syncable, entity, request, rpc, struct, sync, type f32, type f64, type i8, type i16, type i32, type u8, type u16, " +
  'type u32 } from "netgen";';

/** Text by relative path. Null leaves out a file that a project has by default. */
export type Files = Readonly<Record<string, string | null>>;

export function tsconfig(options: object = {}): string {
  return JSON.stringify({ compilerOptions: { lib: ["ES2022"], strict: true, paths: NETGEN_PATHS, ...options } });
}

export function writeFiles(root: string, files: Files): void {
  for (const [name, text] of Object.entries(files)) {
    if (text === null) continue;
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
}

/** A game in a temporary folder, whose path has a space and a letter outside ASCII. */
export function createProject(files: Files): string {
  const root = mkdtempSync(join(inject("scratch"), "my gäme "));
  writeFiles(root, { "tsconfig.json": tsconfig(), ...files });
  return root;
}

export function read(root: string): { model: SchemaModel | null; errors: string } {
  const { model, diagnostics } = readSchema({ schemaDir: join(root, "schema"), outDir: join(root, "generated") });
  return { model, errors: formatDiagnostics(diagnostics, root).replaceAll(root.replaceAll("\\", "/"), ".") };
}

/** What schema.json would say. */
export function descriptionAt(root: string) {
  const { model, errors } = read(root);
  if (!model) throw new Error(errors);
  return describeSchema(model).description;
}

export const descriptionOf = (files: Files) => descriptionAt(createProject(files));

export const generatedFile = (root: string, name: string) => readFileSync(join(root, "generated", name), "utf8");

/** Runs codegen, and gives the schema.json that it wrote. */
export function generateAt(root: string): Description {
  const { diagnostics } = generate({ schema: join(root, "schema"), out: join(root, "generated") });
  if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics, root));
  return JSON.parse(generatedFile(root, "schema.json"));
}

export function errorsOf(files: Files): string {
  return read(createProject(files)).errors;
}

export function named<T extends { readonly name: string }>(items: readonly T[] = [], name: string): T {
  const item = items.find((candidate) => candidate.name === name);
  if (!item) throw new Error(`There is no ${name} among ${items.map((other) => other.name).join(", ")}.`);
  return item;
}

export const entityOf = (schema: Description, name: string) => named(schema.entities, name);
export const fieldOf = (schema: Description, entity: string, name: string) =>
  named(entityOf(schema, entity).fields!, name);

export const U8 = { kind: "integer", min: 0, max: 255 };
export const U16 = { kind: "integer", min: 0, max: 65535 };
export const F64 = { kind: "float", bits: 64 };

export function entityFile(name: string, members = ""): string {
  return `${IMPORTS}\n@entity() export class ${name} extends Entity { ${members} }\n`;
}
