import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import KeyvRedis from "@keyv/redis";
import Keyv from "keyv";
import { persist } from "netgen/saves";
import { expect, inject, onTestFinished, test } from "vitest";
import { createServer } from "../../generated/index.js";
import { Fighter } from "../../schema/fighter.js";
import { Random } from "../model/script/random.js";
import { LOOPBACK } from "../transports/helpers.js";
import { bundle } from "./bundle.js";
import { DATABASES } from "./databases.js";
import { openStore } from "./open-store.js";
import { startRedis } from "./redis-server.js";

const KILLS = 200;
const KILLS_IN_A_WRITE = 21;
const REPOSITORY = join(import.meta.dirname, "../..");

const newFolder = () => mkdtempSync(join(inject("scratch"), "saves-"));

test("a world is kept in a Keyv, and one that is down does not look empty", async () => {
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
  const [program, folder] = [await bundle("saving-process.ts"), newFolder()];
  const random = new Random(1);
  let [safeTick, killsInAWrite] = [0, 0];
  // On a busy machine more kills come before the write begins, so it takes more of them to hit as many writes.
  for (let kills = 0; kills < (killsInAWrite < KILLS_IN_A_WRITE ? 3 * KILLS : KILLS); kills++) {
    const child = spawn(process.execPath, [program, folder], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stdout.once("data", () => setTimeout(() => child.kill("SIGKILL"), random.below(25)));
    expect(await once(child, "close")).toEqual([null, "SIGKILL"]);
    const ticks = output.trim().split("\n").map(Number);
    expect([safeTick, safeTick + 1]).toContain(ticks[0]);
    safeTick = ticks.at(-1)!;
    if (safeTick > 0 && readdirSync(join(folder, ".drafts")).length > 0) killsInAWrite++;
  }
  expect(killsInAWrite).toBeGreaterThanOrEqual(KILLS_IN_A_WRITE);
  expect(JSON.parse(readFileSync(join(folder, "world.json.previous"), "utf8")).tick).toBeGreaterThanOrEqual(
    safeTick - 1,
  );
}, 300_000);

test.each(["once", "on"])("under %s, SIGTERM at any moment ends in a last save and exit code 0", async (method) => {
  const [program, folder, random] = [await bundle("signalled-process.ts"), newFolder(), new Random(2)];
  let lastSaves = 0;
  for (let signals = 0; signals < 25; signals++) {
    const child = spawn(process.execPath, [program, folder, method], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    child.stdout.once("data", () => setTimeout(() => child.kill("SIGTERM"), random.below(signals * 40)));
    expect(await once(child, "close")).toEqual([0, null]);
    if (output.trim() === "") continue;
    expect(JSON.parse(readFileSync(join(folder, "world.json"), "utf8")).tick).toBe(Number(output));
    lastSaves++;
  }
  expect(lastSaves).toBeGreaterThan(5);
});

test("the changelog's script moves a save from Keyv to redisStore, and overwrites nothing", async () => {
  const { url } = await DATABASES.Redis();
  const [keyv, before, after] = [new Keyv(new KeyvRedis(url)), createServer(), createServer()];
  const { store, close } = await openStore(url);
  onTestFinished(async () => void (await Promise.all([close(), keyv.disconnect()])));
  const saves = await persist(before, { store: keyv });
  before.spawn(Fighter).x = 7;
  await saves.close();
  const changelog = readFileSync(join(REPOSITORY, "CHANGELOG.md"), "utf8");
  const script = join(newFolder(), "move-saves.ts");
  writeFileSync(script, /```ts\n(\/\/ move-saves\.ts\n.*?)```/s.exec(changelog)![1]);
  const program = await bundle(script);
  const move = () => promisify(execFile)(process.execPath, [program], { env: { REDIS_URL: url } });
  await move();
  await (await persist(after, { store })).close();
  expect(after.entities(Fighter).map(({ x }) => x)).toEqual([7]);
  await expect(move()).rejects.toThrow("has world already");
});
