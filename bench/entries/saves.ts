/** How long `saveWorld` holds the tick, beside `JSON.stringify` of its result. */
import type { Entity, Server } from "netgen";
import { loadWorld, saveWorld } from "netgen/saves";
import { createServer } from "../../generated/index.js";
import { Bolt } from "../../schema/bolt.js";
import { Fighter } from "../../schema/fighter.js";
import * as game from "../generated/inventory/index.js";
import type { Plan } from "../plan.js";
import type { SaveFigures, SaveTimes } from "../saves/part.js";
import { Hero } from "../schema/inventory/hero.js";

/** One sample is the mean over this many entities in all, so that the pauses of the collector count. */
const ENTITIES_PER_SAMPLE = 100_000;

interface Workload {
  readonly name: string;
  world(count: number): Server;
}

function flat(type: new () => Entity): Workload {
  const world = (count: number): Server => {
    const server = createServer({ seed: 1 }) as unknown as Server;
    for (let i = 0; i < count; i++) {
      server.spawn(type, (entity) => Object.assign(entity, { x: server.random() * 10, y: server.random() * 10 }));
    }
    return server;
  };
  return { name: type.name, world };
}

function inventories(): Workload[] {
  const world = (count: number, shares: boolean): Server => {
    const server = game.createServer({ seed: 1 });
    for (let i = 0; i < count; i++) {
      const { bag } = server.spawn(Hero);
      bag.push({
        kind: "sword",
        model: i % 99,
        durability: 80,
        weight: server.random(),
        gems: [{ colour: "red", power: 1 }],
      });
      for (const model of [1, 2]) bag.push({ kind: "potion", model, count: i % 9, effects: [3, 4] });
      if (shares) bag.push(bag[0]!);
    }
    return server as unknown as Server;
  };
  return [
    { name: "A hero with three items", world: (count) => world(count, false) },
    { name: "The same, with one item in two places", world: (count) => world(count, true) },
  ];
}

interface Sample {
  readonly saveMs: number;
  readonly textMs: number;
}

function sample(server: Server, rounds: number): Sample {
  let [saveMs, textMs] = [0, 0];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    const save = saveWorld(server);
    const saved = performance.now();
    JSON.stringify(save);
    saveMs += (saved - start) / rounds;
    textMs += (performance.now() - saved) / rounds;
  }
  return { saveMs, textMs };
}

function measure({ name, world }: Workload, { rounds, scale }: Plan): SaveFigures {
  const repeat = (take: () => Sample): SaveTimes => {
    const samples = Array.from({ length: rounds }, take);
    return { saveMs: samples.map(({ saveMs }) => saveMs), textMs: samples.map(({ textMs }) => textMs) };
  };
  const later = (count: number): SaveTimes => {
    const server = world(count);
    saveWorld(server);
    return repeat(() => sample(server, Math.ceil((scale * ENTITIES_PER_SAMPLE) / count)));
  };
  const saved = saveWorld(world(10_000));
  // Such a save meets all objects for the first time. A game pays that once, and only if it builds them all at once.
  const fresh = repeat(() => sample(world(10_000), 1));
  const loaded = repeat(() => {
    const server = world(0);
    loadWorld(server, saved);
    return sample(server, 1);
  });
  return { name, fresh, loaded, small: later(10_000), large: later(100_000) };
}

const plan = JSON.parse(process.argv[2]!) as Plan;
const figures = [flat(Bolt), flat(Fighter), ...inventories()].map((workload) => measure(workload, plan));
process.send!(figures, () => process.disconnect());
