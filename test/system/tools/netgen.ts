import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { REPOSITORY } from "../../codegen/project.js";

/** What Node needs to run the command-line tool from its sources. */
export const NETGEN = [
  "--import",
  new URL("../../loader/register.js", import.meta.url).href,
  join(REPOSITORY, "generator/cli/main.ts"),
];

export function netgen(cwd: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [...NETGEN, ...args], { cwd, encoding: "utf8" });
  return { status, stdout, stderr };
}
