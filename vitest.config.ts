import { fileURLToPath } from "node:url";
import { normalizePath } from "vite";
import { defineConfig, mergeConfig } from "vitest/config";
import { SlowestFirst } from "./test/slowest-first.js";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Runs tests against the sources, and not against a build. */
export const fromSources = defineConfig({
  oxc: { decorator: { legacy: true } },
  resolve: {
    alias: [
      { find: /^netgen$/, replacement: source("runtime/index.ts") },
      { find: "netgen/node", replacement: source("runtime/node.ts") },
      { find: "netgen/testing", replacement: source("runtime/testing/index.ts") },
      { find: "netgen/recording", replacement: source("runtime/recording/index.ts") },
      { find: "netgen/saves", replacement: source("runtime/saves/index.ts") },
      { find: "netgen/accounts", replacement: source("runtime/accounts/index.ts") },
      { find: "netgen/overlay", replacement: source("runtime/overlay/index.ts") },
      { find: "netgen/releases", replacement: source("runtime/releases/index.ts") },
      { find: "netgen/metrics", replacement: source("runtime/metrics/index.ts") },
      { find: "netgen/react", replacement: source("runtime/react/index.ts") },
      { find: "netgen/rapier", replacement: source("runtime/rapier/index.ts") },
      { find: "netgen/colyseus", replacement: source("runtime/colyseus.ts") },
      { find: "netgen/vite", replacement: source("generator/vite/index.ts") },
      { find: "netgen/esbuild", replacement: source("generator/bundlers/esbuild.ts") },
      { find: "netgen/rollup", replacement: source("generator/bundlers/rollup.ts") },
      { find: "netgen/webpack", replacement: source("generator/bundlers/webpack.ts") },
      { find: "netgen/generator", replacement: source("generator/index.ts") },
      { find: "netgen/codegen/v2", replacement: source("runtime/codegen.ts") },
      { find: "netgen/codegen/v2-server", replacement: source("runtime/codegen-server.ts") },
    ],
  },
  test: { testTimeout: 120_000, hookTimeout: 300_000 },
});

/** Files that get a process of their own, in which Vite loads every module. All others share their modules. */
const ISOLATED = [
  // It measures the heap.
  "test/server/sessions/greedy-clients.test.ts",
  // It measures what the optimizer makes of one schema, which other schemas would spoil.
  "test/prediction/views.test.ts",
  // They fake the timers behind the one driver that all worlds in a process share.
  "test/transports/many-worlds.test.ts",
  "test/client/absent-pages.test.ts",
  // It loads the runtime twice.
  "test/world/loaded-twice.test.ts",
];

const NOT_A_TEST = new RegExp(
  `^${normalizePath(source(".")).replace(/\W/g, "\\$&")}(?!\\.scratch).*(?<!\\.test)\\.ts$`,
);

const shared = defineConfig({
  test: {
    name: "shared",
    include: ["test/**/*.test.ts"],
    exclude: ["**/node_modules/**", "test/system/**", "test/package/*/**", ...ISOLATED],
    isolate: false,
    // Node loads the runtime itself. Vite puts a getter before each import, which halves the speed of a simulation.
    execArgv: ["--import", new URL("test/loader/register.js", import.meta.url).href],
    server: { deps: { external: [NOT_A_TEST] } },
    deps: { interopDefault: false },
  },
});

export default defineConfig({
  test: {
    globalSetup: ["test/generate-fixtures.ts", "test/scratch-folder.ts"],
    maxWorkers: "100%",
    sequence: { sequencer: SlowestFirst },
    forceRerunTriggers: [source("runtime/**"), source("package.json")],
    projects: [
      mergeConfig(fromSources, shared),
      mergeConfig(fromSources, { test: { name: "isolated", include: ISOLATED } }),
    ],
  },
});
