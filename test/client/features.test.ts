import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { featuresFor } from "../../runtime/client/features-for.js";
import * as features from "../../runtime/client/features.js";

const ROOT = join(import.meta.dirname, "../..");
const FIXTURES = join(ROOT, "test/fixtures");

const FILES_OF = {
  interpolationFeature: ["client/views/handover.ts", "client/views/motion.ts"],
  lagCompensationFeature: ["client/views/lag-compensation.ts"],
  largeValueFeature: ["client/entities/large-fields.ts"],
  requestFeature: ["client/session/requests.ts", "client/session/request-outbox.ts", "world/schema/sending-kind.ts"],
  rpcFeature: ["client/playback/rpc-playback.ts", "client/prediction/predicted-calls.ts"],
  sharedPredictionFeature: ["client/prediction/shared-prediction.ts", "client/session/switch-sender.ts"],
  syncableFeature: ["client/entities/syncables.ts", "world/bind-syncables.ts"],
  tapFeature: ["client/inputs/tap-queue.ts", "world/simulation/sums.ts"],
};

/** The code of a page that imports these names, and the files of the runtime that are in it. */
async function bundle(names: string[]) {
  const contents = `export { ${names} } from "./runtime/codegen.ts";`;
  const options = { absWorkingDir: ROOT, bundle: true, format: "esm", write: false, metafile: true } as const;
  const { metafile, outputFiles } = await build({ ...options, stdin: { contents, resolveDir: ROOT } });
  const inputs = Object.entries(Object.values(metafile.outputs)[0]!.inputs);
  const files = inputs.filter(([, input]) => input.bytesInOutput > 0).map(([path]) => path.replace("runtime/", ""));
  return { files, code: outputFiles[0]!.text };
}

test("a page has the code of a feature only if its client names it", async () => {
  const optional = Object.values(FILES_OF).flat();
  const [bare, full] = await Promise.all([bundle(["WebClient"]), bundle(["WebClient", ...Object.keys(features)])]);
  expect(optional.filter((file) => bare.files.includes(file))).toEqual([]);
  expect(optional.filter((file) => !full.files.includes(file))).toEqual([]);
  for (const name of Object.values(features).flatMap(Object.keys)) {
    const declaration = new RegExp(`\\b${name} = class`);
    expect([name, declaration.test(bare.code), declaration.test(full.code)]).toEqual([name, false, true]);
  }
});

test("a generated client names the features that a test game gives its schema", async () => {
  const seen = new Set<string>();
  for (const fixture of ["acts", "cards", "games", "model", "next-release", "prediction", "taps"]) {
    const folder = join(FIXTURES, fixture, "generated");
    const named = new Set(readFileSync(join(folder, "client.ts"), "utf8").match(/\b[a-z]\w+Feature\b/g));
    const needed = featuresFor((await import(join(folder, "client.ts"))).clientProtocol);
    const expected = Object.entries(features).flatMap(([name, feature]) => (needed.includes(feature) ? name : []));
    expect([...named].sort(), fixture).toEqual(expected.sort());
    for (const name of Object.keys(features)) seen.add(`${name} ${named.has(name)}`);
  }
  // Some schema has each feature, and some schema lacks it.
  expect(seen.size).toBe(2 * Object.keys(features).length);
});
