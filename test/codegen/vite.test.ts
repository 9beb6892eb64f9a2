import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { type NetgenOptions, netgen } from "netgen/vite";
import { type InlineConfig, build, createServer } from "vite";
import { expect, onTestFinished, test, vi } from "vitest";
import { REPOSITORY, createProject, entityFile, writeFiles } from "./project.js";

const PATIENCE = { timeout: 60_000 };
const BAD_CAT = entityFile("Cat", "@sync() born = new Date();");
const PAGE = {
  "index.html": '<script type="module" src="/page.ts"></script>',
  "page.ts": 'export { protocol } from "./generated/index.js";',
};

function config(root: string, options?: NetgenOptions): InlineConfig {
  const alias = {
    "netgen/codegen/v1": join(REPOSITORY, "runtime/codegen-v1.ts"),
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
