import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { REPOSITORY } from "../codegen/project.js";

const PAGE = `
  import { loadEntity, saveEntity } from "netgen/saves";
  import { createServer } from "./test/fixtures/saves-golden/generated/index.js";
  import { Metal, Ship } from "./test/fixtures/saves-golden/schema/index.js";

  const ship = createServer().spawn(Ship, (each) => (each.chart = Uint8Array.of(7)));
  ship.cargo.push((ship.prize = { kind: "coin", metal: Metal.Gold }));
  const { entity } = loadEntity(createServer(), JSON.parse(JSON.stringify(saveEntity(ship))));
  report(Metal[entity.prize.metal], entity.prize === entity.cargo[0], entity.chart[0]);
`;

test("saveEntity and loadEntity bundle for a browser, and run with nothing of Node's", async () => {
  const { exports } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
  const source = (exports["./saves"].browser as string).replace("dist/", "").replace(/js$/, "ts");
  const { outputFiles } = await build({
    stdin: { contents: PAGE, resolveDir: REPOSITORY },
    ...{ bundle: true, write: false, platform: "browser", absWorkingDir: REPOSITORY, logLevel: "silent" },
    alias: { "netgen/saves": source },
  });
  let result: unknown[] = [];
  const web = { crypto, TextEncoder, TextDecoder, atob, btoa, performance, structuredClone, console };
  runInNewContext(outputFiles[0]!.text, { ...web, report: (...values: unknown[]) => (result = values) });
  expect(result).toEqual(["Gold", true, 7]);
});
