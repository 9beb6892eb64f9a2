import { readFileSync, readdirSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { transform } from "esbuild";
import { netgen as forRollup } from "netgen/rollup";
import { type NetgenOptions, netgen } from "netgen/vite";
import { netgen as forWebpack } from "netgen/webpack";
import { rollup } from "rollup";
import { type InlineConfig, build, createServer } from "vite";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import webpack from "webpack";
import { type Files, entityFile, writeFiles } from "../../codegen/project.js";
import { ALIASES, VAULT, createGame, planted, plantedIn } from "../../strip/project.js";

const PATIENCE = { timeout: 60_000 };
const ALL = plantedIn("SECRET", VAULT);
const PUBLIC = plantedIn("PUBLIC", VAULT);
const PRACTICE = 'import { createServer } from "../generated/index.js"; createServer();';
const MENU = { "src/page.ts": 'import "./menu.js";', "src/menu.ts": 'import { ask } from "./database.js"; ask("");' };

function config(root: string, options?: NetgenOptions): InlineConfig {
  return { root, configFile: false, logLevel: "silent", plugins: [netgen(options)], resolve: { alias: ALIASES } };
}

function written(root: string): string {
  const files = readdirSync(join(root, "dist"), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("\n");
}

async function withVite(root: string, options?: NetgenOptions, more: InlineConfig["build"] = {}) {
  await build({ ...config(root, options), build: { sourcemap: true, ...more } });
  return written(root);
}

async function withRollup(root: string, options: NetgenOptions = {}) {
  // Like Rollup's own plugin for TypeScript, this one compiles what is on the disk.
  const typescript = {
    name: "typescript",
    resolveId(name: string, importer?: string) {
      if (!importer) return name;
      return name.startsWith(".") ? join(importer, "..", name.replace(/\.js$/, ".ts")) : false;
    },
    load: (sourcefile: string) =>
      transform(readFileSync(sourcefile), { loader: "ts", target: "es2022", sourcemap: true, sourcefile }),
  };
  const serverOnly = options.serverOnly?.map((path) => join(root, path));
  const plugins = [typescript, forRollup({ serverOnly, tsconfig: join(root, "tsconfig.json") })];
  const bundle = await rollup({ input: join(root, "src/page.ts"), plugins, logLevel: "silent" });
  await bundle.write({ dir: join(root, "dist"), sourcemap: true });
  return written(root);
}

async function withWebpack(root: string, options?: NetgenOptions, target = "web") {
  const loader = createRequire(import.meta.url).resolve("esbuild-loader");
  const stats = await new Promise<webpack.Stats | undefined>((resolve, reject) =>
    webpack(
      {
        context: root,
        mode: "development",
        target,
        entry: "./src/page",
        devtool: "source-map",
        output: { path: join(root, "dist") },
        externals: Object.fromEntries(Object.keys(ALIASES).map((name) => [name, "netgen"])),
        resolve: { extensions: [".ts", ".js"], extensionAlias: { ".js": [".ts", ".js"] } },
        module: {
          rules: [{ test: /\.ts$/, loader, options: { target: "es2022", tsconfig: join(root, "tsconfig.json") } }],
        },
        plugins: [forWebpack(options)],
      },
      (error, stats) => (error ? reject(error) : resolve(stats)),
    ),
  );
  if (stats?.hasErrors()) throw new Error(stats.toString("errors-only"));
  return written(root);
}

describe.each([
  ["Vite", withVite],
  ["Rollup", withRollup],
  ["webpack", withWebpack],
])("%s", (_name, bundle) => {
  test("builds a page and source maps with no server code", async () => {
    const text = await bundle(createGame(VAULT), { serverOnly: ["src/database.ts"] });
    expect([planted("SECRET", text), planted("PUBLIC", text)]).toEqual([[], PUBLIC]);
    expect(text).toContain("@sync() label");
  });

  test("fails a page that imports a `serverOnly` module, and shows the chain", async () => {
    const built = bundle(createGame({ ...VAULT, ...MENU }), { serverOnly: ["src/database.ts"] });
    await expect(built).rejects.toThrow(/src\/page.ts → .*src\/menu.ts → .*src\/database.ts/);
  });
});

test("builds for a server keep all code", async () => {
  const ssr = await withVite(createGame(VAULT), {}, { ssr: "src/page.ts" });
  expect(planted("SECRET", ssr)).toEqual(ALL.filter((each) => each !== "SECRET_DRIVER"));
  expect(planted("SECRET", await withWebpack(createGame(VAULT), {}, "node"))).toEqual(ALL);
});

test("a library keeps all code, unless it makes a client", async () => {
  const lib = { entry: "src/page.ts", formats: ["es" as const], fileName: "game" };
  const schema = createGame({ ...VAULT, "src/page.ts": 'export * from "../schema/vault.js";' });
  expect(await withVite(schema, {}, { lib })).toContain("SECRET_BRANCH");
  expect(planted("SECRET", await withVite(createGame(VAULT), {}, { lib }))).toEqual([]);
});

test("a practice mode that starts only in development leaves no server code in a build for production", async () => {
  const root = createGame({
    ...VAULT,
    "src/practice.ts": 'import { createServer } from "../generated/index.js"; createServer();',
    "src/page.ts": `${VAULT["src/page.ts"]}\nif (import.meta.env.DEV) import("./practice.js");`,
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("NODE_ENV", "development");
  expect(planted("SECRET", await withVite(root))).toContain("SECRET_REQUEST");
  vi.stubEnv("NODE_ENV", "production");
  expect(planted("SECRET", await withVite(root))).toEqual([]);
});

test("a worker has server code only if it runs a server", async () => {
  const files = { ...VAULT, "src/page.ts": 'new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });' };
  const client = await withVite(createGame({ ...files, "src/worker.ts": VAULT["src/page.ts"]! }));
  expect([planted("SECRET", client), planted("PUBLIC", client)]).toEqual([[], PUBLIC]);
  expect(await withVite(createGame({ ...files, "src/worker.ts": PRACTICE }))).toContain("SECRET_REQUEST");
});

test("a page keeps what it reaches through a glob, and two schemas both lose their server code", async () => {
  const root = createGame({
    ...VAULT,
    "cats/cat.ts": entityFile("Cat", '@request() feed(): void { console.log("SECRET_CAT"); }'),
    "src/page.ts": `${VAULT["src/page.ts"]} console.log(import.meta.glob("./screens/*.ts", { eager: true }));`,
    "src/screens/odds.ts":
      'export { LOOT } from "../../schema/tables.js"; export { createClient } from "../../cats-out/index.js";',
  });
  await build({
    ...config(root),
    plugins: [netgen(), netgen({ schema: "cats", out: "cats-out" })],
    build: { sourcemap: true },
  });
  expect(planted("SECRET", written(root))).toEqual(["SECRET_TABLE"]);
});

describe("the dev server", () => {
  const SAVE = '{ "netgen": "world", "gold": "SECRET_SAVE" }';
  const PRIVATE: Files = {
    "saves/world.json": '{ "gold": "SECRET_SAVE" }',
    "data/town.json": SAVE,
    "data/town.json.previous": SAVE,
    "src/rules.ts~": "SECRET_BACKUP",
    "keys/signing.txt": "SECRET_KEY",
    "src/rules.ts": 'export const WORD = "SECRET_RULES";',
    "src/start.ts": 'import "./server.js"; console.log("SECRET_START");',
    "src/server.ts": `import { listen } from "netgen/node";
      import { createServer } from "../generated/index.js";
      import { WORD } from "./rules.js";
      export default (httpServer) => listen(createServer({ admit: (word) => word === WORD + "SECRET_SERVER" }), { httpServer, path: "/game" });`,
  };

  async function serve(files: Files, more: InlineConfig = {}) {
    const root = createGame({ ...VAULT, ...PRIVATE, ...files });
    const options = { server: "src/server.ts", serverOnly: ["keys/**"] };
    const server = { host: "127.0.0.1", port: 0, fs: { strict: false } };
    const vite = await createServer({ ...config(root, options), optimizeDeps: { noDiscovery: true }, server, ...more });
    onTestFinished(() => vite.close());
    await vite.listen();
    const { port } = new URL(vite.resolvedUrls!.local[0]!);
    /** Sends the path as it is written, which `fetch` would not. Inline source maps are decoded. */
    const get = (path: string, headers = {}) =>
      new Promise<{ status: number; text: string }>((resolve, reject) => {
        const sent = request({ host: "127.0.0.1", port, path, headers }, async (response) => {
          const body = Buffer.concat(await response.toArray()).toString();
          const text = body.replace(/;base64,([\w+/=]+)/g, (_all, data) => Buffer.from(data, "base64").toString());
          resolve({ status: response.statusCode!, text });
        });
        sent.on("error", reject).end();
      });
    /** All of the game's modules that a browser would load. */
    async function crawl(start: string) {
      const urls = new Set([start]);
      let all = "";
      for (const url of urls) {
        const { status, text } = await get(url);
        expect([url, status]).toEqual([url, 200]);
        for (const [, next] of text.matchAll(/(?:from |import |src=)"(\/(?!@)[^"]+)"/g)) urls.add(next!);
        all += text;
      }
      return all;
    }
    return { root, vite, get, crawl };
  }

  test("serves a page without server code, and runs a server with it", async () => {
    const { crawl, vite } = await serve({});
    const text = await crawl("/");
    expect([planted("SECRET", text), planted("PUBLIC", text)]).toEqual([[], PUBLIC]);
    const { Vault } = await vite.ssrLoadModule("/schema/vault.ts");
    expect(new Vault().roll()).toBe("SECRET_METHOD");
  });

  test.each(["/", "/play/"])(
    "gives out no server code and no save, by any form of URL, under the base %s",
    async (base) => {
      const { root, get, crawl } = await serve({}, { base });
      symlinkSync(join(root, "src/server.ts"), join(root, "link.txt"));
      if (base === "/") await crawl("/");
      const files = [
        ...Object.keys(PRIVATE),
        "schema/vault.ts",
        "schema/tables.ts",
        "src/database.ts",
        "src/prices.json",
        "link.txt",
      ];
      const queries = [
        "",
        "?raw",
        "?import&raw",
        "?raw??",
        "?inline",
        "?url",
        "?import",
        "?t=1",
        "?worker_file",
        "?direct",
        "?x.svg",
        "?import&inline=1.wasm?init",
        ".map",
        "/",
        "#x",
      ];
      const leaks: string[] = [];
      for (const file of files) {
        const whole = encodeURI(join(root, file));
        const paths = [
          file,
          `@fs${whole}`,
          `@id${whole}`,
          whole.slice(1),
          `/${file}`,
          `x/../${file}`,
          file.replace("/", "//"),
          file.replace("/", "%2F"),
          file.replace(".", "%2e"),
          file.replace(/\.ts$/, ".js"),
          file.replace(/\.ts$/, ""),
        ];
        const urls = [
          ...paths.flatMap((path) => [path, `${path}?raw`]),
          ...queries.flatMap((query) => [file + query, `@fs${whole}${query}`]),
        ];
        for (const url of new Set(urls)) {
          for (const headers of [{}, { accept: "text/html", "sec-fetch-dest": "document" }]) {
            if (planted("SECRET", (await get(base + url, headers)).text).length > 0) leaks.push(url);
          }
        }
      }
      expect(leaks).toEqual([]);
      expect((await get(`${base}schema/vault.ts`)).text).toContain("PUBLIC_SYNCABLE");
      expect(await get(`${base}src/server.ts`)).toEqual({
        status: 403,
        text: expect.stringContaining("src/server.ts is not served"),
      });
      expect((await get(`${base}generated/schema.json`)).text).not.toContain("answer");
    },
  );

  test("serves a page's own files, as modules and as they are", async () => {
    const { get, crawl } = await serve({
      "src/page.ts":
        'import "./saves/menu.js"; import level from "../data/town.json"; import text from "./help.ts?raw"; console.log(level, text);',
      "src/saves/menu.ts": 'console.log("PUBLIC_MENU");',
      "src/help.ts": "// PUBLIC_HELP",
      "public/worker.js": "PUBLIC_WORKER",
      "levels/one.json": '"PUBLIC_LEVEL"',
    });
    expect(planted("PUBLIC", await crawl("/"))).toEqual(["PUBLIC_HELP", "PUBLIC_MENU"]);
    expect((await get("/worker.js")).text + (await get("/levels/one.json")).text).toBe('PUBLIC_WORKER"PUBLIC_LEVEL"');
  });

  test("follows an edit that moves a constant to the page and back, and a page that runs a server", async () => {
    const { root, vite, crawl } = await serve({
      "practice.html": '<script type="module" src="/src/practice.ts"></script>',
      "src/practice.ts": PRACTICE,
    });
    await expect.poll(() => vite.watcher.getWatched()[join(root, "src")], PATIENCE).toContain("page.ts");
    const secrets = async () => planted("SECRET", await crawl("/"));
    expect(await secrets()).toEqual([]);
    writeFiles(root, {
      "src/page.ts": `${VAULT["src/page.ts"]} import { LOOT } from "../schema/tables.js"; console.log(LOOT);`,
    });
    await expect.poll(secrets, PATIENCE).toEqual(["SECRET_TABLE"]);
    writeFiles(root, { "src/page.ts": VAULT["src/page.ts"]! });
    await expect.poll(secrets, PATIENCE).toEqual([]);
    expect(await crawl("/practice.html")).toContain("SECRET_REQUEST");
  });

  test("does not bundle a request's database driver for the browser", async () => {
    const { vite, crawl } = await serve({}, { optimizeDeps: {} });
    const { depsOptimizer } = vite.environments.client;
    await depsOptimizer!.scanProcessing;
    await crawl("/");
    expect(Object.keys({ ...depsOptimizer!.metadata.discovered, ...depsOptimizer!.metadata.optimized })).not.toContain(
      "driver",
    );
  });
});
