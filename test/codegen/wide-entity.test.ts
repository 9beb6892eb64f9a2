import { join } from "node:path";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import * as netgen from "netgen";
import * as codegen from "netgen/codegen/v2";
import * as codegenServer from "netgen/codegen/v2-server";
import { createTestGame } from "netgen/testing";
import { generate } from "../../generator/index.js";
import { createProject, entityFile } from "./project.js";

type Wide = netgen.Entity & Record<`f${number}`, number>;

const NAMES = Array.from({ length: 256 }, (_, index) => `f${index}` as const);
const MARKERS = ["@sync() $: u16", "@sync({ min: 0, max: 999, step: 0.5 }) $", "@sync() $", '@sync({ to: "owner" }) $'];

function loadWide() {
  const members = NAMES.map((name, index) => `${MARKERS[index % 4]!.replace("$", name)} = 0;`);
  const root = createProject({ "schema/wide.ts": entityFile("Wide", members.join("\n")) });
  expect(generate({ schema: join(root, "schema"), out: join(root, "generated") }).diagnostics).toEqual([]);
  const { outputFiles } = buildSync({
    stdin: { contents: 'export * from "./generated/index.js"; export * from "./schema/wide.js";', resolveDir: root },
    bundle: true,
    write: false,
    format: "cjs",
    target: "es2022",
    external: ["netgen"],
    tsconfigRaw: {},
  });
  const module = { exports: {} as { protocol: netgen.Protocol; Wide: new () => Wide } };
  compileFunction(outputFiles[0]!.text, ["module", "require"])(module, (name: string) =>
    name === "netgen" ? netgen : { ...codegen, ...codegenServer },
  );
  return module.exports;
}

test("each of an entity's 256 fields reaches its owner, a stranger and a late joiner", () => {
  const { protocol, Wide } = loadWide();
  const game = createTestGame(protocol);
  const [owner, stranger] = [game.connect(), game.connect({ kind: "datagram", latencyMs: 40, loss: 0.2 })];
  const wide = game.server.spawn(Wide, (each) => game.server.setOwner(each, owner.player));
  for (const [index, name] of NAMES.entries()) {
    wide[name] = index + 1;
    game.step();
  }
  const late = game.connect();
  game.settle();
  const all = NAMES.map((_, index) => index + 1);
  const shared = all.map((value) => (value % 4 === 0 ? 0 : value));
  const held = [owner, stranger, late].map(({ client }) => NAMES.map((name) => client.entities(Wide)[0]![name]));
  expect(held).toEqual([all, shared, shared]);
});
