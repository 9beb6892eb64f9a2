import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const ROOT = join(import.meta.dirname, "../..");
const CLIENT =
  'export { WebClient } from "netgen/codegen/v2"; export { entity, sync, Pawn, HumanController } from "netgen";';

export const SAMPLE_GAME = "The sample game's client, with its schema and codecs";

const BUNDLES: Record<string, string> = {
  "The client, with prediction, WebSocket and WebRTC": CLIENT,
  "The same with all three collections": `${CLIENT} export { SyncList, SyncMap, SyncSet } from "netgen";`,
  [SAMPLE_GAME]: 'export { createClient } from "./generated/index.js";',
};

/** What a browser downloads, minified and gzipped, in kB. */
export async function measureSizes(): Promise<Record<string, number>> {
  const sizes: Record<string, number> = {};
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
    sizes[name] = gzipSync(outputFiles[0]!.contents, { level: 9 }).length / 1000;
  }
  return sizes;
}
