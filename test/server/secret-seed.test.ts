import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { chaskey } from "../../runtime/server/secret-seed.js";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { createServer, protocol } from "../fixtures/cards/generated/index.js";
import { Croupier, Factory, SharedWheel, UnseenWheel, Wheel } from "../fixtures/cards/schema/index.js";

/** What each kind of code draws. `publicSeed` replaces the seed that clients are told. */
function draw(seed: number, publicSeed?: number) {
  const game = createTestGame(protocol, { seed });
  const { server } = game;
  const { player } = game.connect();
  const { simulation } = serverToolsOf(server);
  if (publicSeed !== undefined) simulation.seed = publicSeed;
  const drawers = {
    unowned: server.spawn(Wheel),
    owned: server.spawn(Wheel),
    shared: server.spawn(SharedWheel),
    hiddenFromOwner: server.spawn(UnseenWheel),
    bot: server.spawnController(Croupier, player),
    initOfUnpredictedSpawn: server.spawn(Factory),
  };
  for (const entity of [drawers.owned, drawers.hiddenFromOwner]) server.setOwner(entity, player);
  let local = 0;
  server.addLocal({ update: () => (local = server.random()) });
  game.step(2);
  return {
    ...Object.fromEntries(Object.entries(drawers).map(([name, { drawn }]) => [name, drawn])),
    local,
    betweenTicks: server.random(),
    forUnowned: server.actFor(drawers.unowned, () => server.random()),
  };
}

test("the seed that clients are told gives only the draws that a client predicts", () => {
  const [real, guessed] = [draw(1, 77), draw(2, 77)];
  expect(Object.keys(real).filter((name) => real[name] === guessed[name])).toEqual(["owned", "shared"]);
});

test("a given seed repeats every draw, and all of its digits count", () => {
  expect(draw(7)).toEqual(draw(7));
  for (const other of [7.5, 7 + 2 ** 40]) expect(draw(other).local).not.toBe(draw(7).local);
});

test("a server that is seeded with what clients are told draws other numbers", () => {
  for (const server of [createServer(), createServer({ seed: 7 })]) {
    expect(createServer({ seed: serverToolsOf(server).settings.seed }).random()).not.toBe(server.random());
  }
});

test("a world that is loaded after a crash does not draw again what players have seen", () => {
  const [crashed, restarted] = [createServer(), createServer()];
  loadWorld(restarted, saveWorld(crashed));
  expect(restarted.random()).not.toBe(crashed.random());
});

test("the cipher gives the Chaskey-LTS test vector of FELICS", () => {
  const key = Int32Array.of(0x68e90956, 0x29e3585f, 0x98ecec40, 0x2f9822c5);
  expect(chaskey(key, 0x262823b8, 0x5e405efd, 0xa901a369, 0xd87aea78)).toBe(0x4d8d60d5);
});
