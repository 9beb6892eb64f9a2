import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  oxc: { decorator: { legacy: true } },
  resolve: {
    alias: [
      { find: /^netgen$/, replacement: source("runtime/index.ts") },
      { find: "netgen/node", replacement: source("runtime/node.ts") },
      { find: "netgen/testing", replacement: source("runtime/testing/index.ts") },
      { find: "netgen/recording", replacement: source("runtime/recording/index.ts") },
      { find: "netgen/overlay", replacement: source("runtime/overlay/index.ts") },
      { find: "netgen/colyseus", replacement: source("runtime/colyseus.ts") },
      { find: "netgen/vite", replacement: source("generator/vite/index.ts") },
      { find: "netgen/generator", replacement: source("generator/index.ts") },
      { find: "netgen/codegen/v1", replacement: source("runtime/codegen-v1.ts") },
    ],
  },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["**/node_modules/**", "test/system/**", "test/package/*/**"],
    globalSetup: ["test/generate-fixtures.ts", "test/scratch-folder.ts"],
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
