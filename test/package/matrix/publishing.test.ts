import { expect, inject, test } from "vitest";
import { REPOSITORY, npx } from "../projects.js";

const { tarball } = inject("packed");

test("publint has no complaint", async () => {
  expect(await npx(REPOSITORY, "publint", "run", tarball, "--strict", "--level", "warning")).toContain("All good");
});

test("every entry point has the right types in every mode of module resolution", async () => {
  // CommonJS loads netgen with the require() of ES modules, which every supported Node has.
  await expect(npx(REPOSITORY, "attw", tarball, "--ignore-rules", "cjs-resolves-to-esm")).resolves.toContain(
    "netgen/vite",
  );
});
