import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { PLAYED, configure, createConsumer, npx, run } from "../projects.js";
import { serveVite } from "./serve.js";

const { scratch, tarball } = inject("packed");
const MODES = [
  { mode: "standard decorators", experimentalDecorators: false },
  { mode: "experimentalDecorators", experimentalDecorators: true },
];
const VITE_CONFIG = `
import { netgen } from "netgen/vite";
export default {
  plugins: [netgen()],
  build: { rollupOptions: { input: "simulated.ts", output: { entryFileNames: "bundle.js" } } },
};`;

let root: string;
const node = (...args: string[]) => run(root, process.execPath, ...args);

function withPackages(...packages: string[]): void {
  beforeAll(async () => void (root = await createConsumer(scratch, tarball, ...packages)));
}

describe.each(["5.9", "6", "7"])("tsc %s", (version) => {
  withPackages(`typescript@${version}`);

  test.each(MODES)("compiles a game that runs, with $mode", async ({ experimentalDecorators }) => {
    configure(root, { experimentalDecorators });
    await npx(root, "tsc");
    expect(await node("out/main.js")).toContain(PLAYED);
  });

  test("checks netgen's types and the generated code for an older target", async () => {
    writeFileSync(join(root, "old.ts"), 'export * from "netgen/saves"; export * from "./generated/index.js";');
    configure(root, { target: "ES6", module: "Preserve", moduleResolution: "Bundler", types: [], noEmit: true }, [
      "old.ts",
    ]);
    expect(await npx(root, "tsc")).toBe("");
  });

  test("takes two schemas in one program, each with its PlayerData and its sync groups", async () => {
    await npx(root, "netgen", "codegen", "--schema", "cards/schema", "--out", "cards/generated");
    const options = { module: "Preserve", moduleResolution: "Bundler", noEmit: true };
    configure(root, options, ["two-schemas.ts", "simulated.ts", "admit.ts"]);
    expect(await npx(root, "tsc")).toBe("");
  });
});

describe('a CommonJS project with "moduleResolution": "node"', () => {
  withPackages("typescript@5.9", "tsx@4");
  beforeAll(() => {
    writeFileSync(join(root, "package.json"), JSON.stringify({ private: true }));
    const options = {
      module: "CommonJS",
      moduleResolution: "node",
      verbatimModuleSyntax: false,
      esModuleInterop: true,
    };
    const loose = { strictNullChecks: false, exactOptionalPropertyTypes: false, noUncheckedIndexedAccess: false };
    configure(root, { ...options, ...loose, experimentalDecorators: true }, ["worker.ts"]);
  });

  test("is compiled by tsc, and runs", async () => {
    await npx(root, "tsc");
    expect(await node("out/worker.js")).toContain(PLAYED);
  });

  test("runs under tsx", async () => {
    expect(await npx(root, "tsx", "worker.ts")).toContain(PLAYED);
  });
});

describe("esbuild and tsx", () => {
  withPackages("esbuild@0.28", "tsx@4");

  test.each(MODES)("tsx runs a game with $mode", async ({ experimentalDecorators }) => {
    configure(root, { experimentalDecorators });
    expect(await npx(root, "tsx", "main.ts")).toContain(PLAYED);
  });

  test.each(MODES)("esbuild minifies a game for browsers with $mode", async ({ experimentalDecorators }) => {
    configure(root, { experimentalDecorators });
    const flags = ["--bundle", "--minify", "--format=esm", "--target=es2022", "--outfile=out/bundle.js"];
    await npx(root, "esbuild", "simulated.ts", ...flags);
    expect(await node("out/bundle.js")).toContain(PLAYED);
  });
});

describe.each(["7", "8"])("Vite %s", (version) => {
  withPackages(`vite@${version}`, "vitest@4");

  describe.each(MODES)("with $mode", ({ experimentalDecorators }) => {
    function startAfresh(): void {
      configure(root, { experimentalDecorators, target: "ESNext" });
      writeFileSync(join(root, "vite.config.js"), VITE_CONFIG);
      rmSync(join(root, "generated"), { recursive: true, force: true });
    }

    test("builds a game that runs", async () => {
      startAfresh();
      await npx(root, "vite", "build");
      expect(await node("dist/bundle.js")).toContain(PLAYED);
    });

    test("builds a Web Worker that runs the game", async () => {
      startAfresh();
      writeFileSync(join(root, "vite.config.js"), VITE_CONFIG.replace("simulated.ts", "start-worker.ts"));
      await npx(root, "vite", "build");
      const worker = readdirSync(join(root, "dist/assets")).find((name) => name.startsWith("worker-"))!;
      expect(await node(`dist/assets/${worker}`)).toContain(PLAYED);
    });

    test("runs a game in vitest", async () => {
      startAfresh();
      expect(await npx(root, "vitest", "run")).toContain(PLAYED);
    });

    test("serves a schema that an engine can parse", async () => {
      startAfresh();
      const response = await fetch(`${await serveVite(root)}schema/soldier.ts`);
      const code = await response.text();
      writeFileSync(join(root, "served.js"), code);
      expect(code).toContain("SoldierController");
      expect(await node("--check", "served.js")).toBe("");
    });
  });
});
