import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { type StripOptions, netgen } from "netgen/esbuild";
import { formatDiagnostics, generate } from "../../generator/index.js";
import { type Files, REPOSITORY, createProject, tsconfig } from "../codegen/project.js";

export const ALIASES = {
  "netgen/codegen/v2": join(REPOSITORY, "runtime/codegen.ts"),
  "netgen/codegen/v2-server": join(REPOSITORY, "runtime/codegen-server.ts"),
  "netgen/testing": join(REPOSITORY, "runtime/testing/index.ts"),
  "netgen/node": join(REPOSITORY, "runtime/node.ts"),
  netgen: join(REPOSITORY, "runtime/index.ts"),
};
const paths = Object.fromEntries(Object.entries(ALIASES).map(([name, path]) => [name, [path]]));

export const NETGEN = `import { Entity, HumanController, Pawn, RequestError, Syncable, entity, request, rpc, saved, serverOnly,
  struct, sync, type Authority, type World } from "netgen";`;

/** Each SECRET_ must stay on the server, and each PUBLIC_ must reach the page. */
export const VAULT: Files = {
  "schema/vault.ts": `${NETGEN}
import { ask } from "../src/database.js";
import prices from "../src/prices.json";
import { LOOT, NAMES } from "./tables.js";

/** SECRET_COMMENT */
const CODE = "SECRET_CONSTANT"; // SECRET_REMARK

export class Log extends Syncable {
  @saved() first = "PUBLIC_SYNCABLE";
  @rpc() add(): void {}
}

@entity()
export class Vault extends Entity {
  @sync() label = NAMES[0]!;
  @sync() log = new Log();
  @saved() answer = "SECRET_SAVED";
  @serverOnly() table = LOOT;

  @request({ from: "anyone" }) async redeem(code: string): Promise<string> {
    if (code !== CODE) throw new RequestError("SECRET_REQUEST");
    return (await ask(this.answer)) + prices.gold;
  }

  @serverOnly() roll(): string {
    return "SECRET_METHOD";
  }

  override update(): void {
    if (this.world.server) this.label = "SECRET_BRANCH";
  }
}`,
  "schema/tables.ts": `export const NAMES = ["PUBLIC_NAME"];\nexport const LOOT = new Map([["SECRET_TABLE", 1]]);`,
  "src/prices.json": '{ "gold": "SECRET_JSON" }',
  "src/database.ts": `import { Pool } from "driver";
const pool = new Pool("SECRET_MODULE");
pool.on("error");
export const ask = async (text: string) => text;`,
  "node_modules/driver/package.json": '{ "name": "driver", "type": "module", "main": "index.js" }',
  "node_modules/driver/index.js": 'import "node:net"; export class Pool { on() { return "SECRET_DRIVER"; } }',
  "src/page.ts":
    'import { createClient } from "../generated/index.js";\nObject.assign(globalThis, { client: createClient() });',
  "index.html": '<script type="module" src="/src/page.ts"></script>',
};

export const planted = (kind: "SECRET" | "PUBLIC", text: string) =>
  [...new Set(text.match(new RegExp(`${kind}_[A-Z]+\\b`, "g")))].sort();

export const plantedIn = (kind: "SECRET" | "PUBLIC", files: Files) => planted(kind, Object.values(files).join());

export function createGame(files: Files, compilerOptions: object = {}): string {
  const root = createProject({
    "package.json": '{ "type": "module" }',
    "tsconfig.json": tsconfig({ target: "ES2022", paths, ...compilerOptions }),
    ...files,
  });
  const { diagnostics } = generate({ schema: join(root, "schema"), out: join(root, "generated") });
  if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics, root));
  return root;
}

/** Bundles src/page.ts, and gives its code and source maps as one text. netgen itself stays outside. */
export async function bundle(root: string, options?: StripOptions, more: BuildOptions = {}) {
  const { outputFiles, warnings } = await build({
    absWorkingDir: root,
    entryPoints: ["src/page.ts"],
    outdir: "dist",
    bundle: true,
    format: "esm",
    target: "es2022",
    sourcemap: true,
    external: ["netgen", "node:*"],
    logLevel: "silent",
    plugins: [netgen(options)],
    ...more,
    write: false,
  });
  const code = outputFiles.find(({ path }) => path.endsWith(".js"))!.text;
  return { code, text: outputFiles.map(({ text }) => text).join("\n"), warnings: warnings.map(({ text }) => text) };
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a bundle has no types
export type Exports = Record<string, any>;

/** Runs a bundle of src/page.ts on the tests' own copy of netgen, and gives what it exports. */
export async function run(root: string, more: BuildOptions = {}) {
  const { code, ...rest } = await bundle(root, {}, { format: "cjs", ...more });
  const modules: Record<string, unknown> = {
    netgen: await import("netgen"),
    "netgen/codegen/v2": await import("netgen/codegen/v2"),
    "netgen/codegen/v2-server": await import("netgen/codegen/v2-server"),
    "node:net": {},
  };
  const module = { exports: {} as Exports };
  new Function("module", "require", code)(module, (name: string) => modules[name]);
  return { exports: module.exports, ...rest };
}
