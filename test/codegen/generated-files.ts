import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");

export const generatedFolder = (fixture: string) => join(ROOT, "test/fixtures", fixture, "generated");

/** The output of the two demos, and of each fixture that this run has generated. */
export const GENERATED_FOLDERS = [
  join(ROOT, "generated"),
  join(ROOT, "demo/football/generated"),
  ...readdirSync(join(ROOT, "test/fixtures")).map(generatedFolder),
].filter((folder) => existsSync(join(folder, "schema.json")));

export function filesIn(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(ts|json)$/.test(name))
    .map((name) => ({ name: name.replaceAll("\\", "/"), text: readFileSync(join(folder, name), "utf8") }));
}

export const descriptionIn = (folder: string) => JSON.parse(readFileSync(join(folder, "schema.json"), "utf8"));
