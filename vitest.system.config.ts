import { mergeConfig } from "vitest/config";
import { fromSources } from "./vitest.config.js";

process.env.FIXTURES ??= "network,next-release";

export default mergeConfig(fromSources, {
  test: {
    include: ["test/system/**/*.test.ts"],
    globalSetup: ["test/generate-fixtures.ts", "test/scratch-folder.ts"],
    // One file at a time: these tests run in real time, and would starve each other of CPU.
    fileParallelism: false,
  },
});
