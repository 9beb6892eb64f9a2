import { spawn } from "node:child_process";
import { tmpdir } from "node:os";
import { onTestFinished, vi } from "vitest";
import { findProgram, freePort as freePortNumber } from "./programs.js";

export async function freePort() {
  return String(await freePortNumber());
}

export async function startRedis() {
  const port = await freePort();
  const redis = spawn(findProgram("redis-server"), ["--bind", "127.0.0.1", "--port", port, "--save", ""], {
    cwd: tmpdir(),
  });
  onTestFinished(() => void redis.kill("SIGKILL"));
  let log = "";
  redis.stdout.on("data", (chunk) => (log += chunk));
  await vi.waitUntil(() => log.includes("Ready to accept connections"), { timeout: 30_000, interval: 5 });
  return { port, redis };
}
