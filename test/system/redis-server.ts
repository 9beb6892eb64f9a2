import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { onTestFinished } from "vitest";
import { LOOPBACK, bind, until } from "../transports/helpers.js";
import { findProgram } from "./programs.js";

export async function freePort() {
  const probe = createServer();
  const port = await bind(probe);
  await once(probe.close(), "close");
  return String(port);
}

export async function startRedis() {
  const port = await freePort();
  const redis = spawn(findProgram("redis-server"), ["--bind", LOOPBACK, "--port", port, "--save", ""], {
    cwd: tmpdir(),
  });
  onTestFinished(() => void redis.kill("SIGKILL"));
  let log = "";
  redis.stdout.on("data", (chunk) => (log += chunk));
  await until(() => log.includes("Ready to accept connections"));
  return { port, redis };
}
