import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { postgresStore } from "netgen/saves";
import { Pool } from "pg";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { Random } from "../model/script/random.js";
import { VERSIONS } from "../saves/simulation/bank.js";
import { ACCOUNTS, Ledger, WORLDS } from "../saves/simulation/ledger.js";
import { checkStoreRules } from "../saves/store-rules.js";
import { bundle } from "./bundle.js";
import { DATABASES, type Database } from "./databases.js";
import { openStore } from "./open-store.js";

const ROUNDS = 20;
/** Each round does the next of these to a random world. */
const TROUBLES = ["kill -9", "deploy", "kill -9", "pause", "database crash"] as const;

interface Run {
  readonly world: string | null;
  readonly version: 1 | 2;
  readonly child: ChildProcess;
  readonly log: string;
  readonly exited: Promise<unknown[]>;
  url: string | null;
}

const isAlive = ({ child }: Run) => child.exitCode === null && child.signalCode === null;
const linesOf = (log: string) =>
  readFileSync(log, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** The story of test/saves/simulation/, with real processes, sockets and time. */
async function createBanks({ url }: Database) {
  const [program, logs] = [await bundle("bank-process.ts"), mkdtempSync(join(inject("scratch"), "bank-"))];
  const runs: Run[] = [];
  const pages = new Map<string, ReturnType<(typeof VERSIONS)[2]["createClient"]>>();
  const frames = setInterval(() => pages.forEach((client) => client.update()), 50);
  onTestFinished(() => {
    clearInterval(frames);
    for (const client of pages.values()) client.close();
    for (const { child } of runs) child.kill("SIGKILL");
  });

  function start(world: string | null, version: 1 | 2, isAudit = false) {
    const number = runs.length + 1;
    const log = join(logs, `${number}`);
    writeFileSync(log, "");
    const options = { url, log, number, isAudit, world, version, beatMs: isAudit ? 3000 : 400 };
    const child = fork(program, [JSON.stringify(options)], { execArgv: [] });
    const run: Run = { world, version, child, log, exited: once(child, "exit"), url: null };
    child.once("message", (address) => (run.url = String(address)));
    runs.push(run);
    return run;
  }

  async function travel(account: string, run: Run) {
    pages.get(account)?.close();
    const client = VERSIONS[run.version].createClient();
    pages.set(account, client);
    client.on("warning", () => {});
    return client.connect(run.url!, { data: account }).then(
      () => true,
      () => false,
    );
  }

  const lines = () => readdirSync(logs).flatMap((name) => linesOf(join(logs, name)));
  return { runs, start, travel, lines };
}

describe.each(Object.entries(DATABASES))("in a %s store", (_name, startDatabase) => {
  test("swaps are atomic, and any key and text comes back", async () => {
    const { url } = await startDatabase();
    const opened = await Promise.all([1, 2, 3, 4].map(() => openStore(url)));
    for (const { close } of opened) onTestFinished(close);
    await checkStoreRules(opened.map(({ store }) => store));
  });

  test("gold is conserved and no confirmed save is lost through kill -9, deploys, pauses and rollbacks", async () => {
    const database = await startDatabase();
    const { runs, start, travel, lines } = await createBanks(database);
    const random = new Random(1);
    const open = () => runs.filter((run) => isAlive(run) && run.url && !run.child.killed);
    const allOpen = () =>
      [...WORLDS, null].map((world) => {
        if (!runs.some((run) => run.world === world && isAlive(run))) start(world, random.pick([1, 2]));
        return open().some((run) => run.world === world);
      });
    for (let round = 0; round < ROUNDS; round++) {
      await expect.poll(allOpen, { timeout: 60_000 }).not.toContain(false);
      for (let moves = 0; moves < 5 && open().length > 0; moves++) {
        void travel(random.pick(ACCOUNTS), random.pick(open()));
        await sleep(random.below(400));
      }
      const [victim, trouble] = [random.pick(open()), TROUBLES[round % TROUBLES.length]];
      if (trouble === "database crash") await database.crashAndRestart();
      else if (!victim) continue;
      else if (trouble === "kill -9") victim.child.kill("SIGKILL");
      else {
        if (trouble === "pause") process.kill(victim.child.pid!, "SIGSTOP");
        const next = start(victim.world, victim.version === 1 ? 2 : 1);
        if (trouble === "pause") await expect.poll(() => next.url ?? !isAlive(next), { timeout: 60_000 }).toBeTruthy();
        else await sleep(1000);
        victim.child.kill("SIGCONT");
        await sleep(random.below(300));
        victim.child.kill("SIGTERM");
      }
    }
    for (const { child } of runs) child.kill("SIGKILL");
    await Promise.all(runs.map(({ exited }) => exited));

    const audits = [...WORLDS, null].map((world) => start(world, 2, true));
    await expect.poll(() => audits.every(({ url }) => url), { timeout: 60_000 }).toBe(true);
    for (const account of ACCOUNTS)
      await expect.poll(() => travel(account, audits.at(-1)!), { timeout: 60_000 }).toBe(true);
    for (const { child } of audits) child.kill("SIGTERM");
    expect(await Promise.all(audits.map(({ exited }) => exited))).toEqual(audits.map(() => [0, null]));
    const ledger = new Ledger();
    for (const line of lines()) if (!line.error) ledger.note(line);
    expect(ledger.audit(audits.flatMap(({ log }) => linesOf(log).at(-1).confirmed))).toEqual([]);
    expect(ledger.confirmed.size).toBeGreaterThan(100);
    expect(lines().filter(({ error }) => /SaveError|TypeError|RangeError/.test(error))).toEqual([]);
  }, 400_000);
});

test("PostgreSQL takes any name for the table, and a user who may not create one", async () => {
  const { url } = await DATABASES.PostgreSQL();
  const [owner, game] = [url, url.replace("netgen@", "game@")].map(
    (connectionString) => new Pool({ connectionString }),
  );
  onTestFinished(async () => void (await Promise.all([owner.end(), game.end()])));
  const table = 'My "saves"; --';
  await owner.query("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE game LOGIN");
  const store = postgresStore(game, { table });
  await expect(store.get("k")).rejects.toThrow("permission denied");
  await postgresStore(owner, { table }).set("k", "text");
  await owner.query("GRANT ALL ON ALL TABLES IN SCHEMA public TO game");
  expect(await store.get("k")).toBe("text");
});
