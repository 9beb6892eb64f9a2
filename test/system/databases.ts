import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { findProgram, freePort } from "./programs.js";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const NOBODY = 65534;

/** A store that the tests can crash. `url` is what `openStore` takes. */
export interface Database {
  readonly url: string;
  crashAndRestart(): Promise<void>;
}

/** Not in the scratch folder, which another user could not enter. */
function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "netgen-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function keepRunning(
  url: string,
  start: () => ChildProcess,
  ready: string,
  crash: NodeJS.Signals,
): Promise<Database> {
  let child: ChildProcess;
  let exited: Promise<unknown>;
  function run() {
    child = start();
    exited = once(child, "exit");
    let log = "";
    return new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout!, child.stderr!])
        stream.on("data", (chunk) => (log += chunk).includes(ready) && resolve());
      void exited.then(() => reject(new Error(`The database has ended:\n${log}`)), reject);
    });
  }
  const stop = async () => void (child.kill(crash), await exited);
  onTestFinished(stop);
  await run();
  return { url, crashAndRestart: () => stop().then(run) };
}

export const DATABASES = {
  async folder(): Promise<Database> {
    return { url: newFolder(), crashAndRestart: async () => {} };
  },

  /** With the settings that docs/saves.md asks for. */
  async Redis() {
    const [port, cwd] = [await freePort(), newFolder()];
    const args = [
      "--bind",
      "127.0.0.1",
      "--port",
      `${port}`,
      "--save",
      "",
      "--appendonly",
      "yes",
      "--appendfsync",
      "always",
    ];
    const start = () => spawn(findProgram("redis-server"), args, { cwd });
    return keepRunning(`redis://127.0.0.1:${port}`, start, "Ready to accept connections", "SIGKILL");
  },

  /** It refuses to run as root. SIGQUIT ends all its processes with no checkpoint, so the next start recovers. */
  async PostgreSQL() {
    const [port, cwd] = [await freePort(), newFolder()];
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    if (user.uid) chownSync(cwd, NOBODY, NOBODY);
    const version = existsSync(DEBIAN_POSTGRES) && readdirSync(DEBIAN_POSTGRES).at(-1);
    const program = (name: string) => (version ? join(DEBIAN_POSTGRES, version, "bin", name) : findProgram(name));
    const options = { cwd, ...user, env: { LC_ALL: "C" } };
    await promisify(execFile)(
      program("initdb"),
      ["-D", "data", "-U", "netgen", "-A", "trust", "-E", "UTF8", "--no-sync"],
      options,
    );
    const start = () =>
      spawn(program("postgres"), ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", ""], options);
    return keepRunning(`postgres://netgen@127.0.0.1:${port}/postgres`, start, "ready to accept connections", "SIGQUIT");
  },
};
