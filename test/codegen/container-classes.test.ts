import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/container-classes/generated/index.js";
import { Farm, Route, Tags, Tally } from "../fixtures/container-classes/schema/index.js";
import { entityFile, errorsOf } from "./project.js";

function busyFarm() {
  const game = createTestGame(protocol);
  const farm = game.server.spawn(Farm);
  const { client } = game.connect();
  farm.crops.set("rye", 3).set("oats", 4);
  farm.tags = new Tags(["wet", "hilly"]);
  farm.routes.push(Object.assign(new Route(), [5, 6]));
  game.settle();
  return { game, farm, client, seen: client.entities(Farm)[0]! };
}

const summary = ({ crops, tags, routes }: Farm) => [crops.total(), tags?.text, routes.map(({ last }) => last)];

test("subclasses of Map, Set and Array arrive with their methods, and are updated in place", () => {
  const { game, farm, client, seen } = busyFarm();
  expect(summary(seen)).toEqual([7, "wet+hilly", [6]]);
  const { crops } = seen;
  farm.crops.delete("rye");
  farm.sell(new Tally([["figs", 9]]));
  game.settle();
  expect([seen.crops === crops, crops.total(), seen.sold]).toEqual([true, 4, 9]);
  expect(game.differences(client)).toEqual([]);
});

test("they come back from a save with their methods", () => {
  const { server } = createTestGame(protocol);
  loadWorld(server, JSON.parse(JSON.stringify(saveWorld(busyFarm().game.server))));
  expect(summary(server.entities(Farm)[0]!)).toEqual([7, "wet+hilly", [6]]);
});

test("a subclass that a receiver could not rebuild from its items is refused, in the game's own words", () => {
  const errors = errorsOf({
    "schema/farm.ts": `${entityFile("Farm", "@sync() a = new Capped(); @sync() b = new Adding(); @sync() c = new Sized(1); @sync() d = new Mask();")}
      export class Capped extends Map<string, u8> { limit = 3; }
      export class Adding extends Set<u8> { override add(item: u8) { return super.add(item + 1); } }
      export class Sized extends Array<u8> { constructor(size: number) { super(size); } }
      export class Mask extends WeakSet<object> {}`,
  });
  expect(errors).toMatch(
    /Farm.a .*has the field limit beside its items[^]*Farm.b .*overrides add[^]*Farm.c .*without arguments[^]*Farm.d /,
  );
  expect(errors).not.toContain("__@");
});
