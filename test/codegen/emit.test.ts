import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { GENERATED_HEADER, emit } from "../../generator/emit/index.js";
import type { EntityModel, FieldModel } from "../../generator/model.js";
import { AWKWARD_SCHEMA, U8, classRef, emitModel, entityModel, field, schemaModel, writeModel } from "./emit-models.js";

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
  paths: { netgen: [join(ROOT, "runtime/index.ts")], "netgen/codegen/v2": [join(ROOT, "runtime/codegen.ts")] },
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
  test.each(["command", "driver", "index", "marker", "mount", "specimen", "unit"])(
    "%s.ts matches its snapshot",
    async (name) => {
      await expect(readFileSync(join(GENERATED, `${name}.ts`), "utf8")).toMatchFileSnapshot(
        `__snapshots__/emit/${name}.ts.snap`,
      );
    },
  );

  test.each([
    ["NodeNext", { module: ts.ModuleKind.NodeNext }],
    ["bundler", { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler }],
  ])("of several schemas compiles in one strict program with %s resolution", (_, options) => {
    const fixture = [GENERATED, join(ROOT, "test/fixtures/plain/generated")].flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.endsWith(".ts"))
        .map((name) => join(folder, name)),
    );
    const files = [...fixture, ...writeModel(AWKWARD_SCHEMA), ...writeModel(schemaModel([]))];
    const usage = join(ROOT, "test/fixtures/values/typed-usage.ts");
    expect(errorsIn([...files, usage], options)).toEqual([]);
  });

  test("starts with the header, and holds no any and no raw line separator", () => {
    for (const text of emitModel(AWKWARD_SCHEMA).values()) {
      expect(text.split("\n")[0]).toBe(GENERATED_HEADER);
      expect(text).not.toMatch(/\bany\b|[\u2028\u202e]/);
    }
  });

  test("has file names that differ on any file system", () => {
    const names = ["Con", "HTTPServer", "HttpServer", "Index", "STRASSE", "Straße", "戦士"];
    const files = emitModel(schemaModel(names.map((name) => entityModel(name, []))));
    expect([...files.keys()]).toEqual([
      "con-2.ts",
      "http-server.ts",
      "http-server-2.ts",
      "index-2.ts",
      "strasse.ts",
      "straße-2.ts",
      "戦士.ts",
      "format-1.ts",
      "index.ts",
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

describe("the hash", () => {
  function hashes(change: Partial<FieldModel>, rest: Partial<EntityModel> = {}): string[] {
    const model = schemaModel([entityModel("A", [field("x", U8, change)], rest)], { groups: ["g"] });
    const files = [...emit(model, { outDir: "/elsewhere" }).values()];
    return files.flatMap((text) => /hash: (.*),/.exec(text)?.[1] ?? []);
  }

  test.each<Partial<FieldModel>>([
    { name: "y" },
    { type: { kind: "integer", min: 0, max: 254 } },
    { initial: 1 },
    { to: "owner" },
    { group: "g" },
    { interpolated: true },
    { rollback: "never" },
  ])("of the entity and of the protocol changes with %o", (change) => {
    const before = hashes({});
    expect(hashes(change).filter((hash) => before.includes(hash))).toEqual([]);
  });

  test("ignores paths and what only one side acts on", () => {
    expect(hashes({ onChange: "moved" }, { class: classRef("A", "/other/b.ts"), updateable: true })).toEqual(
      hashes({}),
    );
  });
});

test("a bundle that only creates a client leaves the server out", async () => {
  const { metafile, outputFiles } = await build({
    stdin: { contents: 'export { createClient } from "./index.js";', resolveDir: GENERATED },
    tsconfig: join(ROOT, "tsconfig.json"),
    absWorkingDir: ROOT,
    bundle: true,
    format: "esm",
    metafile: true,
    write: false,
  });
  const inputs = Object.entries(Object.values(metafile.outputs)[0]!.inputs);
  const bundled = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([file]) => file);
  expect(bundled).toContain("runtime/client/client.ts");
  expect(bundled.filter((file) => file.startsWith("runtime/server/"))).toEqual([]);

  const { text } = outputFiles[0]!;
  const functions = [...text.matchAll(/^function (\w+?)\d*\(/gm)].map(([, name]) => name!);
  expect(functions).toEqual(expect.arrayContaining(["readAnnounceArgs", "writeOrderArgs", "readOrderReply"]));
  const serverOnly = /^(write\w+Block|writeAnnounceArgs|writeOrderReply|readPosition|joinHalves)$/;
  expect(functions.filter((name) => serverOnly.test(name))).toEqual([]);
  // The one that is left is the input's.
  expect(functions.filter((name) => name === "writeWhole")).toHaveLength(1);
  expect(text).not.toContain("sections:");
});
