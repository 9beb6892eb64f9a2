import { readFileSync } from "node:fs";
import { parseRelease } from "../../generator/diff/parse-release.js";

export const schemaJsonOf = (fixture: string) =>
  readFileSync(new URL(`../fixtures/${fixture}/generated/schema.json`, import.meta.url), "utf8");

export const releaseOf = (fixture: string) => parseRelease(Buffer.from(schemaJsonOf(fixture)));
