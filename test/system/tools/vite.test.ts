import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { type NetgenOptions, netgen } from "netgen/vite";
import { type InlineConfig, build, createServer } from "vite";
import { expect, onTestFinished, test, vi } from "vitest";
import { HostedGame } from "../../../generator/vite/hosted-game.js";
import { REPOSITORY, createProject, entityFile, writeFiles } from "../../codegen/project.js";

const PATIENCE = { timeout: 60_000 };
const BAD_CAT = entityFile("Cat", "@sync() born = new Date();");
const PAGE = {
  "index.html": '<script type="module" src="/page.ts"></script>',
  "page.ts": 'export { protocol } from "./generated/index.js";',
};

function config(root: string, options?: NetgenOptions): InlineConfig {
  const alias = {
    "netgen/codegen/v2": join(REPOSITORY, "runtime/codegen.ts"),
    "netgen/codegen/v2-server": join(REPOSITORY, "runtime/codegen-server.ts"),
    netgen: join(REPOSITORY, "runtime/index.ts"),
  };
  return {
    root,
    configFile: false,
    logLevel: "silent",
    plugins: [netgen(options)],
    resolve: { alias },
    optimizeDeps: { noDiscovery: true },
    server: { host: "127.0.0.1", port: 0 },
  };
}

/** Resolves once the dev server's watcher has seen the schema, since it misses earlier changes. */
async function serve(root: string, options?: NetgenOptions) {
  const server = await createServer(config(root, options));
  onTestFinished(() => server.close());
  await server.listen();
  await expect.poll(() => server.watcher.getWatched()[join(root, "schema")], PATIENCE).toContain("cat.ts");
  return server;
}

const NO_PAGES = { isAnyBroken: false, showNotices() {} };

test("a schema error fails a build", async () => {
  const root = createProject({ ...PAGE, "schema/cat.ts": BAD_CAT });
  await expect(build(config(root))).rejects.toThrow(/schema\/cat.ts:2:\d+ - error: Cat.born has type Date/);
});

test("a build compiles the markers of a schema that a Web Worker imports", async () => {
  const root = createProject({
    ...PAGE,
    "page.ts": 'new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });',
    "worker.ts": 'import { Cat } from "./schema/cat.js"; postMessage(Cat.prototype.purr());',
    "schema/cat.ts": entityFile("Cat", '@sync() lives = 9; purr() { return "prr"; }'),
  });
  await build(config(root));
  const worker = readdirSync(join(root, "dist/assets")).find((name) => name.startsWith("worker-"))!;
  const postMessage = vi.fn();
  const code = readFileSync(join(root, "dist/assets", worker), "utf8");
  runInNewContext(code, { postMessage, TextEncoder, TextDecoder });
  expect(postMessage).toHaveBeenCalledWith("prr");
});

test("the dev server starts on a bad schema, reports it, and generates once it is mended", async () => {
  const root = createProject({ ...PAGE, "schema/cat.ts": BAD_CAT });
  const server = await serve(root);
  await expect(server.transformRequest("/page.ts")).rejects.toThrow("Cat.born has type Date");

  writeFiles(root, { "schema/cat.ts": entityFile("Cat", "@sync() born = 0;") });
  await expect.poll(() => existsSync(join(root, "generated/cat.ts")), PATIENCE).toBe(true);
  expect((await server.ssrLoadModule("/page.ts")).protocol.entities).toHaveLength(1);

  writeFiles(root, { "schema/dog.ts": entityFile("Dog") });
  await expect.poll(() => existsSync(join(root, "generated/dog.ts")), PATIENCE).toBe(true);
  expect((await server.ssrLoadModule("/page.ts")).protocol.entities).toHaveLength(2);
});

test("the game's server is closed and run again when a file that it imports changes", async () => {
  const host = `
    import { appendFileSync } from "node:fs";
    import { name } from "./name.js";
    const log = (text: string) => appendFileSync(new URL("log.txt", import.meta.url), text);
    export default () => (log("+" + name), { close: () => log("-" + name) });`;
  const name = (text: string) => ({ "name.ts": `export const name = "${text}";` });
  const root = createProject({ "schema/cat.ts": entityFile("Cat"), "host.ts": host, "log.txt": "", ...name("a") });
  const log = () => readFileSync(join(root, "log.txt"), "utf8");
  const server = await serve(root, { server: "host.ts" });
  await expect.poll(log, PATIENCE).toBe("+a");

  writeFiles(root, name("b"));
  await expect.poll(log, PATIENCE).toBe("+a-a+b");
  await server.close();
  expect(log()).toBe("+a-a+b-b");
});

test.each([
  [true, "a, then ab"],
  [false, "a, then b"],
  [undefined, "no store, then no store"],
])("with keepWorld %s, two runs of the game find: %s", async (keepWorld, expected) => {
  const host = (name: string) => ({
    "host.ts": `
      import { appendFileSync } from "node:fs";
      export default (_: unknown, store?: Map<string, string>) => {
        store?.set("runs", (store.get("runs") ?? "") + "${name}");
        appendFileSync(new URL("log.txt", import.meta.url), (store?.get("runs") ?? "no store") + "\\n");
        return { close() {} };
      };`,
  });
  const root = createProject({ "schema/cat.ts": entityFile("Cat"), "log.txt": "", ...host("a") });
  const log = () => readFileSync(join(root, "log.txt"), "utf8").split("\n").filter(Boolean);
  await serve(root, { server: "host.ts", keepWorld });
  await expect.poll(log, PATIENCE).toHaveLength(1);
  writeFiles(root, host("b"));
  await expect.poll(() => log().join(", then "), PATIENCE).toBe(expected);
});

test("keepWorld with no server is refused", () => {
  expect(() => netgen({ keepWorld: true })).toThrow("needs the `server` option");
});

test("a start that hangs is given up, and the next one runs", async () => {
  const root = createProject({ "host.ts": "export default () => new Promise(() => {});" });
  const server = await createServer({ ...config(root), plugins: [] });
  onTestFinished(() => server.close());
  const game = new HostedGame(server, join(root, "host.ts"), undefined, NO_PAGES);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await Promise.all([game.start(), vi.advanceTimersByTimeAsync(30_000)]);
  expect(game.problem?.message).toBe("host.ts has not started in 30 seconds. Check what it awaits.");

  vi.useRealTimers();
  await server.ssrLoadModule(join(root, "host.ts"));
  writeFiles(root, { "host.ts": "export default () => ({ close() {} });" });
  server.moduleGraph.invalidateAll();
  await game.start();
  expect([game.isRunning, game.problem]).toEqual([true, undefined]);
});

test("a start that failed is tried again when a file that it reads appears, and not for its own log", async () => {
  const host = `
    import { appendFileSync, readFileSync } from "node:fs";
    const log = (text: string) => appendFileSync(new URL("log.txt", import.meta.url), text);
    export default async () => {
      log("+");
      log(readFileSync(new URL("map.txt", import.meta.url), "utf8"));
      return { close() {} };
    };`;
  const root = createProject({ "host.ts": host, "log.txt": "" });
  const server = await createServer({ ...config(root), plugins: [] });
  onTestFinished(() => server.close());
  const game = new HostedGame(server, join(root, "host.ts"), undefined, NO_PAGES);
  await game.start();
  expect(game.problem?.message).toMatch(/^host\.ts:6:\d+ - error: ENOENT/);
  expect(game.dependsOn(join(root, "log.txt"))).toBe(false);
  // A file's time is coarser than the clock, so the first write may not count as later.
  await expect.poll(() => (writeFiles(root, { "map.txt": "m" }), game.dependsOn(join(root, "map.txt")))).toBe(true);
});
