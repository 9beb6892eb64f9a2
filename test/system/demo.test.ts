import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import type { GameClient } from "../../demo/page/game-client.js";
import type {} from "./demo-overlay-page.js";
import { PATIENCE, VIEWPORT, keepBusy, seenX, serve, textOf, useBrowser } from "./demo-visits.js";

declare const client: GameClient;

const { openPage, visit } = useBrowser();

/** Runs the second half of `npm start`. */
function start(...flags: string[]) {
  const child = spawn(process.execPath, ["--import", "tsx", "demo/server/main.ts", ...flags], {
    cwd: join(import.meta.dirname, "../.."),
  });
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  return { closed: once(child, "close"), output: () => output };
}

test("one page moves, shoots and chats, and the other sees it", async () => {
  const demo = await serve();
  const shooter = await visit(demo, 500);
  const watcher = await visit(demo, 600);

  await shooter.page.keyboard.down("KeyA");
  await expect.poll(() => seenX(watcher.page, shooter.fighter), PATIENCE).toBeLessThan(480);
  await shooter.page.keyboard.up("KeyA");
  await expect.poll(() => shooter.fighter.velocityX, PATIENCE).toBe(0);

  // How far it flew depends on the machine's load.
  Object.assign(shooter.fighter, { x: 400 }).teleport();
  await shooter.page.mouse.move(VIEWPORT.width / 2 + 100, VIEWPORT.height / 2);
  await shooter.page.mouse.down();
  await textOf(watcher.page, "#news").toContain("Player 1 wrecked Player 2");
  await shooter.page.mouse.up();
  expect(await watcher.page.locator("#scores tr:first-child td").allTextContents()).toEqual(["Player 1", "1", "0"]);

  const markup = "<img src=x onerror=alert(1)><i>hello</i>";
  await shooter.page.keyboard.press("Enter");
  await shooter.page.keyboard.insertText(markup);
  await shooter.page.keyboard.press("Enter");
  await textOf(watcher.page, "#log").toContain(`Player 1: ${markup}`);
  expect(await watcher.page.locator("#log img, #log i").count()).toBe(0);

  await shooter.page.goto("about:blank");
  await textOf(watcher.page, "#scores").not.toContain("Player 1");
});

test("the sliders and switches reach the link and the game, and the overlay reports it", async () => {
  const demo = await serve();
  keepBusy(demo);
  const { page, fighter } = await visit(demo, 500);
  // A slow page skips ticks, and has no prediction to correct in those. So the fighter moves until one is caught.
  async function push() {
    const x = fighter.x === 500 ? 470 : 500;
    Object.assign(fighter, { x }).teleport();
    await expect.poll(() => seenX(page, fighter), PATIENCE).toBe(x);
    return page.textContent("#overlay");
  }
  await expect.poll(push, PATIENCE).toMatch(/× Fighter\.xoff by 30/);

  // One at a time. Both figures are means over many states. A link that gets slow and lossy at once is sent few of them,
  // and a short stall moves those to the reliable channel, where no loss shows.
  await page.fill("#loss", "30");
  await page.waitForFunction(() => client.stats.loss > 0.1);
  await page.fill("#loss", "0");
  await page.fill("#latency", "200");
  await page.waitForFunction(() => client.stats.roundTripMs > 380);
  await page.fill("#loss", "30");
  for (const id of ["#prediction", "#interpolation", "#compensation"]) await page.uncheck(id);
  await page.keyboard.down("KeyD");

  await expect.poll(() => seenX(page, fighter), PATIENCE).toBeGreaterThan(550);
  expect(fighter.command.lagCompensation).toBe(false);
  expect(await page.evaluate(() => [client.predicts, client.stats.transport])).toEqual([false, "datagram"]);
  await textOf(page, "#overlay").toMatch(/Round trip\d{3} ± \d+ msLost or overtaken(at least )?[1-9]/);
});

test("the overlay lists the latest corrections as text, and can be removed", async () => {
  const { url } = await serve();
  const page = await openPage();
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "demo-overlay-page.ts")],
    bundle: true,
    format: "esm",
    target: "es2022",
    write: false,
  });
  await page.route("**/main.js", (route) =>
    route.fulfill({ contentType: "text/javascript", body: outputFiles[0]!.text }),
  );
  await page.goto(url);
  const panel = page.getByLabel("Network statistics");

  await page.evaluate(() => {
    window.overlay.correct("text", "", "a");
    window.overlay.correct("placeWithAVeryLongName", { x: 22.739, y: 0.39 }, { x: 22.7393, y: 0.3904 });
    window.overlay.correct("text", "<i>a</i>", "a very long line of text");
  });
  await expect
    .poll(() => panel.textContent(), PATIENCE)
    .toContain('2× Sign.text"<i>a</i>" → "a very long li…"1× Sign.placeWithAVeryLongNameoff by 0.0005');
  const cutOff = await panel.evaluate((section) => {
    const { right, bottom } = section.getBoundingClientRect();
    return [...section.querySelectorAll("span")].filter((span) => {
      const box = span.getBoundingClientRect();
      return span.scrollWidth > span.clientWidth || box.right > right || box.bottom > bottom;
    }).length;
  });
  expect(cutOff).toBe(0);
  const box = (await panel.boundingBox())!;
  expect([box.x, VIEWPORT.height - box.y - box.height]).toEqual([12, 12]);

  await page.evaluate(() => window.overlay.remove());
  expect(await panel.count()).toBe(0);
  expect(await page.evaluate(() => window.overlay.listenerCount())).toBe(0);
});

test("another site's page cannot join", async () => {
  const { url } = await serve();

  const [error] = await once(new WebSocket(url.replace("http", "ws"), { origin: "https://other.example" }), "error");

  expect(error.message).toContain("401");
});

test("the command prints a loopback URL, which serves the page under a strict policy", async () => {
  const { output } = start("--port", "0");
  await expect.poll(output, PATIENCE).toMatch(/http:\/\/127\.0\.0\.1:\d+\//);

  const response = await fetch(/http:\S+/.exec(output())![0]);

  expect(await response.text()).toContain("<title>netgen arena</title>");
  expect(response.headers.get("content-security-policy")).toMatch(/^default-src 'none'(?!.*unsafe)/);
});

test("the command says so when its port is taken", async () => {
  const { port } = new URL((await serve()).url);

  const { closed, output } = start("--port", port);

  expect(await closed).toEqual([1, null]);
  expect(output()).toContain(`Port ${port} is in use.`);
});
