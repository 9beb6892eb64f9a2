import { existsSync, readFileSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type GenerateOptions, formatDiagnostics, generate } from "../../generator/index.js";
import { createProject, entityFile, writeFiles } from "./project.js";

/** A project with two entities, whose code has been generated once. */
function generatedProject(out = "generated") {
  const root = createProject({ "schema/cat.ts": entityFile("Cat"), "schema/dog.ts": entityFile("Dog") });
  const output = (name = "") => join(root, out, name);
  const run = (options: GenerateOptions = {}) => generate({ schema: join(root, "schema"), out: output(), ...options });
  const contents = () =>
    readdirSync(output(), { recursive: true, encoding: "utf8" })
      .filter((name) => name.includes("."))
      .map((name) => [name, readFileSync(output(name), "utf8")]);
  return { root, output, run, contents, first: run() };
}

const NOTHING = { written: [], removed: [], stale: [], diagnostics: [] };

test("a change rewrites only the files that it affects", () => {
  const { root, output, run, first } = generatedProject();
  expect(first.written).toEqual(
    expect.arrayContaining(["cat.ts", "dog.ts", "schema.json", "client.ts", "server.ts", "index.ts"].map(output)),
  );
  utimesSync(output("cat.ts"), 1, 1);
  writeFiles(root, { "schema/dog.ts": entityFile("Dog", "@sync() age: u8 = 0;") });
  expect(run().written.toSorted()).toEqual(
    ["description.ts", "dog.ts", "format-1.ts", "schema.json", "server.ts", "server/dog.ts"].map(output),
  );
  expect(statSync(output("cat.ts")).mtimeMs).toBe(1000);
});

test("the code of a deleted class is removed, but not a user's file or another schema's output", () => {
  const { root, output, run } = generatedProject();
  run({ out: output("other") });
  writeFiles(root, { "schema/dog.ts": "", "generated/notes.ts": "// mine" });
  expect(run().removed).toEqual([output("dog.ts")]);
  expect(existsSync(output("notes.ts"))).toBe(true);
  expect(existsSync(output("other/dog.ts"))).toBe(true);
});

test("a schema.json that netgen did not write is left alone, and one that a formatter has changed is written again", () => {
  const { root, output, run } = generatedProject();
  const text = readFileSync(output("schema.json"), "utf8");
  writeFileSync(output("schema.json"), JSON.stringify(JSON.parse(text)));
  expect(run().written).toEqual([output("schema.json")]);
  writeFileSync(output("schema.json"), '{ "type": "object" }');
  expect(formatDiagnostics(run().diagnostics, root)).toMatch(/^generated\/schema.json - error: .*did not write this/);
});

test("a user's file in the way is an error, and nothing is written", () => {
  const { root, run, contents } = generatedProject();
  writeFiles(root, { "schema/fox.ts": entityFile("Fox"), "generated/fox.ts": "// mine" });
  const before = contents();
  expect(formatDiagnostics(run().diagnostics, root)).toMatch(/^generated\/fox.ts - error: .*did not write this/);
  expect(contents()).toEqual(before);
});

test("a bad schema leaves the old output intact", () => {
  const { root, run, contents } = generatedProject();
  const before = contents();
  writeFiles(root, { "schema/cat.ts": "", "schema/dog.ts": entityFile("Dog", "@sync() born = new Date();") });
  expect(run().diagnostics).toHaveLength(1);
  expect(contents()).toEqual(before);
});

test("check names changed, missing and left-over files, and touches none", () => {
  const { root, output, run, contents } = generatedProject();
  const before = contents();
  writeFiles(root, { "schema/dog.ts": entityFile("Fox") });
  expect(run({ check: true })).toMatchObject({
    ...NOTHING,
    stale: ["schema.json", "fox.ts", "format-1.ts", "description.ts", "client.ts", "dog.ts"].map((name) =>
      output(name),
    ),
  });
  expect(contents()).toEqual(before);
});

test("output that was checked out with CRLF is up to date", () => {
  const { output, run, contents } = generatedProject();
  for (const [name, text] of contents()) writeFileSync(output(name), text!.replaceAll("\n", "\r\n"));
  expect(run({ check: true })).toMatchObject(NOTHING);
});

test("an output folder inside the schema folder is not read as schema", () => {
  const { root, run } = generatedProject("schema/out");
  writeFiles(root, { "schema/out/broken.ts": "const = ;" });
  expect(run()).toMatchObject(NOTHING);
});

test("an output path that holds the schema, or is a file, is refused", () => {
  const { root, run } = generatedProject();
  expect(run({ out: root }).diagnostics).toMatchObject([{ cause: "The output folder holds the schema." }]);
  expect(run({ out: join(root, "tsconfig.json") }).diagnostics).toMatchObject([{ file: join(root, "tsconfig.json") }]);
});
