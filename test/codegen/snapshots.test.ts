/** A change to the emitters shows here, one subject to a file. Other tests say whether the code is right. */
import { expect, test } from "vitest";
import { filesIn, generatedFolder } from "./generated-files.js";

const LONGEST_TO_REVIEW = 200;

// description.ts has the declarations of schema.json, and the wire's vectors pin its layout.
const files = filesIn(generatedFolder("samples")).filter(({ name }) => name.endsWith(".ts"));

test.each(files)("$name is as it was reviewed, and short enough to review again", async ({ name, text }) => {
  await expect(text).toMatchFileSnapshot(`__snapshots__/samples/${name}.snap`);
  expect(text.split("\n").length).toBeLessThanOrEqual(LONGEST_TO_REVIEW);
});
