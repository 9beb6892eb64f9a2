import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, test } from "vitest";
import { PLAYED, REPOSITORY, copySources, createConsumer, npx, run } from "../projects.js";

const INSTALL_MS = 600_000;
const { scratch, clone, tarball } = inject("packed");

async function installAndPlay(source: string): Promise<string> {
  const root = await createConsumer(scratch, source);
  await run(root, process.execPath, join(REPOSITORY, "node_modules/typescript/bin/tsc"));
  return run(root, process.execPath, "out/main.js");
}

function init(cwd: string, ...args: string[]): Promise<string> {
  return run(cwd, process.execPath, join(clone, "dist/generator/cli/main.js"), "init", ...args);
}

test("from a tarball, an empty project generates, compiles and plays", { timeout: INSTALL_MS }, async () => {
  expect(await installAndPlay(tarball)).toContain(PLAYED);
});

const hasGit = spawnSync("git", ["--version"]).status === 0;

test.runIf(hasGit)("from a git URL, an empty project does the same", { timeout: INSTALL_MS }, async () => {
  const repository = copySources(scratch);
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  await run(repository, "git", "init");
  await run(repository, "git", "add", ".");
  await run(repository, "git", ...author, "commit", "-m", "Add netgen");
  expect(await installAndPlay(`git+${pathToFileURL(repository).href}`)).toContain(PLAYED);
});

test("init writes a game that holds its own copy of netgen", { timeout: INSTALL_MS }, async () => {
  expect(await init(scratch, "My Game!")).toContain('cd "My Game!"');
  const game = join(scratch, "My Game!");
  const { name, dependencies } = JSON.parse(readFileSync(join(game, "package.json"), "utf8"));
  expect({ name, dependencies }).toEqual({
    name: "my-game",
    dependencies: {
      netgen: expect.stringMatching(/^file:vendor\//),
      sirv: expect.any(String),
      tsx: expect.any(String),
    },
  });
  await run(game, "npm", "install", "--omit=dev");
  expect(JSON.parse(readFileSync(join(game, "node_modules/netgen/package.json"), "utf8")).scripts).toBeUndefined();
  expect(await npx(game, "netgen", "codegen")).toMatch(/^Updated generated/);
});

test("init names all that is in its way, and writes nothing", async () => {
  const folder = join(scratch, "taken");
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  writeFileSync(join(folder, "src"), "a file where a folder belongs");
  symlinkSync(join(folder, "nowhere"), join(folder, "index.html"), "junction");
  await expect(init(folder)).rejects.toThrow(/index\.html - error.*src - error.*package\.json - error/s);
  expect(readdirSync(folder).sort()).toEqual(["index.html", "package.json", "src"]);
  expect(readFileSync(join(folder, "package.json"), "utf8")).toBe("{}");
  expect(existsSync(join(folder, "nowhere"))).toBe(false);
});
