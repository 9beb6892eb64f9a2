import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { build, transformSync } from "esbuild";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import * as netgen from "netgen";
import * as codegen from "netgen/codegen/v2";
import * as codegenServer from "netgen/codegen/v2-server";
import { createTestGame } from "netgen/testing";

type Model = typeof import("../fixtures/model/generated/index.js") & typeof import("../fixtures/model/schema/index.js");

interface Mode {
  readonly compiler: "typescript" | "esbuild";
  readonly experimentalDecorators: boolean;
  readonly useDefineForClassFields: boolean;
}

const MODES = (["typescript", "esbuild"] as const).flatMap((compiler) =>
  [false, true].flatMap((experimentalDecorators) =>
    [false, true].map((useDefineForClassFields) => ({ compiler, experimentalDecorators, useDefineForClassFields })),
  ),
);

function compile(source: string, { compiler, ...compilerOptions }: Mode) {
  if (compiler === "esbuild") {
    return transformSync(source, { loader: "ts", target: "es2022", tsconfigRaw: { compilerOptions } }).code;
  }
  const output = { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ES2022 };
  return ts.transpileModule(source, { compilerOptions: { ...compilerOptions, ...output } }).outputText;
}

/** The model schema and its generated code. `edit` is a change to the schema after the code was generated. */
async function load(mode: Mode, edit: readonly [string, string] = ["", ""]) {
  const { outputFiles } = await build({
    stdin: {
      contents: 'export * from "./generated/index.js"; export * from "./schema/index.js";',
      resolveDir: join(import.meta.dirname, "../fixtures/model"),
    },
    bundle: true,
    write: false,
    format: "cjs",
    external: ["netgen"],
    tsconfigRaw: {},
    plugins: [
      {
        name: "schema",
        setup: (plugin) =>
          plugin.onLoad({ filter: /model.schema./ }, ({ path }) => ({
            contents: compile(readFileSync(path, "utf8").replace(...edit), mode),
          })),
      },
    ],
  });
  const module = { exports: {} as Model };
  compileFunction(outputFiles[0]!.text, ["module", "require"])(module, (name: string) =>
    name === "netgen" ? netgen : { ...codegen, ...codegenServer },
  );
  return module.exports;
}

test.each(MODES)("fields, inputs, RPCs and requests work when compiled with %o", async (mode) => {
  const { protocol, Journal, Actor, Bakery, Driver, Spy } = await load(mode);
  const game = createTestGame(protocol, { groups: { gear: true }, locals: () => [new Journal()] });
  const { server } = game;
  const { client, player } = game.connect();
  const driver = server.spawnController(Driver, player, server.spawn(Actor));
  const bakery = server.spawn(Bakery, (each) => server.setOwner(each, player));
  server.spawn(Spy).notebook.write("dawn");
  bakery.ring(2);
  game.settle();
  client.controller(Driver)!.pendingInput.push = 3;
  expect(await game.until(client.entities(Bakery)[0]!.buy(5))).toBe(90);
  game.settle();
  expect(client.local(Journal).take(/^bakery/)).toEqual(["bakery chimes", "bakery rings 2"]);
  expect([driver.currentInput.push, client.entities(Spy)[0]!.notebook.text]).toEqual([3, "dawn"]);
  expect(game.differences(client)).toEqual([]);
});

describe.each(MODES.filter((mode) => (mode.compiler === "esbuild") === mode.useDefineForClassFields))(
  "forgetting codegen, with %o",
  (mode) => {
    test.each([
      ["@sync() weight", "@sync() age = 0; @sync() weight", "Rock.age is not in the generated code"],
      ["@sync() weight", "weight", "Rock.weight is in the generated code but has no marker"],
      ["{ max: 500 }", "{ max: 600 }", ".buy has changed"],
      ["@sync() push", "@sync({ min: 0 }) push", "The marker of Stick.push has changed"],
      ['@entity({ to: "owner" })', '@entity({ to: "team" })', "The options of Diary have changed"],
      ["{ updateable: false }", "", "The options of StoppedClock have changed"],
    ])("changing `%s` to `%s` stops both sides at start-up", async (from, to, message) => {
      const { createServer, createClient } = await load(mode, [from, to]);
      expect(createServer).toThrow(message);
      expect(createClient).toThrow("Run `npx netgen codegen`.");
    });

    test("a change to a syncable's markers stops its first spawn", async () => {
      const { createServer, Spy } = await load(mode, ["@rpc({ onServer: true }) write", "@rpc() write"]);
      expect(() => createServer().spawn(Spy)).toThrow("The marker of Spy.notebook.write has changed");
    });
  },
);
