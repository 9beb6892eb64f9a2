import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { readSource } from "../../../generator/diff/source.js";
import { createProject, entityFile, generateAt, generatedFile, writeFiles } from "../../codegen/project.js";
import { netgen } from "./netgen.js";

let game: string;
let old: string;

/** The game is in a subfolder of its repository. */
beforeAll(() => {
  const root = createProject({ "game/schema/hero.ts": entityFile("Hero", "@sync() coins: u8 = 0;") });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: root });
  const commit = (tag: string) => {
    git("add", ".");
    git("commit", "--quiet", "--no-gpg-sign", "--message", tag);
    git("update-ref", `refs/tags/${tag}`, "HEAD");
  };
  game = join(root, "game");
  git("init", "--quiet");
  commit("bare");
  writeFiles(game, { "generated/index.ts": "" });
  commit("early");
  rmSync(join(game, "generated"), { recursive: true });
  generateAt(game);
  commit("1.10");
  old = generatedFile(game, "schema.json");
  writeFiles(game, {
    "old.json": old,
    ".gitignore": "ignored/",
    "schema/hero.ts": entityFile("Hero", "@sync() gold: u8 = 0;"),
  });
});

function failureOf(given: string, out = "generated", cwd = game) {
  try {
    return readSource(given, out, cwd);
  } catch (error) {
    return `${error.message} ${error.cure}`;
  }
}

test("a forgotten rename since a revision fails, with its cure", () => {
  const { status, stdout, stderr } = netgen(game, "diff", "1.10");
  expect([status, stderr]).toEqual([1, ""]);
  expect(stdout).toContain("Old: generated/schema.json at 1.10");
  expect(stdout).toContain('Hero.coins -> Hero.gold\n    Give gold the option was: "coins".');
});

test("it passes with --forget, and prints JSON", () => {
  const { status, stdout } = netgen(game, "diff", "--forget", "Hero.coins", "old.json", "--json");
  expect([status, JSON.parse(stdout)]).toMatchObject([
    0,
    { ok: true, saves: [{ verdict: "dropped", path: "Hero.coins" }] },
  ]);
});

test("a missing file has an exit code of its own", () => {
  const { status, stdout, stderr } = netgen(game, "diff", "gone.json", "--json");
  expect([status, stdout, stderr.split("\n")[0]]).toEqual([2, "", "gone.json - error: There is no such file."]);
});

test.each(["old.json", "generated", "HEAD", "HEAD:game/generated/schema.json", "1.10:./generated/schema.json"])(
  "%s names the earlier schema",
  (given) => expect(Buffer.from(readSource(given, "generated", game).bytes).toString()).toBe(old),
);

test.each([
  ["v9", "generated", /git has no such revision/],
  ["bare", "generated", /has no generated\/schema.json\. .*--out/],
  ["early", "generated", /before 0\.3\.0.*`netgen codegen --schema old/],
  ["HEAD", "ignored", /git ignores it.*git add --force ignored\/schema.json/],
])("the revision %s with --out %s has no schema, and the error says why", (given, out, words) => {
  expect(failureOf(given, out)).toMatch(words);
});

test.each(["--output=made", "--git-dir", "HEAD; touch made", "$(touch made)", "HEAD\nHEAD", ""])(
  "%j is only text",
  (given) => {
    expect(failureOf(given)).toMatch(/no such revision/);
    expect(readdirSync(game)).not.toContain("made");
  },
);
