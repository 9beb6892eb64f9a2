import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import KeyvRedis from "@keyv/redis";
import { build } from "esbuild";
import Keyv from "keyv";
import { persist } from "netgen/saves";
import { expect, onTestFinished, test } from "vitest";
import { createServer } from "../../generated/index.js";
import { Fighter } from "../../schema/fighter.js";
import { Random } from "../model/script/random.js";
import { LOOPBACK } from "../transports/helpers.js";
import { startRedis } from "./redis-server.js";

const KILLS = 200;

test("a world is kept in Redis, and a Redis that is down does not look empty", async () => {
  const { port, redis } = await startRedis();
  const socket = { host: LOOPBACK, port: Number(port), reconnectStrategy: false as const };
  const newStore = () => new Keyv(new KeyvRedis({ socket }));
  const [first, second] = [createServer(), createServer()];
  const saves = await persist(first, { store: newStore() });
  first.spawn(Fighter).x = 1 / 3;
  first.close();
  await saves.close();
  const loaded = await persist(second, { store: newStore(), timeoutMs: 2000 });
  expect(second.entities(Fighter).map(({ x }) => x)).toEqual([1 / 3]);
  redis.kill("SIGKILL");
  await once(redis, "exit");
  expect(await newStore().get("world")).toBeUndefined();
  await expect(persist(createServer(), { store: newStore(), timeoutMs: 2000 })).rejects.toThrow(/The store/);
  await expect(loaded.save()).rejects.toThrow(/The store/);
});

test(`kill -9 at ${KILLS} random moments loses at most the save under way, and never the file`, async () => {
  const root = mkdtempSync(join(tmpdir(), "netgen-saves-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [program, folder] = [join(root, "server.mjs"), join(root, "saves")];
  await build({
    entryPoints: [fileURLToPath(new URL("saving-process.ts", import.meta.url))],
    outfile: program,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url), __filename = "";' },
  });
  const random = new Random(1);
  let [safeTick, killsInAWrite] = [0, 0];
  for (let kills = 0; kills < KILLS; kills++) {
    const child = spawn(process.execPath, [program, folder], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stdout.once("data", () => setTimeout(() => child.kill("SIGKILL"), random.below(25)));
    expect(await once(child, "close")).toEqual([null, "SIGKILL"]);
    const ticks = output.trim().split("\n").map(Number);
    expect([safeTick, safeTick + 1]).toContain(ticks[0]);
    safeTick = ticks.at(-1)!;
    if (safeTick > 0 && readdirSync(folder).some((name) => name.includes(".next"))) killsInAWrite++;
  }
  expect(killsInAWrite).toBeGreaterThan(KILLS / 10);
  expect(JSON.parse(readFileSync(join(folder, "world.json.previous"), "utf8")).tick).toBeGreaterThanOrEqual(
    safeTick - 1,
  );
}, 300_000);
