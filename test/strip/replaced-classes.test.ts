import { createTestGame } from "netgen/testing";
import { beforeAll, expect, test } from "vitest";
import { warningsOf } from "../game.js";
import { type Exports, NETGEN, createGame, run } from "./project.js";

let schema: Exports;

beforeAll(async () => {
  const root = createGame({
    "schema/crate.ts": `${NETGEN}
      @entity() export class Crate extends Entity { 
        @request() open(): void { this.destroy(); }
        reward(): void {
          // The server's.
        }
        creak(): void { this.destroy(); }
      }
      @entity() export class Airdrop extends Crate {}
      @entity() export class Chest extends Crate { override open(): void { super.open(); } }
      @entity() export class Mimic extends Crate { override open(): void { super.creak(); } }
      @entity() export class Lurker extends Mimic { override open(): void { super.open(); } }`,
    "src/page.ts": 'export { protocol } from "../generated/index.js"; export * from "../schema/crate.js";',
  });
  schema = (await run(root, { plugins: [] })).exports;
});

/** A server on which each of the named classes is replaced by one with this method. */
function serverWith(method: string, replaced: string[]) {
  const classes = replaced.map(
    (name) =>
      ({
        [`Server${name}`]: class extends schema[name] {
          [method]() {}
        },
      })[`Server${name}`]!,
  );
  return createTestGame(schema.protocol, { classes: classes as never }).server;
}

test.each([
  ["a request", "open", ["Crate"], "Airdrop"],
  ["a request through super", "open", ["Crate", "Airdrop"], "Chest"],
  ["an empty method", "reward", ["Crate"], "Airdrop"],
  ["any other method", "creak", ["Crate"], "Airdrop"],
  ["a hook", "onDestroy", ["Crate"], "Airdrop"],
])("a subclass that misses the replacement of %s warns once", (_name, method, replaced, subclass) => {
  const server = serverWith(method, replaced);
  const warnings = warningsOf(server);
  for (const name of ["Crate", subclass, subclass]) server.spawn(schema[name]);
  expect(warnings).toEqual([
    expect.stringContaining(`${subclass} runs Crate.${method}, and not ServerCrate.${method}`),
  ]);
});

test.each([
  ["each subclass is replaced too, or has a method of its own", ["Crate", "Airdrop", "Chest"]],
  ["only a subclass is replaced", ["Airdrop"]],
])("there is no warning if %s", (_name, replaced) => {
  const server = serverWith("open", replaced);
  const warnings = warningsOf(server);
  for (const name of ["Crate", "Airdrop", "Chest", "Mimic", "Lurker"]) server.spawn(schema[name]);
  expect(warnings).toEqual([]);
});
