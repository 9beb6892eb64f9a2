import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build as esbuild } from "esbuild";
import { build as vite } from "vite";
import { describe, expect, inject, test } from "vitest";
import { REPOSITORY } from "./projects.js";

const CURE = "Another version of netgen generated this code. Run `npx netgen codegen`.";

/** A game whose generated code imports a name that this netgen does not have. */
function gameFor(contract: string) {
  const root = mkdtempSync(join(inject("scratch"), "other-version-"));
  const installed = join(root, "node_modules/netgen");
  mkdirSync(installed, { recursive: true });
  for (const name of ["package.json", "other-version.js"]) copyFileSync(join(REPOSITORY, name), join(installed, name));
  const entry = join(root, "generated.mjs");
  writeFileSync(entry, `import { helper } from "netgen/codegen/${contract}"; helper();`);
  return { root, entry };
}

describe.each(["v1", "v99"])("code that was generated for contract %s is told to run codegen", (contract) => {
  test("by Node", async () => {
    await expect(promisify(execFile)(process.execPath, [gameFor(contract).entry])).rejects.toThrow(CURE);
  });

  test("by esbuild", async () => {
    const options = { entryPoints: [gameFor(contract).entry], bundle: true, write: false, logLevel: "silent" } as const;
    await expect(esbuild(options)).rejects.toMatchObject({ errors: [{ text: expect.stringContaining(CURE) }] });
  });

  test("by Vite", async () => {
    const { root, entry } = gameFor(contract);
    const build = { write: false, rolldownOptions: { input: entry } };
    await expect(vite({ root, configFile: false, logLevel: "silent", build })).rejects.toThrow(CURE);
  });
});
