import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { REPOSITORY, createProject, entityFile, tsconfig, writeFiles } from "../../codegen/project.js";
import { NETGEN, netgen } from "./netgen.js";

test("with no flags it turns schema/ into generated/, and --check fails until it has", () => {
  const root = createProject({ "schema/cat.ts": entityFile("Cat") });
  expect(netgen(root, "codegen", "--check")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("generated/cat.ts"),
  });
  expect(existsSync(join(root, "generated"))).toBe(false);
  expect(netgen(root, "codegen")).toEqual({
    status: 0,
    stdout: "Updated generated: 7 files written, 0 removed.\n",
    stderr: "",
  });
  expect(netgen(root, "codegen", "--check")).toEqual({ status: 0, stdout: "generated is up to date.\n", stderr: "" });
});

test("flags name other places", () => {
  const root = createProject({
    "my net/cat.ts": entityFile("Cat"),
    "tsconfig.json": null,
    "config/game.json": tsconfig(),
  });
  const { status } = netgen(
    root,
    "codegen",
    "--schema",
    "my net",
    "--out",
    "src/out",
    "--tsconfig",
    "config/game.json",
  );
  expect(status).toBe(0);
  expect(readFileSync(join(root, "src/out/cat.ts"), "utf8")).toContain('"../../my net/cat.js"');
});

test("a bad schema prints every error and fails", () => {
  const root = createProject({ "schema/cat.ts": entityFile("Cat", "@sync() born = new Date(); @sync() id = 0;") });
  const { status, stderr } = netgen(root, "codegen");
  expect(status).toBe(1);
  expect(stderr).toMatch(/^schema\/cat.ts:2:\d+ - error: Cat.born.*Cat.id.*Found 2 errors\.\n$/s);
});

test("--watch generates again after a change", async () => {
  const root = createProject({ "schema/cat.ts": entityFile("Cat") });
  const child = spawn(process.execPath, [...NETGEN, "codegen", "--watch"], { cwd: root });
  onTestFinished(() => void child.kill());
  const updates: string[] = [];
  for await (const line of createInterface({ input: child.stdout })) {
    if (line.startsWith("Updated") && updates.push(line) === 2) break;
    if (line.startsWith("Updated")) writeFiles(root, { "schema/cat.ts": entityFile("Dog") });
  }
  expect(updates[1]).toBe("Updated generated: 5 files written, 1 removed.");
});

test("the help explains each flag", async () => {
  await expect(netgen(REPOSITORY, "codegen", "--help").stdout).toMatchFileSnapshot("__snapshots__/help.txt");
});

test.each([
  [[], "Name a command"],
  [["codegen", "--shema", "net"], "Unknown argument: shema"],
  [["codegen", "--watch", "--check"], "mutually exclusive"],
])("the arguments %j are refused", (args, message) => {
  expect(netgen(createProject({}), ...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});
