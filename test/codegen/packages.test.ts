import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { generate } from "../../generator/index.js";
import {
  type Files,
  IMPORTS,
  U8,
  createProject,
  entityOf,
  errorsOf,
  fieldOf,
  generateAt,
  generatedFile,
  descriptionAt,
  descriptionOf,
  read,
} from "./project.js";

const HULL = `${IMPORTS}
  @struct() export class Cargo { @sync() tons: u8 = 0; }
  export abstract class Hull extends Entity { @sync({ to: "owner" }) health: u8 = 100; @sync() cargo = new Cargo(); }
  export abstract class Polite extends Entity { greeting = 1; }`;
const SHIP = `${IMPORTS} import { Hull } from "shared"; @entity() export class Ship extends Hull { @sync() sails: u8 = 2; }`;
const MANIFEST = { name: "shared", type: "module", exports: "./dist/index.js", peerDependencies: { netgen: "*" } };
const TSCONFIG = { "shared/tsconfig.json": JSON.stringify({ compilerOptions: { outDir: "dist" }, include: ["src"] }) };

function built(options: ts.CompilerOptions = {}): Files {
  const compilerOptions = { target: ts.ScriptTarget.ES2022, ...options };
  return {
    "shared/dist/index.js": 'export * from "./hull.js";',
    "shared/dist/index.d.ts": 'export * from "./hull.js";',
    "shared/dist/hull.js": ts.transpileModule(HULL, { compilerOptions }).outputText,
    "shared/dist/hull.d.ts": ts.transpileDeclaration(HULL.replace("cargo =", "cargo: Cargo ="), {}).outputText,
  };
}

/** A game beside a built package, which is linked into node_modules as a workspace's is. */
function workspace(files: Files, manifest: object = {}): string {
  const root = createProject({
    "schema/ship.ts": SHIP,
    "shared/package.json": JSON.stringify({ ...MANIFEST, ...manifest }),
    "shared/src/index.ts": 'export * from "./hull.js";',
    "shared/src/hull.ts": HULL,
    ...built(),
    ...files,
  });
  mkdirSync(join(root, "node_modules"));
  symlinkSync(join(root, "shared"), join(root, "node_modules/shared"), "junction");
  return root;
}

describe("a marked base class in a built package", () => {
  test.each<[string, Files, object?]>([
    ["its tsconfig", TSCONFIG],
    ["its tsconfig, though the package does not list netgen", TSCONFIG, { peerDependencies: {} }],
    ["a declaration map", { "shared/dist/index.d.ts.map": JSON.stringify({ sources: ["../src/index.ts"] }) }],
    ["an export condition", {}, { exports: { netgen: "./src/index.ts", default: "./dist/index.js" } }],
    [
      "its tsconfig and its own path aliases",
      {
        "shared/tsconfig.build.json": JSON.stringify({
          compilerOptions: { outDir: "dist", paths: { "@/*": ["./src/*"] } },
        }),
        "shared/src/index.ts": 'export * from "@/hull";',
        "shared/src/deeper/index.ts": "export {};",
      },
    ],
  ])("is read from its source through %s, and imported by the package's name", (_name, files, manifest) => {
    const root = workspace(files, manifest);
    const schema = generateAt(root);
    expect(entityOf(schema, "Ship").fields!.map(({ name }) => name)).toEqual(["health", "cargo", "sails"]);
    expect(fieldOf(schema, "Ship", "health")).toMatchObject({ type: U8, initial: 100 });
    expect(generatedFile(root, "cargo.ts")).toContain('import { Cargo } from "shared";');
  });

  test("is watched in its source", () => {
    const root = workspace(TSCONFIG);
    const { inputs } = generate({ schema: join(root, "schema"), out: join(root, "generated"), check: true });
    expect(inputs).toEqual(
      expect.arrayContaining(["index", "hull"].map((name) => join(root, `shared/src/${name}.ts`))),
    );
  });

  test.each<[string, ts.CompilerOptions]>([
    ["standard decorators", {}],
    ["experimental decorators in CommonJS", { experimentalDecorators: true, module: ts.ModuleKind.CommonJS }],
  ])("is an error with a cure if only its build of %s is found", (_name, options) => {
    const { errors } = read(workspace(built(options)));
    expect(errors).toMatch(/^shared\/dist\/hull.d.ts:.* Hull.health has a marker.*\n.*declarationMap.*"netgen": /);
  });

  test("needs no source if it has no markers itself", () => {
    const schema = descriptionAt(workspace({ "schema/ship.ts": SHIP.replaceAll("Hull", "Polite") }));
    expect(entityOf(schema, "Ship").fields).toHaveLength(1);
  });
});

describe("a constant from a package", () => {
  const withExports = (exports: object): Files => ({
    "schema/ship.ts": `${IMPORTS} import { MAX } from "rules";
      @entity() export class Ship extends Entity { @sync({ min: 0, max: MAX }) sails: u8 = 2; }`,
    "node_modules/rules/package.json": JSON.stringify({ name: "rules", exports }),
    "node_modules/rules/typed.d.ts": "export declare const MAX = 7;",
    "node_modules/rules/untyped.js": "export const MAX = 7;",
  });

  test.each([{ node: "./typed.js" }, { require: "./typed.js" }, { node: "./typed.js", default: "./untyped.js" }])(
    "is read under the exports %j",
    (exports) => {
      expect(fieldOf(descriptionOf(withExports(exports)), "Ship", "sails").type).toEqual({ ...U8, max: 7 });
    },
  );

  test("with no types is an error that names the package", () => {
    expect(errorsOf(withExports({ node: "./untyped.js" }))).toContain('finds no types for it in "rules"');
  });
});
