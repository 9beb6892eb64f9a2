import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Client as Sdk } from "@colyseus/sdk";
import { type Plugin, build } from "esbuild";
import { colyseusConnector } from "netgen/colyseus";
import { chromium } from "playwright-core";
import { expect, inject, onTestFinished, test } from "vitest";
import { LOOPBACK, bind, play, startProcess, until } from "../transports/helpers.js";
import type {} from "./deploy-page.js";
import { findProgram } from "./programs.js";
import { freePort } from "./redis-server.js";

/** A port and a folder of saves, which one server process after another uses. */
async function createHost(kind: "listen" | "colyseus") {
  const port = await freePort();
  const folder = mkdtempSync(join(inject("scratch"), "deploy-"));
  let running: Awaited<ReturnType<typeof startProcess>> | undefined;
  async function deploy(fixture: string) {
    running?.child.kill("SIGTERM");
    if (running) expect(await running.exited).toBe(0);
    running = await startProcess(new URL("deploy-process.ts", import.meta.url), [kind, fixture, port, folder]);
  }
  await deploy("network");
  return { url: `ws://${LOOPBACK}:${port}`, deploy };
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

test("Chromium keeps its character through a reload, a deploy, and a deploy with a changed schema", async () => {
  const host = await createHost("listen");
  let script = await buildPage("network");
  const site = createServer(({ url }, response) => {
    const isScript = url === "/page.js";
    response.writeHead(200, { "Content-Type": isScript ? "text/javascript" : "text/html", Connection: "close" });
    response.end(isScript ? script : '<!doctype html><script type="module" src="/page.js"></script>');
  });
  const browser = await chromium.launch({
    executablePath: findProgram("chromium"),
    args: ["--disable-gpu", "--disable-background-networking"],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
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

  await page.goto(`http://${LOOPBACK}:${await bind(site)}/?server=${host.url}`);
  await afterStatuses(2);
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
  script = await buildPage("next-release");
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
