import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type GenerateResult, formatDiagnostics } from "../../../generator/index.js";
import { watchSchema } from "../../../generator/watch.js";
import { type Files, createProject, entityFile, writeFiles } from "../../codegen/project.js";

function watchProject(files: Files) {
  const root = createProject(files);
  let latest: GenerateResult;
  let notify = () => {};
  const onResult = (result: GenerateResult) => {
    latest = result;
    notify();
  };
  onTestFinished(watchSchema({ schema: join(root, "schema"), out: join(root, "generated") }, onResult));
  return {
    root,
    errors: () => formatDiagnostics(latest.diagnostics, root),
    output: (name: string) => readFileSync(join(root, "generated", name), "utf8"),
    /** Makes a change, and waits for the run that follows. */
    after: (change: Files | (() => void)) =>
      new Promise<void>((resolve) => {
        notify = resolve;
        if (typeof change === "function") change();
        else writeFiles(root, change);
      }),
  };
}

test("a watch outlives a missing folder and an error, and sees new subfolders", async () => {
  const { after, errors, output } = watchProject({});
  expect(errors()).toContain("no such schema folder");
  await after({ "schema/cat.ts": "const = ;" });
  expect(errors()).toContain("schema/cat.ts:1:7");
  await after({ "schema/cat.ts": entityFile("Cat"), "schema/pets/dog.ts": entityFile("Dog") });
  expect(errors()).toBe("");
  await after({ "schema/pets/dog.ts": entityFile("Dog", "@sync() tricks: u8 = 0;") });
  expect(output("dog.ts")).toContain("tricks");
});

test("a watch follows imports from outside the schema, even before they exist and when a save replaces them", async () => {
  const cat = `import { MAX } from "../lib/limits.js"; ${entityFile("Cat", "@sync({ max: MAX }) lives: u16 = 0;")}`;
  const { root, after, errors, output } = watchProject({ "schema/cat.ts": cat });
  expect(errors()).toContain("MAX");
  await after({ "lib/limits.ts": "export const MAX = 777;" });
  expect(output("cat.ts")).toContain("777");
  await after(() => {
    writeFiles(root, { "lib/limits.tmp": "export const MAX = 888;" });
    renameSync(join(root, "lib/limits.tmp"), join(root, "lib/limits.ts"));
  });
  expect(output("cat.ts")).toContain("888");
});

test("a watch sees a folder of imports go, and come back", async () => {
  const cat = `import { MAX } from "../lib/deep/limits.js"; ${entityFile("Cat", "@sync({ max: MAX }) lives: u16 = 0;")}`;
  const { root, after, errors, output } = watchProject({
    "schema/cat.ts": cat,
    "lib/deep/limits.ts": "export const MAX = 777;",
  });
  for (const max of [888, 999]) {
    await after({ "lib/deep/limits.ts": `export const MAX = ${max};` });
    expect(output("cat.ts")).toContain(String(max));
  }
  await after(() => rmSync(join(root, "lib"), { recursive: true }));
  expect(errors()).toContain("MAX");
  await after({ "lib/deep/limits.ts": "export const MAX = 555;" });
  expect(output("cat.ts")).toContain("555");
});

test("a watch writes the output again each time that it is deleted", async () => {
  const { root, after, output } = watchProject({ "schema/cat.ts": entityFile("Cat") });
  for (const name of ["generated", "generated", "generated/cat.ts"]) {
    await after(() => rmSync(join(root, name), { recursive: true }));
    expect(output("cat.ts")).toContain("Cat");
  }
});
