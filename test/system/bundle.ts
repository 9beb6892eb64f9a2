import { mkdtempSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { inject } from "vitest";

/** A program as one file, for tests that start it many times. */
export async function bundle(name: string) {
  const outfile = join(mkdtempSync(join(inject("scratch"), "program-")), "main.mjs");
  await build({
    entryPoints: [resolve(import.meta.dirname, name)],
    nodePaths: [join(import.meta.dirname, "../../node_modules")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    tsconfig: join(import.meta.dirname, "../../tsconfig.json"),
    external: ["node-datachannel"],
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
  return outfile;
}
