import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const REPOSITORY = join(import.meta.dirname, "../..");
const SOURCES = ["runtime", "generator", "scripts", "other-version.js", ".gitignore"];
const TEXTS = ["docs", "LICENSE", "README.md", "CHANGELOG.md"];
const CONFIGS = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.build.json"];

/** A user's shell: without what npm and vitest set for this run. */
export const ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(VITEST|NODE_ENV$|NODE_PATH$|npm_config_local_prefix$)/.test(name),
    ),
  ),
  NO_COLOR: "1",
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

/** Runs a program, and gives what it printed. A failure rejects with the same text. */
export function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const shell = process.platform === "win32" && /^np[mx]$/.test(program);
  return new Promise((resolve, reject) => {
    execFile(
      program,
      shell ? args.map((arg) => `"${arg}"`) : args,
      { cwd, env: ENV, shell },
      (error, stdout, stderr) => {
        if (error) reject(new Error(`${program} ${args.join(" ")} failed (${error.code}):\n${stdout}${stderr}`));
        else resolve(stdout + stderr);
      },
    );
  });
}

/** Runs a tool that the project has installed. */
export function npx(cwd: string, ...args: string[]): Promise<string> {
  return run(cwd, "npx", "--no", "--", ...args);
}

/** What a build needs, copied so that building leaves the repository's own dist alone. */
export function copySources(scratch: string): string {
  const copy = mkdtempSync(join(scratch, "netgen-"));
  for (const name of [...SOURCES, ...TEXTS, ...CONFIGS]) {
    cpSync(join(REPOSITORY, name), join(copy, name), { recursive: true });
  }
  return copy;
}

/** A built clone, and what `npm pack` makes of it. */
export async function pack(scratch: string): Promise<{ clone: string; tarball: string }> {
  const clone = copySources(scratch);
  symlinkSync(join(REPOSITORY, "node_modules"), join(clone, "node_modules"), "junction");
  await run(clone, "npm", "pack");
  return {
    clone,
    tarball: join(
      clone,
      readdirSync(clone).find((name) => name.endsWith(".tgz"))!,
    ),
  };
}

/** An empty project that installs these packages, and then gets the game in consumer/. */
export async function createConsumer(scratch: string, ...packages: string[]): Promise<string> {
  const root = join(mkdtempSync(join(scratch, "consumer-")), "my game");
  mkdirSync(root);
  writeFileSync(join(root, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await run(root, "npm", "install", "@types/node@20", ...packages);
  cpSync(join(import.meta.dirname, "consumer"), root, { recursive: true });
  configure(root, {});
  await npx(root, "netgen", "codegen");
  return root;
}

/** Writes the strictest tsconfig, with library checks on. */
export function configure(root: string, options: object, files: readonly string[] = ["main.ts"]): void {
  const compilerOptions = {
    target: "ES2022",
    module: "NodeNext",
    types: ["node"],
    strict: true,
    noUncheckedIndexedAccess: true,
    exactOptionalPropertyTypes: true,
    noImplicitOverride: true,
    noUnusedLocals: true,
    verbatimModuleSyntax: true,
    skipLibCheck: false,
    skipDefaultLibCheck: true,
    rootDir: ".",
    outDir: "out",
    ...options,
  };
  writeFileSync(join(root, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["schema", ...files] }));
}

/** What the consumer prints when a field, a request, its reply and an RPC have all arrived. */
export const PLAYED = "health 93, reply 93, hit 7";
