import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";

/** The files that have code in a browser's bundle of these exports. */
async function bundledFiles(contents: string) {
  const root = join(import.meta.dirname, "../..");
  const { metafile } = await build({
    absWorkingDir: root,
    stdin: { contents, resolveDir: root },
    bundle: true,
    format: "esm",
    platform: "browser",
    write: false,
    metafile: true,
  });
  const inputs = Object.entries(Object.values(metafile.outputs)[0]!.inputs);
  return inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
}

test("clips are bundled only by those who import them, and do not bring the server", async () => {
  const withClips = await bundledFiles(`export { play, record } from "./runtime/recording/index.ts";`);
  expect(withClips).toContain("runtime/recording/clips/clip-recorder.ts");
  // `record` also takes a server, and these are its way into one.
  expect(withClips.filter((path) => path.startsWith("runtime/server/")).sort()).toEqual([
    "runtime/server/tools.ts",
    "runtime/server/visibility/viewpoint.ts",
  ]);

  const client = await bundledFiles(`export { Client } from "./runtime/client/client.ts";`);
  expect(client.filter((path) => /recording|tool-access/.test(path))).toEqual([]);
});
