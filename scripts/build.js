import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";

const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [tsc, "-p", "tsconfig.build.json"], { stdio: "inherit" });
for (const folder of ["generator/emit/templates", "generator/init/template", "generator/init/template-matches"]) {
  cpSync(folder, `dist/${folder}`, { recursive: true });
}
chmodSync("dist/generator/cli/main.js", 0o755);
