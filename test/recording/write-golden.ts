/**
 * Writes the golden recording of the present format, and what the server held as it did:
 * `npx tsx --tsconfig test/recording/tsconfig.json test/recording/write-golden.ts`, once a test run has generated the
 * fixtures' code. A golden recording is never written again, so this refuses a file that is there.
 */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FORMAT_VERSION } from "../../runtime/recording/chunks.js";
import { recordQuest } from "./quest.js";

const { file, states } = recordQuest("owner");
const path = join(import.meta.dirname, `../fixtures/recording/format-${FORMAT_VERSION}`);
writeFileSync(`${path}.ngr`, file, { flag: "wx" });
writeFileSync(`${path}.json`, JSON.stringify({ everyHalfSecond: states.filter((_, index) => index % 10 === 0) }));
