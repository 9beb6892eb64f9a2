import { createReadStream, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { unpackTar } from "modern-tar/fs";
import { expect, inject, test } from "vitest";
import { brokenLinksOf } from "../../../scripts/markdown.js";
import { REPOSITORY } from "../projects.js";

const { scratch, tarball } = inject("packed");

test("the package holds every page of the manual, and all that the pages link to", async () => {
  const root = mkdtempSync(join(scratch, "unpacked-"));
  await pipeline(createReadStream(tarball), createGunzip(), unpackTar(root, { strip: 1 }));

  const names = readdirSync(join(REPOSITORY, "docs")).filter((name) => name.endsWith(".md"));
  const pages = ["README.md", "CHANGELOG.md", ...names.map((name) => `docs/${name}`)];
  expect(pages.flatMap((page) => brokenLinksOf(join(root, page)))).toEqual([]);
});
