/** Prints what a browser downloads, minified and gzipped. It fails if the sample game's client is over its limit. */
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const ROOT = join(import.meta.dirname, "..");
const CLIENT =
  'export { WebClient } from "netgen/codegen/v1"; export { entity, sync, Pawn, HumanController } from "netgen";';

const SAMPLE_GAME = "The sample game's client, with its schema and codecs";
const SAMPLE_GAME_LIMIT_KB = 46;

const BUNDLES: Record<string, string> = {
  "The client, with prediction, WebSocket and WebRTC": CLIENT,
  "The same with all three collections": `${CLIENT} export { SyncList, SyncMap, SyncSet } from "netgen";`,
  [SAMPLE_GAME]: 'export { createClient } from "./generated/index.js";',
};

for (const [name, contents] of Object.entries(BUNDLES)) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: ROOT },
    tsconfig: join(ROOT, "tsconfig.json"),
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    write: false,
  });
  const kilobytes = gzipSync(outputFiles[0]!.contents, { level: 9 }).length / 1000;
  console.log(`${kilobytes.toFixed(1).padStart(5)} kB  ${name}`);
  if (name === SAMPLE_GAME && kilobytes > SAMPLE_GAME_LIMIT_KB) {
    console.error(`That is over its limit of ${SAMPLE_GAME_LIMIT_KB} kB.`);
    process.exitCode = 1;
  }
}
