/**
 * Writes the golden recording of the present format: `npm run golden:recording`. It may be written again only until
 * that format is released.
 */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { FORMAT_VERSION } from "../../../runtime/recording/chunks.js";
import generateFixtures from "../../generate-fixtures.js";

/** Raise this with each release that has a new format. */
const NEWEST_RELEASED_FORMAT = 3;

if (FORMAT_VERSION <= NEWEST_RELEASED_FORMAT) {
  throw new Error(`Format ${FORMAT_VERSION} is released, so its golden recording must not change. Take a new number.`);
}
process.env.FIXTURES = "golden-2";
await generateFixtures();
const { recordPresentFormat } = await import("./plain-data.js");
const { file, expected } = recordPresentFormat();
const folder = join(import.meta.dirname, `../../fixtures/golden-${FORMAT_VERSION}`);
const filepath = join(folder, "every-type.json");
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "every-type.ngr"), file);
writeFileSync(
  filepath,
  await format(JSON.stringify(expected, null, 2), { ...(await resolveConfig(filepath)), filepath }),
);
