import { createTestGame } from "netgen/testing";
import { beforeAll, expect, test } from "vitest";
import { NETGEN, createGame, run } from "./project.js";

let schema: Record<string, any>;

beforeAll(async () => {
  const root = createGame({
    "schema/crate.ts": `${NETGEN}
      @entity() export class Crate extends Entity { @request() open(): void {} }
      @entity() export class Airdrop extends Crate {}
      @entity() export class Chest extends Crate { override open(): void { super.open(); } }
      @entity() export class Mimic extends Crate { override open(): void { this.destroy(); } }`,
    "src/page.ts": 'export { protocol } from "../generated/index.js"; export * from "../schema/crate.js";',
  });
  schema = (await run(root, { plugins: [] })).exports;
});

function warningsOf(spawned: string, replaced: string[]) {
  const classes = replaced.map(
    (name) =>
      ({
        [`Server${name}`]: class extends schema[name] {
          open() {}
        },
      })[`Server${name}`]!,
  );
  const { server } = createTestGame(schema.protocol, { classes: classes as never });
  const warnings: string[] = [];
  server.on("warning", (message) => warnings.push(message));
  server.spawn(schema[spawned]);
  server.spawn(schema[spawned]);
  return warnings;
}

test.each(["Airdrop", "Chest"])("%s, which runs the stub of a replaced base, gives one warning", (name) => {
  expect(warningsOf(name, ["Crate"])).toEqual([
    expect.stringContaining(`${name} runs Crate.open, and not ServerCrate.open`),
  ]);
});

test.each([
  ["the replaced class", "Crate", ["Crate"]],
  ["a subclass with a method of its own", "Mimic", ["Crate"]],
  ["a subclass that is replaced too", "Airdrop", ["Crate", "Airdrop"]],
  ["the base of a replaced class", "Crate", ["Airdrop"]],
])("%s gives none", (_name, spawned, replaced) => {
  expect(warningsOf(spawned, replaced)).toEqual([]);
});
