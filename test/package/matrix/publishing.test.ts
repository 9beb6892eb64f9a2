import { expect, inject, test } from "vitest";
import { REPOSITORY, npx } from "../projects.js";

const { tarball } = inject("packed");

test("publint has no complaint", async () => {
  expect(await npx(REPOSITORY, "publint", "run", tarball, "--strict", "--level", "warning")).toContain("All good");
});

test("every entry point has the right types for ES modules and bundlers", async () => {
  await expect(npx(REPOSITORY, "attw", tarball, "--profile", "esm-only")).resolves.toContain("netgen/vite");
});
