import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

process.env.FIXTURES ??= "network";

export default defineConfig({
  ...base,
  // One file at a time: these tests run in real time, and would starve each other of CPU.
  test: { ...base.test, include: ["test/system/**/*.test.ts"], exclude: [], fileParallelism: false },
});
