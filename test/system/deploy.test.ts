import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { Client as Sdk } from "@colyseus/sdk";
import { type Plugin, build } from "esbuild";
import { colyseusConnector } from "netgen/colyseus";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { LOOPBACK, bind, play, startProcess, until } from "../transports/helpers.js";
import type {} from "./deploy-page.js";
import { findProgram } from "./programs.js";
import { freePort, startRedis } from "./redis-server.js";

const PROCESS = new URL("deploy-process.ts", import.meta.url);

let browser: Browser;
beforeAll(async () => {
  const args = ["--disable-gpu", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
});
afterAll(() => browser?.close());

/** A port and a folder of saves, which one server process after another uses. */
async function createHost(kind: "listen" | "colyseus") {
  const port = await freePort();
  const folder = mkdtempSync(join(inject("scratch"), "deploy-"));
  let running: Awaited<ReturnType<typeof startProcess>> | undefined;
  async function deploy(fixture: string) {
    running?.child.kill("SIGTERM");
    if (running) expect(await running.exited).toBe(0);
    running = await startProcess(PROCESS, [kind, fixture, port, folder]);
  }
  await deploy("network");
  return { url: `ws://${LOOPBACK}:${port}`, deploy };
}

/** Colyseus processes on one Redis, behind a balancer that leads to the newest. A deploy's two processes overlap. */
async function createCluster() {
  const redis = `redis://${LOOPBACK}:${(await startRedis()).port}`;
  const start = async (fixture: string, port: string) => ({
    ...(await startProcess(PROCESS, ["colyseus", fixture, port, redis])),
    port: Number(port),
  });
  let newest = await start("network", await freePort());
  const balancer = createTcpServer((socket) => {
    const upstream = connect(newest.port, LOOPBACK).on("error", () => socket.destroy());
    socket
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  });
  async function deploy(fixture: string, whileBothRun?: () => Promise<void>) {
    const old = newest;
    newest = await start(fixture, await freePort());
    await whileBothRun?.();
    old.child.kill("SIGTERM");
    expect(await old.exited).toBe(0);
  }
  return { url: `ws://${LOOPBACK}:${await bind(balancer)}`, deploy };
}

async function buildPage(fixture: string) {
  const release: Plugin = {
    name: "release",
    setup: (bundler) =>
      bundler.onResolve({ filter: /fixtures\/network\// }, ({ path, resolveDir }) => ({
        path: join(resolveDir, path.replace("network", fixture).replace(/js$/, "ts")),
      })),
  };
  const entryPoints = [join(import.meta.dirname, "deploy-page.ts")];
  const options = { bundle: true, format: "esm", target: "es2022", write: false } as const;
  return (await build({ ...options, entryPoints, plugins: [release] })).outputFiles[0]!.text;
}

async function openPage(fixture: string, query: Record<string, string>) {
  let script = await buildPage(fixture);
  const site = createServer(({ url }, response) => {
    const isScript = url === "/page.js";
    response.writeHead(200, { "Content-Type": isScript ? "text/javascript" : "text/html", Connection: "close" });
    response.end(isScript ? script : '<!doctype html><script type="module" src="/page.js"></script>');
  });
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  let loadCount = 0;
  page.on("load", () => loadCount++);
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  const report = () => page.evaluate(() => window.deployed.report());
  const afterStatuses = async (count: number) => (
    await until(async () => (await report()).statuses.length >= count),
    report()
  );

  /** Walks, stops, and returns the character once the server has confirmed where it stands. */
  async function walk() {
    const { steps } = (await report()).character;
    await page.evaluate(() => void (window.deployed.isWalking = true));
    await until(async () => (await report()).character.steps >= steps + 10);
    await page.evaluate(() => void (window.deployed.isWalking = false));
    const { tick } = await report();
    await until(async () => (await report()).serverTick > tick + 30);
    return (await report()).character;
  }

  await page.goto(`http://${LOOPBACK}:${await bind(site)}/?${new URLSearchParams(query)}`);
  await afterStatuses(2);
  const publish = async (next: string) => void (script = await buildPage(next));
  return { page, errors, report, afterStatuses, walk, publish, loadCount: () => loadCount };
}

test("without the bridge, Chromium keeps its character through a reload, a deploy, and a changed schema", async () => {
  const host = await createHost("listen");
  const { page, errors, afterStatuses, walk, publish } = await openPage("network", { server: host.url });
  let character = await walk();
  await page.reload();
  expect(await afterStatuses(2)).toMatchObject({ character, walkers: 1 });

  character = await walk();
  await host.deploy("network");
  expect(await afterStatuses(4)).toMatchObject({
    character,
    walkers: 1,
    statuses: ["connecting", "connected", "reconnecting", "connected"],
    notices: ["The game is restarting."],
  });

  character = await walk();
  await publish("next-release");
  await host.deploy("next-release");
  const { statuses, notices } = await afterStatuses(6);
  expect([statuses.at(-1), notices.at(-1)]).toEqual([
    "closed",
    "The game has been updated. Reload the page or update the app to play on.",
  ]);
  await page.reload();
  expect(await afterStatuses(2)).toMatchObject({ character, walkers: 1, hat: "straw" });
  expect((await walk()).steps).toBeGreaterThan(character.steps);
  expect(errors).toEqual([]);
});

type Visit = Awaited<ReturnType<typeof openPage>>;

/** Walks, and expects to stand there as the same character after `replace`, on a server of `release`. */
async function playThrough({ walk, report, errors, loadCount }: Visit, release: number, replace: () => Promise<void>) {
  const character = await walk();
  const { statuses } = await report();
  await replace();
  await until(async () => (await report()).statuses.length >= statuses.length + 2);
  expect(await report()).toMatchObject({
    character,
    serverRelease: release,
    statuses: [...statuses, "reconnecting", "connected"],
  });
  expect(await walk()).toMatchObject({ id: character.id, playerId: character.playerId });
  expect([loadCount(), errors]).toEqual([1, []]);
}

const NEW_IN_2 = expect.arrayContaining(["Kite", "Walker.hat", "Walker.stomp"]);

test("with the bridge, Chromium plays through a deploy with a changed schema and its rollback", async () => {
  const host = await createHost("listen");
  const visit = await openPage("network", { server: host.url, release: "1" });

  await playThrough(visit, 2, () => host.deploy("next-release"));
  expect((await visit.report()).dropped).toEqual(NEW_IN_2);

  await playThrough(visit, 1, () => host.deploy("network"));
  expect(await visit.report()).toMatchObject({ dropped: [], walkers: 1 });
});

test("so do pages of both releases on Colyseus processes that share a Redis", async () => {
  const cluster = await createCluster();
  const query = { server: cluster.url, host: "colyseus" };
  const old = await openPage("network", { ...query, release: "1" });
  let recent!: Visit;

  await playThrough(old, 2, () =>
    cluster.deploy("next-release", async () => {
      recent = await openPage("next-release", { ...query, release: "2" });
      await recent.walk();
      expect(await recent.report()).toMatchObject({ serverRelease: 1, walkers: 2, hat: "straw" });
    }),
  );
  expect((await old.report()).dropped).toEqual(NEW_IN_2);
  expect(await recent.afterStatuses(4)).toMatchObject({ serverRelease: 2, walkers: 2, dropped: [] });

  await playThrough(old, 1, () => playThrough(recent, 1, () => cluster.deploy("network")));
  expect([(await old.report()).walkers, (await recent.report()).walkers]).toEqual([2, 2]);
});

test("a Colyseus room is saved at SIGTERM, and its player plays on in another process", async () => {
  const host = await createHost("colyseus");
  const sdk = new Sdk(host.url);
  const { client, controller, statuses, walk } = await play(colyseusConnector(sdk, () => sdk.joinOrCreate("walk")));
  await walk();
  await controller().echo("a request that the walker counts");
  const { id, confirmedSteps } = controller().pawn!;

  await host.deploy("network");
  await until(() => statuses.length >= 4);

  expect(statuses).toEqual(["connecting", "connected", "reconnecting", "connected"]);
  expect([client.playerId, controller().pawn!.id, controller().pawn!.requestsRun]).toEqual([1, id, 1]);
  expect(controller().pawn!.confirmedSteps).toBeGreaterThanOrEqual(confirmedSteps);
  expect(await walk()).toBeGreaterThan(0);
});
