import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/package/matrix/*.test.ts"],
    globalSetup: "test/package/matrix/pack-once.ts",
    // One file at a time: each runs compilers and servers of its own.
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
