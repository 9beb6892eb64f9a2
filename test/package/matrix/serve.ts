import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { ENV } from "../projects.js";

/** Runs a Node program until the test ends, and gives the URL that it prints. */
export function serve(cwd: string, args: readonly string[], env: object = {}): Promise<string> {
  const child = spawn(process.execPath, args, { cwd, env: { ...ENV, ...env } });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  let output = "";
  return new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => (output += chunk));
    child.stdout.on("data", (chunk) => {
      const url = /http:\/\/127\.0\.0\.1:\d+\//.exec((output += chunk));
      if (url) resolve(url[0]);
    });
    void exited.then(() => reject(new Error(output)));
  });
}

export function serveVite(cwd: string): Promise<string> {
  return serve(cwd, ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1"]);
}
