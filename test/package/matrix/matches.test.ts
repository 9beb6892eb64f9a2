import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Browser, type BrowserContextOptions, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { findProgram } from "../../system/programs.js";
import { startRedis } from "../../system/redis-server.js";
import { PHONE } from "../../system/screens.js";
import { run } from "../projects.js";
import { startBalancer } from "./balancer.js";
import { startServer } from "./serve.js";

const { scratch, tarball } = inject("packed");
const game = join(scratch, "gem run");
const PATIENCE = { timeout: 120_000 };
const PASSWORD = "correct horse";
let browser: Browser;

beforeAll(async () => {
  await run(scratch, "npx", "--yes", `--package=${tarball}`, "netgen", "init", game, "--template", "matches");
  await run(game, "npm", "install");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
});

afterAll(() => browser?.close());

function edit(path: string, from: string, to: string) {
  const before = readFileSync(path, "utf8");
  expect(before).toContain(from);
  writeFileSync(path, before.replace(from, to));
}

/** A built copy of the game, with short matches. Release 2 has another schema. */
async function buildRelease(release: number) {
  const folder = join(scratch, `release ${release}`);
  cpSync(game, folder, { recursive: true, filter: (path) => !/[\\/](node_modules|saves)$/.test(path) });
  symlinkSync(join(game, "node_modules"), join(folder, "node_modules"), "junction");
  edit(join(folder, "src/rules.ts"), "MATCH_SECONDS = 90", "MATCH_SECONDS = 5");
  // On a slow machine, a reload can take longer than the default.
  edit(join(folder, "src/server/host.ts"), "{ ...releases,", "{ limits: { graceMs: 120_000 }, ...releases,");
  edit(join(folder, "src/release.ts"), "{ release: 1", `{ release: ${release}`);
  if (release === 2)
    edit(join(folder, "schema/profile.ts"), "  @sync() wins", "  @sync() level: u32 = 1;\n  @sync() wins");
  await run(folder, "npm", "run", "build");
  return folder;
}

async function visit(url: string, device: BrowserContextOptions = { viewport: { width: 720, height: 540 } }) {
  const page = await (await browser.newContext(device)).newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  page.setDefaultTimeout(PATIENCE.timeout);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.log(`The page showed: ${await page.innerText("body")}`);
    await page.context().close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).first();
const shows = (page: Page, text: string) => page.getByText(text).first().waitFor();

async function signIn(page: Page, name: string, { isNew = true, password = PASSWORD } = {}) {
  await button(page, isNew ? "I am new" : "I have an account").click();
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await button(page, isNew ? "Create account" : "Sign in").click();
}

async function useCode(page: Page, code: string, action: "Join" | "Watch") {
  await page.getByLabel("Code").fill(code.toLowerCase());
  await button(page, action).click();
}

async function treasuresOf(page: Page) {
  await shows(page, "of 1 played");
  const captions = await page.locator(".inventory figcaption").allTextContents();
  return captions.flatMap((text) => Array<string>(Number(text.split(" ")[1])).fill(text.split(" ")[0]!)).sort();
}

/** The x of each pixel that has the colour of a team's runners, and is not only in its camp's outline. */
function paintOf(page: Page, team: "red" | "blue") {
  return page.evaluate(
    (color) => {
      const canvas = document.querySelector("canvas")!;
      const { data } = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height);
      const is = (at: number) => color.every((part, index) => data[4 * at + index] === part);
      const xs: number[] = [];
      for (let at = 0; at < data.length / 4; at++) {
        if (is(at) && is(at + 5) && is(at + 5 * canvas.width)) xs.push(at % canvas.width);
      }
      return xs;
    },
    team === "red" ? [0xff, 0x6b, 0x7a] : [0x5c, 0xb8, 0xff],
  );
}

const sizeOf = async (page: Page, team: "red" | "blue") => (await paintOf(page, team)).length;

test("the game type-checks, and passes its tests", async () => {
  expect(await run(game, "npm", "run", "typecheck")).not.toContain("warning");
  expect(await run(game, "npm", "test")).toMatch(/Tests +2 passed/);
});

test("straight after the install, the dev server has a lobby, matches and practice, and survives an edit", async () => {
  const url = await startServer(game, ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1"]).url;
  const [ada, bob] = [await visit(url), await visit(url)];
  await signIn(ada, "Ada");
  await signIn(bob, "Bob");
  await button(bob, "Quick match").waitFor();
  await button(ada, "Quick match").click();
  await shows(bob, "1/6");
  await button(bob, "Practice").click();
  await shows(bob, "Bag 0/3");

  for (const path of ["saves/ada.account.json", "saves/netgen.secret.json", "src/server/host.ts"]) {
    expect(readFileSync(join(game, path), "utf8")).not.toContain(PASSWORD);
    expect((await fetch(url + path)).status).toBe(403);
  }

  // Ada is in a match, for which the restart must not wait.
  const path = join(game, "src/server/lobby-room.ts");
  edit(path, ".name = player.data.name", '.name = player.data.name + " the Bold"');
  onTestFinished(() => edit(path, ' + " the Bold"', ""));
  await shows(ada, "Ada the Bold");
});

test("a player whose match fails once it has their profile stays in the lobby, and is told", async () => {
  const path = join(game, "src/rules.ts");
  edit(path, "if (!runner) throw", "if (runner && venue.profileOf?.(player)) throw");
  onTestFinished(() => edit(path, "if (runner && venue.profileOf?.(player)) throw", "if (!runner) throw"));
  const page = await visit(await startServer(game, ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1"]).url);
  await signIn(page, "Eve");
  await button(page, "Quick match").click();
  await shows(page, "The game could not let you in.");
  await shows(page, "0 won of 0 played");
  expect(await button(page, "Quick match").isEnabled()).toBe(true);
});

test("players sign in, join by code, reload, watch, live through a deploy and return with their loot", async () => {
  const [first, second] = [await buildRelease(1), await buildRelease(2)];
  const assets = join(first, "dist/assets");
  const shipped = readdirSync(assets).map((name) => readFileSync(join(assets, name), "utf8"));
  expect(shipped.join()).toContain("Quick match");
  expect(shipped.join()).not.toMatch(/REDIS_URL|scrypt|reserveToWatch|ABCDEFGHJKMNPQ/);

  const { port } = await startRedis();
  const env = { PORT: "0", REDIS_URL: `redis://127.0.0.1:${port}` };
  const start = (folder: string) => startServer(folder, ["--import", "tsx", "src/start.ts"], env);
  const old = [start(first), start(first)];
  const oldUrls = await Promise.all(old.map(({ url }) => url));
  const balancer = await startBalancer(oldUrls);

  const [ada, bob, cy] = [await visit(balancer.url), await visit(balancer.url, PHONE), await visit(balancer.url)];
  await signIn(ada, "Ada");
  await button(ada, "Quick match").waitFor();
  await signIn(bob, "ada");
  await shows(bob, "That name is taken.");
  await signIn(bob, "Ada", { isNew: false, password: "a wild guess" });
  await shows(bob, "That is not the password.");
  await signIn(bob, "Bob");
  await signIn(cy, "Cy");

  await button(ada, "1 v 1").click();
  const code = await ada.locator(".waiting .code").innerText();
  await useCode(bob, "222222", "Join");
  await shows(bob, "That game was not found.");
  await useCode(bob, code, "Join");
  await shows(ada, "Bob");
  await useCode(cy, code, "Join");
  await shows(cy, "no free place");
  await shows(cy, "No public match");

  const rooms = execFileSync(findProgram("redis-cli"), ["-p", port, "hvals", "roomcaches"], { encoding: "utf8" });
  const addresses = rooms
    .trim()
    .split("\n")
    .map((line) => `http://${JSON.parse(line).publicAddress}/`);
  expect(addresses.sort(), "the lobby and the match have a process each").toEqual([...oldUrls].sort());

  await bob.reload();
  await shows(bob, "to the blue camp");
  expect(await bob.locator(".waiting .code").innerText()).toBe(code);

  await useCode(cy, code, "Watch");
  await shows(cy, "Watching");
  for (const page of [cy, ada]) {
    await page.setViewportSize({ width: 1000, height: 700 });
    // The canvas takes its new size only in the next frame.
    await page.waitForFunction(() => document.querySelector("canvas")!.width > 720);
  }
  for (const team of ["red", "blue"] as const) await expect.poll(() => sizeOf(cy, team), PATIENCE).toBeGreaterThan(50);
  await expect.poll(() => sizeOf(ada, "red"), PATIENCE).toBeGreaterThan(50);
  expect(await sizeOf(ada, "blue"), "the fog hides Bob").toBeLessThan(50);

  // Bob's finger drags him towards the middle, as the spectator sees.
  const leftOfBlue = async () => Math.min(...(await paintOf(cy, "blue")));
  const before = await leftOfBlue();
  const screen = await bob.context().newCDPSession(bob);
  await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 250, y: 200 }] });
  await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 150, y: 200 }] });
  await expect.poll(leftOfBlue, PATIENCE).toBeLessThan(before - 80);
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });

  const di = await visit(balancer.url);
  await signIn(di, "Di");
  await button(di, "Quick match").waitFor();

  // The deploy. The lobby's process ends at once, and the other waits for its match.
  balancer.use([await start(second).url]);
  const diReturns = di.waitForEvent(
    "websocket",
    (socket) => !oldUrls.some((url) => socket.url().includes(new URL(url).host)),
  );
  for (const { child } of old) child.kill("SIGTERM");
  expect(await Promise.race(old.map(({ exitCode }) => exitCode))).toBe(0);
  await diReturns;
  await button(di, "Quick match").waitFor();
  await di.goto("about:blank");

  // Bob now gets the page of release 2, and Ada keeps that of release 1.
  await bob.reload();
  await button(bob, "Start now").click();
  for (const page of [ada, bob, cy]) await shows(page, "A draw");
  expect(await Promise.all(old.map(({ exitCode }) => exitCode))).toEqual([0, 0]);

  const loot = await Promise.all([ada, bob, cy].map((page) => page.locator(".loot figcaption").allTextContents()));
  expect(loot.map(({ length }) => length)).toEqual([1, 1, 0]);
  for (const page of [ada, bob, cy]) await button(page, "Continue").click();
  expect([await treasuresOf(ada), await treasuresOf(bob)]).toEqual(loot.slice(0, 2));
  await shows(cy, "of 0 played");

  const elsewhere = await visit(balancer.url);
  await signIn(elsewhere, "ADA", { isNew: false });
  expect(await treasuresOf(elsewhere)).toEqual(loot[0]);
  await shows(ada, "playing in another tab");
  await button(ada, "Sign out").click();
  await button(ada, "Sign in").waitFor();
  expect(await ada.evaluate(() => sessionStorage.length)).toBe(0);
  await button(cy, "Sign out").click();
  await button(cy, "Sign in").waitFor();
}, 900_000);
