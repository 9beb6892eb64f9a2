import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { REPOSITORY } from "../../codegen/project.js";
import { netgen } from "./netgen.js";

const GOLDEN = "test/fixtures/recording/format-1.ngr";

const inspect = (...args: string[]) => netgen(REPOSITORY, "inspect", ...args);

test("the command prints tables, or JSON", () => {
  expect(inspect(GOLDEN).stdout).toMatch(/^Player 1, 2\.0 s at 20 states a second\n[^]*\n {2}shout +rpc +40 /);
  expect(JSON.parse(inspect(GOLDEN, "--json").stdout)).toMatchObject({ seconds: 2, isComplete: true });
});

test("the command names a file that it cannot read, and fails", () => {
  const folder = mkdtempSync(join(tmpdir(), "netgen-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "notes.txt");
  expect(inspect(path)).toEqual({ status: 1, stdout: "", stderr: `${path} - error: There is no such file.\n` });
  writeFileSync(path, "hello");
  expect(inspect(path)).toEqual({
    status: 1,
    stdout: "",
    stderr: `${path} - error: This is not a netgen recording.\n`,
  });
});

test.each([1, 2])("the command says that a save of format %i loads", (format) => {
  const folder = "test/fixtures/saves-golden";
  expect(inspect(`${folder}/format-${format}-world.json`, "--schema", `${folder}/schema`)).toMatchObject({
    status: 0,
    stdout: `A saved world in format ${format}. Entities: 9. Players: 1.\n\nIt loads whole.\n`,
  });
});

test("the command fails for a save that would be refused, and takes --forget many times", () => {
  const args = ["test/fixtures/saves/format-1-entity.json", "--schema", "test/fixtures/saves-later/schema", "--json"];
  const { status, stdout } = inspect("--forget", "Hero.x", "--forget", "Hero.y", ...args);
  expect([status, JSON.parse(stdout).dropped[0]]).toEqual([1, "Hero.speed"]);
});
