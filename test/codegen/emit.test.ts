import { readdirSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { GENERATED_HEADER } from "../../generator/emit/index.js";
import {
  AWKWARD_NAMES,
  AWKWARD_SCHEMA,
  AWKWARD_TEXT,
  classRef,
  emitModel,
  entityModel,
  schemaModel,
  writeModel,
} from "./emit-models.js";

const ROOT = join(import.meta.dirname, "../..");
const GENERATED = join(ROOT, "test/fixtures/values/generated");

const STRICTEST: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2022,
  strict: true,
  noUncheckedIndexedAccess: true,
  exactOptionalPropertyTypes: true,
  noImplicitReturns: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  noPropertyAccessFromIndexSignature: true,
  allowUnreachableCode: false,
  verbatimModuleSyntax: true,
  erasableSyntaxOnly: true,
  declaration: true,
  skipLibCheck: true,
  types: [],
  paths: {
    netgen: [join(ROOT, "runtime/index.ts")],
    "netgen/react": [join(ROOT, "runtime/react/index.ts")],
    "netgen/codegen/v2": [join(ROOT, "runtime/codegen.ts")],
    "netgen/codegen/v2-server": [join(ROOT, "runtime/codegen-server.ts")],
  },
};

function errorsIn(files: string[], options: ts.CompilerOptions): string[] {
  const program = ts.createProgram(files, { ...STRICTEST, ...options });
  return files
    .map((file) => program.getSourceFile(file)!)
    .flatMap((file) => [
      ...program.getSyntacticDiagnostics(file),
      ...program.getSemanticDiagnostics(file),
      ...program.getDeclarationDiagnostics(file),
    ])
    .map(
      ({ file, start, messageText }) =>
        `${file?.fileName} at ${file?.text.slice(start, start! + 60)}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
}

describe("generated code", () => {
  test.each([
    ["NodeNext", { module: ts.ModuleKind.NodeNext }],
    ["bundler", { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler }],
  ])("of several schemas compiles in one strict program with %s resolution", (_, options) => {
    const fixture = [
      GENERATED,
      ...["plain", "samples"].map((name) => join(ROOT, `test/fixtures/${name}/generated`)),
    ].flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".ts"))
        .map((name) => join(folder, name)),
    );
    const files = [...fixture, ...writeModel(AWKWARD_SCHEMA), ...writeModel(schemaModel([]))];
    const usages = ["values", "react"].map((name) => join(ROOT, `test/fixtures/${name}/typed-usage.ts`));
    expect(errorsIn([...files, ...usages], options)).toEqual([]);
  });

  test("starts with the header, and holds no any and no raw line separator", () => {
    for (const [name, text] of emitModel(AWKWARD_SCHEMA)) {
      if (name === "schema.json") continue;
      expect(text.split("\n")[0]).toBe(GENERATED_HEADER);
      expect(text).not.toMatch(/\bany\b|[\u2028\u202e]/);
    }
  });

  test("keeps any text as it is in schema.json", () => {
    const { entities } = JSON.parse(emitModel(AWKWARD_SCHEMA).get("schema.json")!);
    expect(entities[0].fields.map(({ name }: { name: string }) => name)).toEqual(AWKWARD_NAMES);
    expect(entities[1].fields).toMatchObject([{ type: { values: AWKWARD_TEXT } }, { initial: AWKWARD_TEXT.join("") }]);
  });

  test("has file names that differ on any file system", () => {
    const names = ["Client", "Con", "HTTPServer", "HttpServer", "Index", "STRASSE", "Straße", "戦士"];
    const files = emitModel(schemaModel(names.map((name) => entityModel(name, []))));
    expect([...files.keys()].slice(1, names.length + 1)).toEqual([
      "client-2.ts",
      "con-2.ts",
      "http-server.ts",
      "http-server-2.ts",
      "index-2.ts",
      "strasse.ts",
      "straße-2.ts",
      "戦士.ts",
    ]);
  });

  test.each([
    ["/game/my schema/a.ts", "A", 'import { A } from "../my schema/a.js";'],
    ["/game/schema/a.mts", "default", 'import { default as A } from "../schema/a.mjs";'],
    ["/game/generated/own/a.tsx", "B", 'import { B as A } from "./own/a.js";'],
    ["shared-rules", "A", 'import { A } from "shared-rules";'],
  ])("imports a class from %s", (module, exportName, statement) => {
    const entity = entityModel("A", [], { class: { ...classRef("A", module), exportName } });
    expect(emitModel(schemaModel([entity])).get("a.ts")).toContain(statement);
  });
});
