/** Random play that uses every field type, RPC, request and collection of the schema. */
import type { Client } from "netgen";
import type { Schema } from "../fixtures/hostile/generated/index.js";
import { Gear, Hero, Pilot, Stance, Unit } from "../fixtures/hostile/schema/index.js";
import { outcomeOf } from "../game.js";
import { type Game, boardOf } from "../scenes/hostile.js";

type Roll = () => number;

const STANCES = [Stance.Standing, Stance.Crouching, Stance.Prone];

export function below(roll: Roll, bound: number) {
  return Math.floor(roll() * bound);
}

export function pick<T>(roll: Roll, items: Iterable<T>) {
  const all = [...items];
  return all[below(roll, all.length)];
}

function someGear(roll: Roll) {
  return Object.assign(new Gear(), { label: `é${below(roll, 999)}`, slots: 1 + below(roll, 5) });
}

/** Makes one random change to the server's world. Collections and the number of units stay bounded. */
export function changeWorld({ server, roll }: Game) {
  const hero = pick(roll, server.entities(Hero));
  if (!hero) return;
  const player = pick(roll, server.players)!;
  const units = [...server.entities(Unit)];
  const unit = pick(roll, units) ?? null;
  const n = (bound: number) => below(roll, bound);
  const changes = [
    () => Object.assign(hero, { flag: !hero.flag, byte: n(256), word: n(2 ** 32), signedByte: n(256) - 128 }),
    () => Object.assign(hero, { signedWord: -n(2 ** 31), single: roll(), double: roll(), long: BigInt(n(2 ** 50)) }),
    () => Object.assign(hero, { heading: roll() * 6, text: `✓${n(1e6)}`, data: new Uint8Array(n(17)).fill(n(256)) }),
    () => Object.assign(hero, { stance: pick(roll, STANCES), mood: pick(roll, ["calm", "wild"]), ping: n(256) }),
    () => Object.assign(hero, { fuse: n(2) ? n(10) : null, spare: n(2) ? someGear(roll) : null, target: unit }),
    () => Object.assign(hero, { gear: someGear(roll), pair: [n(1000), n(2) === 0], ammo: n(100) }),
    () => Object.assign(hero.goal, { x: roll(), y: roll() }),
    () => Object.assign(hero.rotation, n(2) ? { y: 0.6, w: 0.8 } : { y: 0, w: 1 }),
    () => (hero.shield.charge = n(100)),
    () => hero.shield.flash(n(256)),
    () => hero.cooldown.start(roll()),
    () => (hero.bag.length < 6 ? hero.bag.push(someGear(roll)) : hero.bag.splice(n(6), 1 + n(3))),
    () => hero.bag.length > 0 && hero.bag.set(n(hero.bag.length), someGear(roll)),
    () => hero.bag.reverse(),
    () => (hero.rivals.size < 3 ? hero.rivals.add(pick(roll, server.entities(Hero))!) : hero.rivals.clear()),
    () => (n(3) ? hero.prices.set(`k${n(4)}`, n(1000)) : hero.prices.delete(`k${n(4)}`)),
    () => hero.shout(unit, someGear(roll), [[n(256), -1n]], n(2) ? "hey" : undefined),
    () => hero.teleport(),
    () =>
      units.length < 20 && Object.assign(server.spawn(Unit), { x: n(1000), y: n(1000), parent: n(2) ? unit : null }),
    () => units.length > 5 && unit!.destroy(),
    () => unit && Object.assign(unit, { x: n(1000), angle: roll() }),
    () => unit && server.setVisible(player, unit, n(2) === 0),
    () => server.setSyncGroup(player, hero, "radar", n(2) === 0),
    () => (player.team = n(3)),
  ];
  pick(roll, changes)!();
}

/** Changes a client's input, and now and then makes a request. */
export function act(client: Client<Schema>, roll: Roll, requestChance: number) {
  const pilot = client.controller(Pilot);
  if (!pilot || client.status !== "connected") return;
  const emote = roll() < 0.2 ? "wave" : "";
  Object.assign(pilot.pendingInput, { moveX: below(roll, 3) - 1, aim: roll(), stance: pick(roll, STANCES), emote });
  if (roll() >= requestChance) return;
  const unit = pick(roll, client.entities(Unit)) ?? null;
  const requests = [
    () => pilot.buy(1 + below(roll, 5), roll()),
    () => outcomeOf(pilot.order(unit, someGear(roll), [[roll(), Stance.Prone]], "go")),
    () => boardOf(client) && outcomeOf(boardOf(client).upload(new Uint8Array(below(roll, 20)))),
  ];
  void pick(roll, requests)!();
}
