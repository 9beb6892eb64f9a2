import { defineConfig, mergeConfig } from "vitest/config";
import { fromSources } from "./vitest.config.js";

process.env.FIXTURES ??= "network,next-release,bank-1,bank-2";

/** Sockets, file watchers and the command-line tool. They mostly wait, so they can run side by side. */
const node = defineConfig({
  test: { name: "node", include: ["test/system/*/*.test.ts"], sequence: { groupOrder: 1 } },
});

/** One file at a time: browsers and servers run in real time, and would starve each other of CPU. */
const programs = defineConfig({
  test: { name: "programs", include: ["test/system/*.test.ts"], fileParallelism: false, sequence: { groupOrder: 2 } },
});

export default defineConfig({
  test: {
    globalSetup: ["test/generate-fixtures.ts", "test/scratch-folder.ts"],
    maxWorkers: "100%",
    projects: [mergeConfig(fromSources, node), mergeConfig(fromSources, programs)],
  },
});
