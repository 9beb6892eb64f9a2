import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build as esbuild } from "esbuild";
import { type Rollup, build as vite } from "vite";
import { describe, expect, test } from "vitest";
import { REPOSITORY, createProject } from "./project.js";

interface Chunks {
  /** All that the page loads at once, and what it loads later. */
  readonly main: string;
  readonly lazy: string;
}

const entry = (name: string) => JSON.stringify(join(REPOSITORY, "generated", name));

function page(code: string) {
  const root = createProject({ "practice.ts": `export { createServer } from ${entry("server.ts")};` });
  writeFileSync(join(root, "page.ts"), code);
  return join(root, "page.ts");
}

const ONLINE = `import { createClient } from ${entry("client.ts")}; console.log(createClient());`;
const WITH_PRACTICE = `${ONLINE} onclick = async () => console.log((await import("./practice.js")).createServer());`;

function divide(chunks: { name: string; code: string; imports: string[] }[], first: string): Chunks {
  const atOnce = new Set([first]);
  for (const name of atOnce) chunks.find((chunk) => chunk.name === name)!.imports.forEach((each) => atOnce.add(each));
  const codeOf = (isMain: boolean) =>
    chunks.flatMap(({ name, code }) => (atOnce.has(name) === isMain ? code : [])).join("");
  return { main: codeOf(true), lazy: codeOf(false) };
}

async function withEsbuild(file: string): Promise<Chunks> {
  const { metafile, outputFiles } = await esbuild({
    ...{ entryPoints: [file], tsconfig: join(REPOSITORY, "tsconfig.json"), absWorkingDir: REPOSITORY, outdir: "out" },
    ...{ bundle: true, splitting: true, minify: true, format: "esm", external: ["ws"], metafile: true, write: false },
  });
  const chunks = Object.entries(metafile.outputs).map(([name, { imports }]) => ({
    name,
    code: outputFiles.find(({ path }) => path === join(REPOSITORY, name))!.text,
    imports: imports.flatMap(({ path, kind }) => (kind === "import-statement" ? path : [])),
  }));
  return divide(chunks, "out/page.js");
}

async function withVite(file: string): Promise<Chunks> {
  const { output } = (await vite({
    ...{ root: REPOSITORY, configFile: false, logLevel: "silent" },
    resolve: {
      alias: [
        { find: /^netgen$/, replacement: join(REPOSITORY, "runtime/index.ts") },
        { find: "netgen/codegen/v2", replacement: join(REPOSITORY, "runtime/codegen.ts") },
        { find: "netgen/codegen/v2-server", replacement: join(REPOSITORY, "runtime/codegen-server.ts") },
      ],
    },
    build: { write: false, modulePreload: false, rollupOptions: { input: file, external: ["ws"] } },
  })) as Rollup.RollupOutput;
  const chunks = output.flatMap((each) => (each.type === "chunk" ? { ...each, name: each.fileName } : []));
  return divide(chunks, chunks.find(({ isEntry }) => isEntry)!.name);
}

describe.each([
  ["esbuild", withEsbuild],
  ["Vite", withVite],
])("with %s", (_, bundle) => {
  test("a practice mode that is loaded lazily keeps the server out of the main chunk", async () => {
    const [online, both] = [await bundle(page(ONLINE)), await bundle(page(WITH_PRACTICE))];
    // Only a server writes the argument of this RPC, and only a server has the option.
    for (const serverOnly of ["Fighter.showDamage(_damage)", "maxPlayers"]) {
      expect([both.main.includes(serverOnly), both.lazy.includes(serverOnly)]).toEqual([false, true]);
    }
    // A bundler does not split a file, so the writer of a message stays beside its reader, and deflate beside inflate.
    const growth = both.main.length - online.main.length;
    expect(growth / (growth + both.lazy.length)).toBeLessThan(0.12);
  });

  test("a page that takes only createClient from index.ts is no bigger than one that uses client.ts", async () => {
    const [direct, indirect] = [
      await bundle(page(ONLINE)),
      await bundle(page(ONLINE.replace("client.ts", "index.ts"))),
    ];
    expect(indirect.main.length / direct.main.length).toBeCloseTo(1, 2);
  });
});
