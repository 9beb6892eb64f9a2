import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

async function bundleForBrowsers(entry: string) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    bundle: true,
    preserveSymlinks: true,
    minify: true,
    format: "esm",
    platform: "browser",
    // Every client has these, whatever its transport.
    external: ["../wire/*"],
    write: false,
    metafile: true,
  });
  const packages = Object.keys(metafile.inputs).filter((path) => path.includes("node_modules"));
  return { packages, gzippedBytes: gzipSync(outputFiles[0]!.contents).length };
}

test("the client's WebSocket and WebRTC bundle small, without the ws package's code", async () => {
  const { packages, gzippedBytes } = await bundleForBrowsers("runtime/transports/connect.ts");

  expect(packages).toEqual(["node_modules/ws/browser.js"]);
  expect(gzippedBytes).toBeLessThan(1700);
});

test("in a browser, netgen/colyseus brings nothing of the server", async () => {
  const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const source = exports["./colyseus"].browser.replace("dist/", "").replace(/js$/, "ts");

  expect((await bundleForBrowsers(source)).packages).toEqual([]);
});
