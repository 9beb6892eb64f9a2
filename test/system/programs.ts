import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The full path of a program on PATH. A missing one fails the test, so that nothing passes by being skipped. */
export function findProgram(name: string) {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, name));
  const path = candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`The system tests need ${name} on PATH. On Debian, run \`apt-get install ${name}\`.`);
  return path;
}
