import { join } from "node:path";
import { Project } from "ts-morph";
import { beforeAll, describe, expect, test } from "vitest";
import type { Description } from "../../runtime/world/schema/description.js";
import {
  type Files,
  IMPORTS,
  NETGEN_PATHS,
  REPOSITORY,
  U8,
  createProject,
  entityFile,
  entityOf,
  errorsOf,
  fieldOf,
  generateAt,
  generatedFile,
  descriptionOf,
  tsconfig,
} from "./project.js";

const CRATE = `${IMPORTS} @entity() export class Crate extends Entity { @sync() size: u8 | null = null; }`;

describe("however the schema reaches a marker, a type or an option, it means the same", () => {
  const FORMS = {
    Aliased: `import { Entity as E, entity as e, sync as s, type u8 as byte } from "netgen";
      @e() export class Aliased extends E { @s({ min: 1, max: 9 }) size: byte = 2; }`,
    Namespaced: `import * as net from "netgen"; import * as limits from "../lib/limits.js";
      @net.entity() export class Namespaced extends net.Entity { @net.sync(limits.RANGE) size: net.u8 = limits.Size.Small; }`,
    Barrelled: `import { Base, entity, field, type u8, RANGE } from "@lib/barrel";
      @entity() export class Barrelled extends Base { @field({ ...RANGE, step: undefined }) size: u8 = 2; }`,
    Stored: `${IMPORTS} import range from "../lib/limits"; const small = sync(range);
      @entity() export class Stored extends Entity { @small size: u8 = 2; }`,
    Computed: `${IMPORTS} const min = 1; const KEY = "max"; const WIDE = false;
      @entity() export class Computed extends Entity { @sync({ min, [KEY]: WIDE ? 99 : (1 + 2) * 3 } satisfies object) size: u8 = 2; }`,
    FromJson: `${IMPORTS} import tuning from "../lib/tuning.json";
      @entity() export class FromJson extends Entity { @sync(tuning.range) size: u8 = 2; }`,
    FromPackage: `${IMPORTS} import { RANGE } from "vectors";
      @entity() export class FromPackage extends Entity { @sync(RANGE) size: u8 = 2; }`,
    Unfinished: `${IMPORTS} import type { Group } from "../generated/index.js"; const wrong: string = 5;
      @entity() export class Unfinished extends Entity { @sync({ min: 1, max: 9 }) size: u8 = 2; group?: Group; }`,
  };
  let schema: Description;
  let root: string;
  const generated = (name: string) => generatedFile(root, name);
  beforeAll(() => {
    root = createProject({
      ...Object.fromEntries(Object.entries(FORMS).map(([name, text]) => [`schema/${name}.ts`, text])),
      "schema/lookalikes.ts": `class Entity {} const sync = () => () => {}; const entity = sync;
        @entity() export class Lookalike extends Entity { @sync() born = new Date(); }`,
      "schema/arrow.ts": `import { Entity, entity, sync } from "netgen"; import { Vector } from "vectors"; type u8 = number;
        @entity() export class Arrow extends Entity {
          @sync({ fields: ["x", "y"] }) aim: Vector | null = new Vector(1, 2);
          @sync() own: u8 = 0;
          @sync() phase: Phase = "day";
        }`,
      "globals.d.ts": `type Phase = "day" | "night";`,
      "lib/limits.ts": `export const RANGE = Object.freeze({ min: 1, max: 9 }); export default RANGE; export enum Size { Small = 2 }`,
      "lib/tuning.json": `{ "range": { "min": 1, "max": 9 } }`,
      "lib/barrel.ts": `export { Entity as Base, entity, sync as field, type u8 } from "netgen"; export * from "./limits.js";`,
      "node_modules/vectors/package.json": `{ "name": "vectors", "exports": { "types": "./index.d.ts" } }`,
      "node_modules/vectors/index.d.ts": `export * from "./vector.js"; export declare const RANGE: { readonly min: 1; readonly max: 9 };`,
      "node_modules/vectors/vector.d.ts": `export declare class Vector { x: number; y: number; constructor(x?: number, y?: number); }`,
      "tsconfig.json": tsconfig({ module: "NodeNext", paths: { ...NETGEN_PATHS, "@lib/*": ["./lib/*"] } }),
    });
    schema = generateAt(root);
  });

  test.each(Object.keys(FORMS))("%s", (name) => {
    const { fields } = entityOf(schema, name);
    expect(fields).toMatchObject([{ name: "size", type: { kind: "integer", min: 1, max: 9 }, initial: 2 }]);
    // The check at start-up compares the options that were evaluated here with those of the running game.
    const file = `${name.replace(/(?<=.)[A-Z]/g, "-$&").toLowerCase()}.ts`;
    expect(generated(file)).toContain('["size", "sync", { min: 1, max: 9 }]');
  });

  test("a game's own Entity, sync and u8 are not netgen's", () => {
    expect(schema.entities.map((entity) => entity.name)).not.toContain("Lookalike");
    expect(fieldOf(schema, "Arrow", "own").type.kind).toBe("float");
  });

  test("a package's class is imported by the package's name", () => {
    expect(generated("arrow.ts")).toContain('import { Vector } from "vectors";');
    expect(fieldOf(schema, "Arrow", "aim").initial).toEqual({ x: 1, y: 2 });
  });

  test("global declarations are seen", () => {
    expect(fieldOf(schema, "Arrow", "phase").type).toEqual({ kind: "enum", values: ["day", "night"] });
  });
});

function installedNetgen(): Files {
  const compilerOptions = {
    declaration: true,
    noEmit: false,
    noCheck: true,
    rootDir: REPOSITORY,
    outDir: join(REPOSITORY, "dist"),
    types: [],
  };
  const project = new Project({
    tsConfigFilePath: join(REPOSITORY, "tsconfig.json"),
    skipAddingFilesFromTsConfig: true,
    compilerOptions,
  });
  project.addSourceFilesAtPaths(NETGEN_PATHS.netgen);
  project.resolveSourceFileDependencies();
  const emitted = project.emitToMemory({ emitOnlyDtsFiles: true }).getFiles();
  return {
    ...Object.fromEntries(
      emitted.map(({ filePath, text }) => [`node_modules/netgen/${filePath.slice(REPOSITORY.length)}`, text]),
    ),
    "node_modules/netgen/package.json": `{ "name": "netgen", "type": "module", "exports": "./dist/runtime/index.js" }`,
  };
}

test.each<[string, () => Files]>([
  ["an installed netgen and no tsconfig", () => ({ ...installedNetgen(), "tsconfig.json": null })],
  [
    "a loose tsconfig for an old target",
    () => ({ "tsconfig.json": tsconfig({ strict: false, target: "ES5", module: "CommonJS" }) }),
  ],
  [
    "a tsconfig with a BOM, comments, an unknown option and extends",
    () => ({
      "config/base.json": tsconfig({ experimentalDecorators: true, useDefineForClassFields: false }),
      "tsconfig.json": `\uFEFF// Shared\n{ "extends": "./config/base.json", "compilerOptions": { "future": 1, }, }`,
    }),
  ],
  [
    "a solution whose second project includes the schema",
    () => ({
      "tsconfig.json": `{ "files": [], "references": [{ "path": "./tools" }, { "path": "./tsconfig.app.json" }] }`,
      "tools/tsconfig.json": tsconfig({ paths: {} }),
      "tsconfig.app.json": tsconfig(),
    }),
  ],
])("the schema is read with %s", (_name, files) => {
  const schema = descriptionOf({ "schema/crate.ts": CRATE, ...files() });
  expect(fieldOf(schema, "Crate", "size").type).toEqual({ kind: "nullable", inner: U8 });
});

test("a field's type may be inferred from the globals of the project's platform", () => {
  const schema = descriptionOf({
    "schema/crate.ts": entityFile("Crate", "@sync() token = crypto.randomUUID();"),
    "tsconfig.json": tsconfig({ lib: ["ES2022", "DOM"] }),
  });
  expect(fieldOf(schema, "Crate", "token").type.kind).toBe("string");
});

test.each<[string, Files, RegExp]>([
  [
    "netgen is not installed",
    { "schema/crate.ts": CRATE, "tsconfig.json": null },
    /^schema - error: The module "netgen" cannot be found/,
  ],
  ["there is no schema folder", {}, /^schema - error: There is no such schema folder/],
  [
    "the schema folder is empty",
    { "schema/notes.md": "" },
    /^schema - error: The schema folder has no TypeScript files/,
  ],
  [
    "nothing is marked",
    { "schema/empty.ts": "export {};" },
    /^schema - error: The schema has no concrete @entity class/,
  ],
  ["a schema file does not parse", { "schema/crate.ts": `${CRATE}\nconst = 1;` }, /^schema\/crate.ts:2:7 - error: /],
  [
    "a schema file is not in UTF-8",
    { "schema/crate.ts": Buffer.from(`${CRATE} const größe = 1;`, "latin1") as never },
    /^schema\/crate.ts.*\n +Save it as UTF-8/,
  ],
  [
    "a string in a file that the schema imports is not in UTF-8",
    {
      "schema/crate.ts": `${CRATE} export type { Size } from "../size.js";`,
      "size.ts": Buffer.from(
        `// ${"a long comment ".repeat(30)}ä\nexport type Size = "groß" | "klein";`,
        "latin1",
      ) as never,
    },
    /^size.ts:2:20 .*a letter that cannot be read.\n +Save it as UTF-8/,
  ],
  [
    "the tsconfig does not parse",
    { "schema/crate.ts": CRATE, "tsconfig.json": "{\n  oops" },
    /^tsconfig.json:2:\d+ - error: /,
  ],
  [
    "the tsconfig extends a missing file",
    { "schema/crate.ts": CRATE, "tsconfig.json": `{ "extends": "./gone.json" }` },
    /^tsconfig.json.* - error: .*gone.json/,
  ],
])("it says so when %s", (_name, files, message) => {
  expect(errorsOf(files)).toMatch(message);
});
