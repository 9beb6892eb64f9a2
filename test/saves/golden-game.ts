/** The game that the files in fixtures/saves-golden hold. It runs on each release that has written one. */
import { createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/saves-golden/generated/index.js";
import { Axe, Captain, Dock, Flag, Metal, Pirate, Sea, Season, Ship } from "../fixtures/saves-golden/schema/index.js";
import { Tool } from "../fixtures/saves-golden/schema/index.js";

export function emptyGame() {
  const admit = (name: unknown) => ({ name });
  const identify = (data: unknown) => (data as { name: string }).name;
  const game = createTestGame(protocol, { seed: 7, groups: { orders: true }, admit, identify });
  game.server.on("warning", () => {});
  return game;
}

function furnish(ship: Ship, tender: Ship) {
  Object.assign(ship, {
    ...{ x: 0.1 + 0.2, y: 1 / 3, heading: 7.5, crew: -12, odd: [NaN, Infinity, -Infinity, -0, 5e-324] },
    ...{ worth: -(2n ** 63n), name: 'Zoë "\u2028" 🗡', isAfloat: true, hull: Metal.Gold, season: Season.Winter, rig: 3 },
    stock: { [Metal.Tin]: 1, [Metal.Iron]: 2, [Metal.Gold]: 3 },
    prices: new Map([[Metal.Iron, 4]]),
    ...{ chart: Uint8Array.of(0, 255, 128), depths: Int16Array.of(-5, 5), winds: Float32Array.of(0.1, NaN) },
    ...{ tolls: BigInt64Array.of(2n ** 62n), pair: [1, undefined], motto: "Onward", flag: new Flag("black") },
    cargo: [
      { kind: "coin", metal: Metal.Iron },
      { kind: "map", of: tender, note: "X" },
      { kind: "map", of: ship },
    ],
    prize: { kind: "coin", metal: Metal.Gold },
    tools: [Object.assign(new Tool(), { wear: 3, maker: "Bo" }), Object.assign(new Axe(), { edge: 0.5 })],
    ...{ tags: new Set(["b", "a"]), words: JSON.parse('{"$entity":1,"__proto__":2}'), byNumber: { [-0.5]: "half" } },
    ...{ either: "5", loose: { a: 1, b: 2 }, json: { $class: "Axe", $object: [null, true, { $$: "" }] } },
    ...{ tree: { name: "root", next: [{ name: "leaf", next: [] }] }, escort: tender, orders: "Sail", $secret: "s" },
  });
  Object.assign(ship.roll, { x: 0.6, w: 0.8 });
  Object.assign(ship.port, { x: 3, y: 4 });
  Object.assign(ship.hold, { barrels: 9, key: "brass" }).log.push("rum");
  ship.fleet.push(tender, ship);
  ship.ports.add("Cádiz");
  ship.debts.set(tender, 2.5);
  for (const timer of [ship.running, ship.paused]) timer.start(2);
  ship.done.start(0.05);
}

/** With `format` 2 it also has what format 1 could not hold: a shared object, a cycle and a gap. 3 adds teams and views. */
export function goldenGame(format: number) {
  const game = emptyGame();
  const { server } = game;
  const [ship, tender, wreck, raider] = [1, 2, 3, 4].map(() => server.spawn(Ship)) as [Ship, Ship, Ship, Ship];
  tender.parent = ship;
  furnish(ship, tender);
  Object.assign(wreck, { name: "Sunk" });
  raider.wreck = wreck;
  server.spawn(Sea).tide = 2;
  const dock = server.spawn(Dock);
  server.spawn(Pirate).possess(raider);
  const { player, client } = game.connect({ data: "ada" });
  server.spawnController(Captain, player, ship);
  player.team = "red";
  Object.assign(player.data as object, {
    ...{ since: new Date(5), $gold: 7n, seal: Uint8Array.of(1), none: undefined, flagship: ship, luck: NaN },
    keys: new Map([[1, new Set(["a"])]]),
  });
  for (const member of [player, dock]) server.setAudiences(member, ["guild"]);
  server.setVisible(player, raider, false);
  server.setSyncGroup(player, tender, "orders", false);
  player.setInterest({ around: ship, radius: 5, margin: 1 });
  player.setBudget({ bytes: 900 });
  game.step(5);
  client.entities(Captain)[0]!.pendingInput.turn = 1;
  game.step(10);
  ship.paused.pause();
  wreck.destroy();
  raider.sleep();
  game.step(3);
  server.random();
  server.spawn(Ship).name = "New";
  if (format > 1) {
    ship.prize = ship.cargo[0]!;
    ship.tree.next.push(ship.tree);
    ship.slots[3] = 40;
    Object.assign(player.data as object, { tree: ship.tree, scores: Int16Array.of(3) });
  }
  if (format > 2) {
    server.setTeam(raider, "blue");
    server.setTeam(tender, 0);
    const [fan, judge, orphan, gone] = ["bo", "cy", "di", "ed"].map((data) => game.connect({ data }).player);
    fan!.viewAs(player);
    judge!.viewAs("everything");
    orphan!.viewAs(gone!);
    gone!.kick();
  }
  return { game, ship };
}
