import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { ENV } from "../projects.js";

/** Runs a Node program until the test ends. `url` is the one that it prints. */
export function startServer(cwd: string, args: readonly string[], env: object = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...ENV, ...env } });
  let output = "";
  const exited = once(child, "exit");
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.log(`The server printed: ${output}`);
    // After SIGTERM, a server may wait for a match.
    child.kill("SIGKILL");
    await exited;
  });
  const url = new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (chunk) => (output += chunk));
    child.stdout.on("data", (chunk) => {
      const url = /http:\/\/127\.0\.0\.1:\d+\//.exec((output += chunk));
      if (url) resolve(url[0]);
    });
    void exited.then(() => reject(new Error(output)));
  });
  return { child, url, exitCode: exited.then(([code]) => code as number | null) };
}

export function serve(cwd: string, args: readonly string[], env: object = {}): Promise<string> {
  return startServer(cwd, args, env).url;
}

export function serveVite(cwd: string): Promise<string> {
  return serve(cwd, ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1"]);
}
