/** One large value with one write a tick, against the same world at rest. */
import type { Entity, Server } from "netgen";
import { createTestGame } from "netgen/testing";
import { protocol } from "../generated/large/index.js";
import { ByteMap, Floors, KEYS, Ledger, TILES, WordMap } from "../schema/large/level.js";
import { median } from "../statistics.js";
import type { LargeFigures, LargeJob, ValueName } from "./figures.js";

const LATENCIES_MS = [20, 40, 60, 80];
const TICKS = 200;
/** The writes of a round are still on their way for this long, and it takes as long for each base to have some. */
const CHANGEOVER_TICKS = 15;

/** Spawns the value, and gives a function that changes the element at a share of its length. */
type Start = (server: Pick<Server, "spawn">) => (share: number) => unknown;

const keys = Array.from({ length: KEYS }, (_, n) => `key${n}`);
const keyAt = (share: number): string => keys[Math.floor(share * KEYS)]!;

function tileMap(type: new () => Entity & { tiles: Uint8Array | Uint16Array }): Start {
  return (server) => {
    const { tiles } = server.spawn(type);
    return (share) => tiles[Math.floor(share * TILES)]!++;
  };
}

const STARTS: Record<ValueName, Start> = {
  Uint8Array: tileMap(ByteMap),
  Uint16Array: tileMap(WordMap),
  item(server) {
    const { floors } = server.spawn(Floors);
    floors.push(new Uint8Array(TILES));
    return (share) => floors.edit(0, (tiles) => tiles[Math.floor(share * TILES)]!++);
  },
  record(server) {
    const { stock } = server.spawn(Ledger);
    for (const key of keys) stock[key] = 0;
    return (share) => stock[keyAt(share)]!++;
  },
  Map(server) {
    const { prices } = server.spawn(Ledger);
    for (const key of keys) prices.set(key, 0);
    return (share) => prices.set(keyAt(share), prices.get(keyAt(share))! + 1);
  },
  objects(server) {
    const { units } = server.spawn(Ledger);
    for (let n = 0; n < KEYS; n++) units.push({ hp: 0, speed: n / 7 });
    return (share) => units[Math.floor(share * KEYS)]!.hp++;
  },
};

/** Adds the µs that each call of a method takes to `spent`. */
function clock<Name extends string>(target: Record<Name, () => void>, name: Name, spent: { micros: number }): void {
  const method = target[name].bind(target);
  target[name] = (): void => {
    const start = performance.now();
    method();
    spent.micros += 1000 * (performance.now() - start);
  };
}

export function measureLarge({ value, link: kind, rounds, scale }: LargeJob): LargeFigures {
  const game = createTestGame(protocol, { seed: 1 });
  const write = STARTS[value](game.server);
  const connections = LATENCIES_MS.map((latencyMs) => game.connect({ kind, latencyMs }));
  const [server, all] = [{ micros: 0 }, { micros: 0 }];
  clock(game.server, "step", server);
  clock(game, "step", all);
  const bytesSoFar = (): number => connections.reduce((sum, { link }) => sum + link.bytesToClient, 0);
  const ticks = Math.ceil(scale * (value.endsWith("Array") ? TICKS : TICKS / 10));

  const run = (writes: boolean): Record<"server" | "client" | "bytes", number> => {
    const times: [server: number, client: number][] = [];
    let start = 0;
    for (let tick = -CHANGEOVER_TICKS; tick < ticks; tick++) {
      if (tick === 0) start = bytesSoFar();
      server.micros = all.micros = 0;
      const before = performance.now();
      // The edit of a collection's item does its work at once, and not in the step.
      if (writes) write(game.server.random());
      const edit = 1000 * (performance.now() - before);
      game.step();
      if (tick >= 0) times.push([edit + server.micros, (all.micros - server.micros) / connections.length]);
    }
    const bytes = (bytesSoFar() - start) / ticks / connections.length;
    return { server: median(times.map(([own]) => own)), client: median(times.map(([, own]) => own)), bytes };
  };

  // The first rounds warm the engine up.
  const figures = Array.from({ length: rounds + 2 }, () => ({ idle: run(false), busy: run(true) })).slice(2);
  game.settle();
  const [difference] = game.differences(connections.at(-1)!.client);
  if (difference) throw new Error(difference);
  return {
    bytes: figures.map(({ busy }) => busy.bytes),
    idle: figures.map(({ idle }) => idle.server),
    write: figures.map(({ busy }) => busy.server),
    client: figures.map(({ busy }) => busy.client),
  };
}
