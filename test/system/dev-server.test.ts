/** The starter under `vite`. The tests share one dev server and one page, and each leaves a game that runs. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, renameSync, rmSync } from "node:fs";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { WebSocket } from "ws";
import { findProgram } from "./programs.js";
import {
  PATIENCE,
  type Starter,
  createStarter,
  followTutorial,
  letServerCatchUp,
  myAvatar,
  openWindow,
} from "./starter.js";

const RULES = "src/rules.ts";
const AVATAR = "schema/avatar.ts";
const bomb = (fuse: number) => `export const FUSE = ${fuse};`;

let browser: Browser;
let page: Page;
let game: Starter;
let dev: ReturnType<Starter["vite"]>;

beforeAll(async () => {
  game = await createStarter();
  followTutorial(game);
  game.edit(AVATAR, "  move(", "  @sync() mark: u16 = 0;\n  move(");
  // A local runs before a tick's state is sent, so a page never shows an avatar that has no mark yet.
  game.edit(
    RULES,
    '  server.on("join"',
    `  server.addLocal({ update: () => server.entities(Avatar).forEach((it) => (it.mark = 1)) });\n  server.on("join"`,
  );
  dev = game.vite("--host", "127.0.0.1", "--port", "0");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
  page = await openWindow(browser, { viewport: { width: 400, height: 300 }, ignoreHTTPSErrors: true });
  await page.goto(await dev.url);
  await page.getByText("Players: 1").waitFor(PATIENCE);
});

beforeEach(({ onTestFailed }) => onTestFailed(() => console.log(dev.output())));

afterAll(async () => {
  await browser?.close();
  await dev?.stop();
});

/** Makes the rules write `value` into every avatar, which shows in the page which rules are running. */
function mark(value: number | string) {
  game.write(RULES, game.read(RULES).replace(/it\.mark = \w+/, `it.mark = ${value}`));
}

async function expectGame(fields: object = { id: expect.any(Number) }) {
  await expect.poll(() => myAvatar(page), PATIENCE).toMatchObject(fields);
}

async function expectOverlay(text: string | RegExp, window = page) {
  const overlay = window.locator("vite-error-overlay .message-body");
  await expect.poll(() => overlay.allTextContents().then(String, () => ""), PATIENCE).toMatch(text);
}

const lineOf = (file: string, text: string) => game.read(file).split(text)[0]!.split("\n").length;

describe("the game comes back", () => {
  test("when a file is created after its import, and renamed before or after it", async () => {
    game.edit(RULES, "import", 'import { FUSE } from "../schema/bomb.js";\nimport');
    mark("FUSE");
    await expectOverlay("bomb.js");
    game.write("schema/bomb.ts", bomb(2));
    await expectGame({ mark: 2 });

    game.edit(RULES, "bomb.js", "mine.js");
    await expectOverlay("mine.js");
    renameSync(game.path("schema/bomb.ts"), game.path("schema/mine.ts"));
    await expectGame({ mark: 2 });

    renameSync(game.path("schema/mine.ts"), game.path("src/mine.ts"));
    await expectOverlay("mine.js");
    game.edit(RULES, "../schema/mine.js", "./mine.js");
    await expectGame({ mark: 2 });
  });

  test("when the schema imports a file that is then created outside Vite's root", async () => {
    const undo = game.edit(AVATAR, "@sync({ max: 359 })", "@sync({ max: FUSE })");
    game.edit(AVATAR, "import", 'import { FUSE } from "../../shared/bomb.js";\nimport');
    await expectOverlay("FUSE");
    game.write("../shared/bomb.ts", bomb(777));
    await expect.poll(() => game.read("generated/avatar.ts"), PATIENCE).toContain("777");
    undo();
    mark(3);
    await expectGame({ mark: 3 });
  });

  test("with the rules that were saved while the schema was broken", async () => {
    game.write("schema/unused.ts", "const = ;");
    await expectOverlay("schema/unused.ts:1:7");
    const overlay = await page.locator("vite-error-overlay").elementHandle();
    mark(4);
    // The overlay is replaced once the dev server has seen that edit.
    await page.waitForFunction((old) => !old!.isConnected, overlay);
    game.write("schema/unused.ts", "export {};");
    await expectGame({ mark: 4 });
  });

  test("each time that generated/ is deleted or written to", async () => {
    const index = game.read("generated/index.ts");
    const remove = () => rmSync(game.path("generated"), { recursive: true });
    for (const [round, spoil] of [
      remove,
      remove,
      () => game.write("generated/index.ts", `${index}throw 1;`),
    ].entries()) {
      spoil();
      await expect
        .poll(() => existsSync(game.path("generated/index.ts")) && game.read("generated/index.ts"), PATIENCE)
        .toBe(index);
      mark(10 + round);
      await expectGame({ mark: 10 + round });
    }
  });

  test("after a start that failed when it was listening already", async () => {
    const undo = game.edit("src/server.ts", "return listen", "await listen");
    await expectOverlay("src/server.ts must export, as its default, a function that returns");
    undo();
    await expectGame();
  });
});

describe("the page shows the file and line of an error", () => {
  test.each([
    ["at start-up", 'throw new Error("oops");', ":9 - error: oops"],
    ["in the syntax", "const = ;", ":9"],
  ])("%s", async (_, code, afterLine) => {
    const undo = game.edit(RULES, '  server.on("join"', `  ${code}\n  server.on("join"`);
    await expectOverlay(`src/rules.ts:${lineOf(RULES, code)}${afterLine}`);
    undo();
    await expectGame();
  });

  test("in a hook that runs before the game listens", async () => {
    const undoHook = game.edit(
      AVATAR,
      "  move(",
      '  override onConstructed() {\n    throw new Error("oops");\n  }\n  move(',
    );
    const undoSpawn = game.edit(RULES, '  server.on("join"', '  server.spawn(Avatar);\n  server.on("join"');
    await expectOverlay(new RegExp(`^schema/avatar\\.ts:${lineOf(AVATAR, "oops")}:\\d+ - error: .*oops`));
    undoSpawn();
    undoHook();
    await expectGame();
  });

  test("in a join listener, and its player gets an avatar once it is mended", async () => {
    const rules = game.read(RULES);
    const throwing = rules.replace("    const create", '    if (player) throw new Error("oops");\n$&');
    // A press is lost in a page that is reloading. So this is one write, whose mark shows that the reload is over.
    game.write(RULES, throwing.replace(/it\.mark = \w+/, "it.mark = 15"));
    await expectGame({ mark: 15 });
    await page.getByText("New world", { exact: true }).click();
    await expectOverlay(new RegExp(`^src/rules\\.ts:${lineOf(RULES, "oops")}:\\d+ - error: A "join" listener .*oops`));
    game.write(RULES, rules);
    await expectGame({ y: 300 });
  });
});

describe("the world", () => {
  async function walkDown() {
    await page.keyboard.down("ArrowDown");
    await expectGame({ y: 582 });
    await letServerCatchUp(page);
    await page.keyboard.up("ArrowDown");
    await page.reload();
    await expectGame({ y: 582 });
    return (await myAvatar(page))!;
  }

  test("and its player outlive edits to the rules and the schema, until the button is pressed", async () => {
    const before = await walkDown();
    mark(20);
    await expectGame({ ...before, mark: 20 });
    game.edit(AVATAR, "  move(", '  @sync() title = "";\n  move(');
    await expect.poll(() => game.read("generated/avatar.ts"), PATIENCE).toContain("title");
    mark(21);
    await expectGame({ ...before, mark: 21 });
    await page.getByText("Players: 1").waitFor();

    await page.getByText("New world", { exact: true }).click();
    await expectGame({ y: 300 });
  });

  test("stays whole while it does not fit the schema, and the page says how to go on", async () => {
    const before = await walkDown();
    const undo = game.edit(AVATAR, 'title = ""', "title = false");
    await expectOverlay(/Nothing is lost.*New world.*\nAvatar#\d+\.title/);
    undo();
    await expectGame(before);

    game.edit(AVATAR, 'title = ""', "title = false");
    await expectOverlay("Nothing is lost");
    await page.getByText("New world", { exact: true }).click();
    await expectGame({ y: 300 });
  });

  test("keeps a score that is renamed, once the new name has `was`", async () => {
    const before = await walkDown();
    game.edit(AVATAR, "@sync() score", "@sync() points");
    await expectOverlay('give points the option was: "score"');
    game.edit(AVATAR, "@sync() points", '@sync({ was: "score" }) points');
    await expectGame(before);
    game.edit(AVATAR, '@sync({ was: "score" }) points', "@sync() score");
    mark(22);
    await expectGame({ ...before, mark: 22 });
  });

  test("keeps the keys alive when the controller's class is renamed", async () => {
    const { id, score } = (await myAvatar(page))!;
    for (const file of [AVATAR, RULES, "src/page.ts"])
      game.write(file, game.read(file).replaceAll("AvatarController", "Pad"));
    await expectOverlay('give Pad the option was: "AvatarController"');
    game.edit(AVATAR, "@entity()\nexport class Pad", '@entity({ was: "AvatarController" })\nexport class Pad');
    await expectGame({ id, score });
    await page.keyboard.down("ArrowUp");
    await expectGame({ id, y: 18 });
    await page.keyboard.up("ArrowUp");
  });

  test("keeps what the schema has lost, and the page names it", async () => {
    const undo = game.edit(AVATAR, "  @sync() title = false;\n", "");
    await page.getByText("no place for these parts of the kept world: Avatar.title").waitFor(PATIENCE);
    undo();
    await page.getByText("no place for").waitFor({ ...PATIENCE, state: "detached" });
    await expectGame();
  });

  test("is not wiped later by a press of the button during a schema error", async () => {
    const before = await walkDown();
    game.write("schema/unused.ts", "const = ;");
    await expectOverlay("schema/unused.ts");
    await page.getByText("New world", { exact: true }).click();
    await page.getByText("A new world needs a schema with no errors").waitFor(PATIENCE);
    mark(23);
    game.write("schema/unused.ts", "export {};");
    await expectGame({ ...before, mark: 23 });
  });
});

describe("with two windows open", () => {
  const DRAW = "src/draw.ts";
  let other: Page;
  const both = () => Promise.all([page, other].map((window) => vi.waitUntil(() => myAvatar(window), PATIENCE)));
  const expectOverlays = (text: string) => Promise.all([page, other].map((window) => expectOverlay(text, window)));

  beforeAll(async () => {
    other = await openWindow(browser, { viewport: { width: 400, height: 300 } });
    await other.goto(await dev.url);
    await other.getByText("Players: 2").waitFor(PATIENCE);
    return () => other.close();
  });

  test.each([
    ["its syntax", "const = ;", "draw.ts"],
    ["an import", 'import { Nobody } from "../schema/coin.js";\nconsole.log(Nobody);', "Nobody"],
    ["a name", "contxt.fill();", "src/draw.ts - ReferenceError: contxt"],
  ])("both show an error of the page in %s", async (_, code, text) => {
    const before = await both();
    const undo = game.edit(DRAW, "export function", `${code}\nexport function`);
    await expectOverlays(text);
    undo();
    expect(await both()).toEqual(before);
  });

  test("a window whose socket to Vite opens late shows the error too", async () => {
    const late = await openWindow(browser);
    const failed = late.waitForResponse((response) => response.status() === 500, PATIENCE);
    await late.routeWebSocket(/token=/, (socket) => void failed.then(() => socket.connectToServer()));
    const undo = game.edit(DRAW, "coin.js", "nothing.js");
    await expectOverlays("nothing.js");
    await late.goto(await dev.url);
    await expectOverlay("nothing.js", late);
    await late.close();
    undo();
    await both();
  });

  test("both keep their avatars while a mistake in the page outlasts the grace period", async () => {
    const before = await both();
    const log = '  let ticks = 0;\n  server.on("tick", () => ++ticks === 17 * 30 && console.log("17 seconds"));\n';
    renameSync(game.path("schema/coin.ts"), game.path("schema/gold.ts"));
    game.write(RULES, game.read(RULES).replace("coin.js", "gold.js").replace('  server.on("join"', `${log}$&`));
    await expectOverlays("coin.js");
    await expect.poll(() => dev.output(), PATIENCE).toContain("17 seconds");

    game.edit(DRAW, "coin.js", "gold.js");

    expect(await both()).toEqual(before);
  });

  test("and while a typo in each frame does, also if a window is reloaded", async () => {
    const before = await both();
    const undo = game.edit(DRAW, "context.clearRect", "context.claerRect");
    await expectOverlays("claerRect");
    game.edit(RULES, "17 seconds", "17 more seconds");
    await expect.poll(() => dev.output(), PATIENCE).toContain("17 more seconds");
    await other.reload();
    await expectOverlays("claerRect");

    undo();

    expect(await both()).toEqual(before);
  });
});

test("a socket that arrives while the game is starting is let in once it has started", async () => {
  const wait = `console.log("awaits a socket");\n  await new Promise((resolve) => httpServer.once("upgrade", resolve));\n  `;
  await page.goto("about:blank");
  const undo = game.edit("src/server.ts", "await persist", `${wait}await persist`);
  await expect.poll(() => dev.output(), PATIENCE).toContain("awaits a socket");
  const socket = new WebSocket(`${(await dev.url).replace("http", "ws")}game`);
  await once(socket, "open");
  socket.terminate();
  undo();
  await page.goto(await dev.url);
  await expectGame();
});

test("a page behind a tunnel is told that the game has thrown, and not the text", async () => {
  const rules = game.read(RULES);
  mark("hunter2");
  await expectOverlay("hunter2");
  const headers = { "x-forwarded-for": "198.51.100.4" };
  const socket = new WebSocket((await dev.url).replace("http", "ws"), "vite-hmr", { headers });
  const heard: string[] = [];
  socket.on("message", (data) => heard.push(String(data)));
  await expect.poll(() => heard.join(), PATIENCE).toContain("Its terminal has the details");
  socket.terminate();
  expect(heard.join()).not.toContain("hunter2");
  game.write(RULES, rules);
  await expectGame();
});

// Last, since it leaves the dev server on HTTPS.
describe("after a change to Vite's config", () => {
  test("a cure names the plugin's option", async () => {
    const undo = game.edit("vite.config.ts", "keepWorld", 'schema: "nowhere", keepWorld');
    await expectOverlay("name their folder with the plugin's `schema` option.");
    undo();
    await expectGame();
  });

  test("the game plays over HTTPS", async () => {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
    execFileSync(findProgram("openssl"), request.split(" "), { cwd: game.path("."), stdio: "pipe" });
    game.edit("vite.config.ts", "plugins", 'server: { https: { key: "key.pem", cert: "cert.pem" } }, plugins');
    await expect.poll(() => dev.output(), PATIENCE).toContain("https://127.0.0.1");
    await page.goto(/https:\/\/127\.0\.0\.1:\d+/.exec(dev.output())![0]);
    await expectGame({ y: 300 });
  });
});
