import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";

/** The full path of a program on PATH or in /usr/sbin. A missing one fails the test, so that nothing passes by being skipped. */
export function findProgram(name: string) {
  const candidates = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"].map((directory) =>
    join(directory, name),
  );
  const path = candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`The system tests need ${name} on PATH. On Debian, run \`apt-get install ${name}\`.`);
  return path;
}

/** Runs a program until `stop` is called or the test ends. */
export function startProgram(name: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(findProgram(name), args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  async function stop() {
    child.kill();
    await exited;
  }
  onTestFinished(stop);
  return { child, stop };
}

/** A port for a program that must be told one. */
export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
