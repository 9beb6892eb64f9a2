import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inject } from "vitest";
import { describeSchema } from "../../generator/describe/index.js";
import { formatDiagnostics } from "../../generator/index.js";
import type { EntityModel, FieldModel, SchemaModel } from "../../generator/model.js";
import { readSchema } from "../../generator/read/index.js";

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

export function modelAt(root: string): SchemaModel {
  const { model, errors } = read(root);
  if (!model) throw new Error(errors);
  return model;
}

export function modelOf(files: Files): SchemaModel {
  return modelAt(createProject(files));
}

export const descriptionAt = (root: string) => describeSchema(modelAt(root)).description;
export const descriptionOf = (files: Files) => descriptionAt(createProject(files));

export function errorsOf(files: Files): string {
  return read(createProject(files)).errors;
}

export function named<T extends { readonly name: string }>(items: readonly T[], name: string): T {
  const item = items.find((candidate) => candidate.name === name);
  if (!item) throw new Error(`There is no ${name} among ${items.map((other) => other.name).join(", ")}.`);
  return item;
}

export function entityOf(model: SchemaModel, name: string): EntityModel {
  return named(
    model.entities.map((entity) => ({ name: entity.class.name, entity })),
    name,
  ).entity;
}

export function fieldOf(model: SchemaModel, entity: string, name: string): FieldModel {
  return named(entityOf(model, entity).fields, name);
}

export const U8 = { kind: "integer", min: 0, max: 255 };
export const U16 = { kind: "integer", min: 0, max: 65535 };
export const F64 = { kind: "float", bits: 64, range: null };

export function entityFile(name: string, members = ""): string {
  return `${IMPORTS}\n@entity() export class ${name} extends Entity { ${members} }\n`;
}
