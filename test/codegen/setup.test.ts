import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSetup } from "../../generator/check-setup.js";
import { type Files, createProject, entityFile, tsconfig } from "./project.js";

const script = (command: string): Files => ({ "package.json": JSON.stringify({ scripts: { go: command } }) });
const options = (given: object): Files => ({ "tsconfig.json": tsconfig(given) });
const LEGACY = options({ experimentalDecorators: true });
const SERVER = { "server.ts": 'import { createServer } from "./generated/index.js";' };

function cures(files: Files): string[] {
  const root = createProject({ "schema/cat.ts": entityFile("Cat"), "package.json": "{}", ...files });
  return checkSetup({ schema: join(root, "schema") }).map(({ cure }) => cure);
}

test.each<[string, Files, string]>([
  ["Vite without the plugin", { "vite.config.ts": "export default {};" }, "netgen/vite"],
  ["Vite without a config", script("netgen codegen && vite"), "netgen/vite"],
  ["vitest without the plugin", script("vitest run"), "netgen/vite"],
  ["tsc with the target ESNext", { ...script("tsc"), ...options({ target: "ESNext" }) }, "ES2022"],
  ["esbuild with its default target", script("esbuild page.ts --bundle"), "--target=es2022"],
  ["Node's type stripping", { ...script("node --watch server.ts"), ...SERVER, ...LEGACY }, "tsx server.ts"],
])("codegen says what to change for %s", (_name, files, cure) => {
  expect(cures(files)).toEqual([expect.stringContaining(cure)]);
});

test.each<[string, Files]>([
  ["Vite with the plugin", { "vite.config.ts": 'import { netgen } from "netgen/vite";' }],
  ["Vite with experimentalDecorators", { ...script("vite"), ...LEGACY }],
  ["vitest on Vite 7", { ...script("vitest"), "node_modules/vite/package.json": '{ "version": "7.1.0" }' }],
  ["the target ESNext where tsc only checks", { ...script("tsc"), ...options({ target: "ESNext", noEmit: true }) }],
  ["the target ESNext under tsx", { ...script("tsx server.ts"), ...options({ target: "ESNext" }) }],
  ["esbuild with a target", script("esbuild page.ts --target=es2022")],
  ["Node with a loader", { ...script("node --import tsx server.ts"), ...SERVER }],
  ["type stripping for a file outside the game", { ...script("node deploy.ts"), "deploy.ts": "" }],
  ["a package.json that does not parse", { "package.json": "{" }],
])("codegen has no warning for %s", (_name, files) => {
  expect(cures(files)).toEqual([]);
});

const REQUEST = { "schema/cat.ts": entityFile("Cat", "@request() feed(): void {}") };
const importing = (bundler: string) => `import { netgen } from "netgen/${bundler}";`;

test.each<[string, Files]>([
  ["a request", REQUEST],
  ["a guard", { "schema/cat.ts": entityFile("Cat", "override update() { if (this.world.server) this.destroy(); }") }],
  ["a request, with the plugin only in tests", { ...REQUEST, ...LEGACY, "vitest.config.ts": importing("vite") }],
])("without a plugin, codegen warns that %s will ship", (_name, files) => {
  expect(cures(files)).toEqual([expect.stringContaining('"netgen/esbuild"')]);
});

test.each<[string, Files]>([
  ["Vite's config", { "vite.config.ts": importing("vite") }],
  ["a build script", { "tools/build.mjs": importing("esbuild") }],
  ["webpack's config", { "webpack.config.cjs": 'require("netgen/webpack");' }],
])("a plugin in %s ends that warning", (_name, files) => {
  expect(cures({ ...REQUEST, ...files })).toEqual([]);
});

test("so does a plugin in another package of the workspace", () => {
  const root = createProject({
    "package.json": '{ "workspaces": ["*"] }',
    "rules/package.json": "{}",
    "rules/schema/cat.ts": REQUEST["schema/cat.ts"],
    "page/rollup.config.js": importing("rollup"),
  });
  expect(checkSetup({ schema: join(root, "rules/schema") })).toEqual([]);
});
