import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build as esbuild } from "esbuild";
import { type Rolldown, build as vite } from "vite";
import { netgen } from "../../generator/vite/index.js";

const ROOT = join(import.meta.dirname, "../..");
const TSCONFIG = join(ROOT, "tsconfig.json");

export const STARTER = "The starter's page, as `vite build` makes it";
export const STARTER_WITHOUT_BRIDGE = "The same without the bridge";
export const SAMPLE_GAME = "The sample game's client, with its schema and codecs";

export const BRIDGE = "What `netgen/releases` adds to that";
export const BRIDGE_WITH_PLAIN = "What it adds where the schema has plain data and every other type";

const CLIENT =
  'export { WebClient } from "netgen/codegen/v2"; export { entity, sync, Pawn, HumanController } from "netgen";';
const WHOLE_CLIENT = `${CLIENT} export * from "./runtime/client/features.js";`;

const BUNDLES: Record<string, string> = {
  "The client with no optional feature": CLIENT,
  "The client with all of them": WHOLE_CLIENT,
  "The same with all three collections": `${WHOLE_CLIENT} export { SyncList, SyncMap, SyncSet } from "netgen";`,
  [SAMPLE_GAME]: 'export { createClient } from "./generated/client.js";',
};

/** The pages that the bridge is added to. It brings the readers of all the types that a page lacks. */
const BRIDGED: Record<string, string> = {
  [BRIDGE]: BUNDLES[SAMPLE_GAME]!,
  [BRIDGE_WITH_PLAIN]: 'export * from "netgen/codegen/v2"; export { SyncList, SyncMap, SyncSet } from "netgen";',
};

function kilobytesOf(code: string | Uint8Array): number {
  return gzipSync(code, { level: 9 }).length / 1000;
}

function withoutBridge(page: string): string {
  const edited = page.replace(", bridge })", " })");
  if (edited === page) throw new Error("The starter no longer passes the bridge as bench/measure/sizes.ts expects.");
  return edited;
}

/** The page's script, with netgen's sources in place of the installed package. */
async function buildStarter(hasBridge: boolean): Promise<string> {
  mkdirSync(join(ROOT, ".scratch"), { recursive: true });
  const root = mkdtempSync(join(ROOT, ".scratch", "size-"));
  try {
    for (const part of ["index.html", "schema", "src"]) {
      cpSync(join(ROOT, "generator/init/template", part), join(root, part), { recursive: true });
    }
    const page = join(root, "src/page.ts");
    if (!hasBridge) writeFileSync(page, withoutBridge(readFileSync(page, "utf8")));
    const alias = [
      { find: /^netgen\/accounts$/, replacement: join(ROOT, "runtime/accounts/browser.ts") },
      { find: /^netgen\/releases$/, replacement: join(ROOT, "runtime/releases/index.ts") },
      { find: /^netgen$/, replacement: join(ROOT, "runtime/index.ts") },
      { find: /^netgen\/codegen\/v\d+$/, replacement: join(ROOT, "runtime/codegen.ts") },
      { find: /^netgen\/codegen\/v\d+-server$/, replacement: join(ROOT, "runtime/codegen-server.ts") },
      // The `browser` field of package.json does this for the built files.
      { find: /^\.\/ws-fallback\.js$/, replacement: join(ROOT, "runtime/transports/ws-fallback-browser.ts") },
    ];
    const { output } = (await vite({
      root,
      configFile: false,
      logLevel: "error",
      resolve: { alias },
      plugins: [netgen({ tsconfig: TSCONFIG })],
      build: { write: false },
    })) as Rolldown.RolldownOutput;
    return output[0].code;
  } finally {
    rmSync(root, { recursive: true });
  }
}

async function bundle(contents: string): Promise<Uint8Array> {
  const { outputFiles } = await esbuild({
    stdin: { contents, resolveDir: ROOT },
    tsconfig: TSCONFIG,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    write: false,
  });
  return outputFiles[0]!.contents;
}

/** What a browser downloads, minified and gzipped, in kB. */
export async function measureSizes(): Promise<Record<string, number>> {
  const sizes: Record<string, number> = {
    [STARTER]: kilobytesOf(await buildStarter(true)),
    [STARTER_WITHOUT_BRIDGE]: kilobytesOf(await buildStarter(false)),
  };
  for (const [name, contents] of Object.entries(BUNDLES)) sizes[name] = kilobytesOf(await bundle(contents));
  for (const [name, page] of Object.entries(BRIDGED)) {
    const whole = await bundle(`${page} export { bridge } from "netgen/releases";`);
    sizes[name] = kilobytesOf(whole) - kilobytesOf(await bundle(page));
  }
  return sizes;
}
