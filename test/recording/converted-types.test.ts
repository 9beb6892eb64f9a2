// A file whose header has another hash is converted, although its schema is the same. Generated code is the oracle.
import { type Client, Entity, type Protocol, Quaternion, type Server } from "netgen";
import { type PlayOptions, play, record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import * as compatibility from "../fixtures/compatibility/generated/index.js";
import { Mount } from "../fixtures/compatibility/schema/parts.js";
import { Depot, Driver } from "../fixtures/compatibility/schema/play.js";
import { Specimen } from "../fixtures/compatibility/schema/specimen.js";
import { Unit } from "../fixtures/compatibility/schema/unit.js";
import * as plain from "../fixtures/plain/generated/index.js";
import { Hero, Museum, Pet, Pilot } from "../fixtures/plain/schema/hero.js";
import { Blade, Gear, Tile, Vector } from "../fixtures/plain/schema/items.js";
import { withHeader } from "./edit-file.js";
import { range } from "./rig.js";

const STATES = 8;

/** A deep copy with the names of classes, in which an entity is its id. */
function copyOf(value: unknown): unknown {
  if (value instanceof Entity) return `#${value.id}`;
  if (typeof value !== "object" || value === null) return value;
  const parts = Symbol.iterator in value ? [...(value as Iterable<unknown>)] : Object.entries(value);
  return Array.isArray(value) ? parts.map(copyOf) : [value.constructor.name, ...parts.map(copyOf)];
}

function changeSpecimens(server: Server, n: number) {
  const [specimen, unit, depot] = [
    server.entities(Specimen)[0]!,
    server.entities(Unit)[0]!,
    server.entities(Depot)[0]!,
  ];
  // A rotation whose two largest parts are equal may move by one step when it is rounded again.
  const rotation = Object.assign(new Quaternion(), { x: 0.1 * n, y: -0.3, z: 0.2, w: 0.55 });
  Object.assign(specimen, {
    double: n % 2 ? -0 : n / 7,
    single: n / 3,
    long: BigInt(-n) ** 19n,
    text: `é${n}`,
    heading: n,
  });
  Object.assign(specimen, { word: 2 ** 32 - n, trim: 0.1, offGrid: n / 9, rotation, data: Uint8Array.of(n, 200) });
  Object.assign(specimen, {
    fuse: n % 3 ? n / 3 : null,
    spare: n % 2 ? new Mount() : null,
    pair: [-n, true],
    target: unit,
  });
  specimen.shield.charge--;
  specimen.announce(unit, new Mount(), [[n, 5n]], 0.5, n % 2 ? "hi" : undefined);
  depot.mounts.push(new Mount());
  depot.stock.set("rope", n);
}

function changePlainData(server: Server, n: number) {
  const [hero, museum, pet] = [server.entities(Hero)[0]!, server.entities(Museum)[0]!, server.spawn(Pet)];
  const gear = n % 2 ? Object.assign(new Blade(), { edge: n }) : new Gear();
  hero.bag.push({ kind: "potion", heal: n });
  hero.party.push(pet);
  hero.grudges.set(pet, n);
  hero.quest.seen.add(pet);
  hero.counts = JSON.parse(`{"__proto__":${n},"$class":1,"$$":2}`);
  Object.assign(hero, {
    title: n % 2 ? "Sir" : undefined,
    held: n % 3 ? { kind: "sword", damage: n, gems: [] } : null,
  });
  Object.assign(hero.quest, { goal: n % 3 ? pet : undefined });
  Object.assign(museum, { hand: gear, spare: n % 2 ? new Tile(n) : null, either: [true, n, "x"][n % 3] });
  Object.assign(museum, {
    json: [{ a: [n, null, { $entity: "x" }] }, [], {}, NaN][n % 4],
    byNumber: { [n / 2]: "half" },
  });
  Object.assign(museum, { loose: [{ a: n }, { a: n, b: 1 }, ["x"], [n]][n % 4], heights: Int16Array.of(-n) });
  museum.weights = Float32Array.of(n / 3, Infinity);
  museum.pairs.push([n, n % 2 ? 0.5 : undefined, -5n, Uint8Array.of(n)]);
  museum.path.push(Object.assign(new Vector(), { x: n }));
  museum.turns.push(Object.assign(new Quaternion(), { x: 0.6, w: 0.8 }));
  museum.skill.next.push({ name: `s${n}`, next: [] });
  museum.tags.add(`t${n}`);
  museum.rack.push(gear);
  museum.shelves.set("top", [{ kind: "potion", heal: n }]);
  if (n === 5) server.entities(Pet)[0]!.destroy();
}

const GAMES = [
  ["fields of every type", compatibility, [Specimen, Unit, Depot], Driver, changeSpecimens],
  ["plain data", plain, [Hero, Museum], Pilot, changePlainData],
] as const;

test.each(GAMES.flatMap((game) => [false, true].map((owns) => [game[0], owns, game] as const)))(
  "conversion changes nothing in %s (owned: %s)",
  (_, owns, [, code, classes, Controller, change]) => {
    const game = createTestGame(code.protocol as Protocol, { tickRate: 20 });
    const { server } = game;
    const [pawn] = classes.map((type) => server.spawn(type as new () => Entity));
    const { player } = game.connect();
    if (owns) server.spawnController(Controller as never, player, pawn as never);
    const pieces: Uint8Array[] = [];
    const recording = record(server, { write: (bytes) => pieces.push(bytes) }, { player });
    for (const n of range(1, STATES)) {
      change(server, n);
      game.step();
    }
    recording.stop();

    function statesOf(file: Uint8Array, options?: PlayOptions) {
      let nowMs = 0;
      const client: Client = code.createClient({ clock: { now: () => nowMs } });
      const calls: unknown[] = [];
      if (code === compatibility) client.onRpc(Specimen, "announce", (...args) => calls.push(copyOf(args)));
      const { dropped } = play(client, file, options);
      const states = range(1, STATES).map(() => {
        const state = code.protocol.entities.flatMap((type) =>
          client
            .entities(type.class as typeof Entity)
            .map((entity) =>
              [...type.fields, ...type.syncables].flatMap(({ name, holder }) =>
                holder < 0 ? [[name, copyOf(Reflect.get(entity, name))]] : [],
              ),
            ),
        );
        nowMs += 50;
        client.update();
        return state;
      });
      return { states, calls, dropped, status: client.status };
    }

    const file = Buffer.concat(pieces);
    const expected = statesOf(file);
    expect(expected.states.at(-1)).not.toEqual(expected.states.at(-2));
    const other = withHeader(file, () => ({ schemaHash: "other" }));
    expect(statesOf(other)).toEqual(expected);
    // Each value is then fitted, as it is or from its JSON form.
    expect(statesOf(other, { migrate: () => undefined })).toEqual(expected);
    // An owner's exact values do not go with a value that migrate has replaced.
    if (!owns) expect(statesOf(other, { migrate: (value) => structuredClone(value) })).toEqual(expected);
  },
);
