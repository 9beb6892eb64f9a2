/**
 * The game behind the golden recordings. It notes what the server's objects hold, and never asks a client. Each number
 * is one that its field keeps, and what the recorded player cannot see is written out here.
 */
import { Entity, type Protocol, Quaternion, SyncList } from "netgen";
import { record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import {
  Blade,
  Depot,
  Driver,
  Flag,
  Mount,
  Rapier,
  Robot,
  Shield,
  Side,
} from "../../fixtures/golden-1/schema/index.js";
import { Specimen, Stance, Unit, Vector } from "../../fixtures/golden-1/schema/index.js";
import { type Expected, spell, spellEntity } from "./spell.js";

const TICKS = 30;
const STANCES = [Stance.Prone, Stance.Standing, Stance.Crouching];

/** What only later formats have. It gets a unit that stays in view, and returns what to do at each step. */
export type Extras = (
  spawn: <E extends Entity>(type: new () => E) => E,
  unit: Unit,
  call: (entity: Entity, name: string, ...args: unknown[]) => void,
) => (n: number) => void;

export const rotationOf = (n: number) =>
  Object.assign(new Quaternion(), n % 2 ? { x: 0.6, w: 0.8 } : { x: 0.1, y: -0.3, z: 0.3, w: 0.9 });

function mountOf(n: number) {
  const mount = Object.assign(new Mount(), { turn: rotationOf(n), slots: n });
  mount.offset.x = -n / 4;
  return n % 3 ? mount : Object.assign(mount, { label: `m${n}`, note: `note ${n}`, mass: n / 7, serial: BigInt(-n) });
}

function changeSpecimen(specimen: Specimen, n: number, blade: Blade, target: Unit) {
  const third = Math.floor(n / 3);
  Object.assign(specimen.place, { x: n * 2.5, y: (-n * n) / 8 });
  Object.assign(specimen, { short: n * 100, drift: n / 7, heading: n * 9 * ((2 * Math.PI) / 4096), target });
  if (n > 4) specimen.lateNumber = n;
  Object.assign(specimen, { lateText: `late ${third}`, lateStance: STANCES[third % 3], lateFlag: n > 9 });
  // Steady movement alone makes the short kinds of block.
  if (n >= 20 && n <= 26) return;
  Object.assign(specimen, {
    flag: third % 2 === 0,
    byte: 255 - n,
    word: 2 ** 32 - n,
    signedByte: -128 + n,
    signedShort: (n - 15) * 2000,
    signedWord: n % 4 ? -(2 ** 31) + n : 2 ** 31 - 1,
    level: 3 + (n % 7),
    single: Math.fround(n / 3),
    trim: (n % 3) / 32,
    double: [n / 7, -0, NaN, 1e300, n][n % 5],
    limit: n % 4 ? -Infinity : Infinity,
    ratio: 1 + 1 / n,
    long: BigInt(-n) ** 11n,
    offGrid: [-0.12, 0, 0.3, 0.97][third % 4],
    rotation: rotationOf(third),
    name: third % 2 ? "Zoë" : `🙂${n}`,
    text: n === 8 ? "é".repeat(2048) : n === 12 ? "" : `text ${third}`,
    key: Uint8Array.of(n, 0, 255),
    data: Uint8Array.from({ length: n === 8 ? 300 : third }, (_, i) => i),
    stance: STANCES[n % 3],
    side: third % 2 ? Side.Blue : Side.Red,
    mood: ["calm", 'say "hi"', 0, false][third % 4],
    fuse: n % 3 ? n / 4 : null,
    title: third % 2 ? null : `Dame ${n}`,
    spare: third % 2 ? mountOf(n) : null,
    goal: n % 3 ? Object.assign(new Vector(), { x: n / 3, y: -n }) : null,
    mount: mountOf(n + 1),
    blade,
    pair: [-n, n % 4 === 0],
    target: [target, null, specimen][n % 3],
    ammo: n,
    disguise: n,
    plan: n / 2,
    ping: n,
  });
  Object.assign(specimen.shield, { charge: 100 - n / 2, glow: n });
  if (n % 5 === 0) specimen.shield.dents.push(n);
  if (n % 4 === 0) specimen.gear.push(n);
  specimen.shield.hits.add(n);
}

function changeDepot(
  { mounts, words, rack, stock, posts, codes, restock }: Depot,
  n: number,
  blade: Blade,
  unit: Unit,
) {
  if (n % 6 === 1) mounts.push(mountOf(n + 2));
  if (n === 14) mounts.shift();
  if (n % 9 === 0) rack.push(blade);
  const listEdits = [
    () => words.push(`a${n}`, `b${n}`, `c${n}`),
    () => words.set(1, `set${n}`),
    () => words.unshift(`first${n}`),
    () => words.splice(1, 2, `in${n}`),
    () => words.reverse(),
    () => words.pop(),
    () => words.sort(),
  ];
  listEdits[(n - 1) % 7]!();
  if (n === 21) words.clear();
  stock.set(`item${n % 4}`, n * 1000);
  if (n % 5 === 0) stock.delete(`item${(n + 1) % 4}`);
  if (n === 17) stock.clear();
  posts.set(STANCES[n % 3]!, n % 2 ? unit : null);
  codes.add(-n);
  codes.delete(-(n - 3));
  if (n === 3) restock.start(0.9);
  if (n === 9) restock.pause();
  if (n === 13) restock.resume();
  if (n === 29) restock.stop();
}

export function recordGoldenGame(protocol: Protocol, format: number, extras?: Extras) {
  const game = createTestGame(protocol, { tickRate: 20, sendEvery: 2, seed: 5, groups: { radar: true, gear: false } });
  const { server } = game;
  const [depot, guard, scout] = [server.spawn(Depot), server.spawn(Unit), server.spawn(Unit)];
  const [mine, theirs] = [server.spawn(Specimen), server.spawn(Specimen)];
  const { client, player } = game.connect();
  server.spawnController(Driver, player, mine);
  const robot = server.spawn(Robot);
  const expected: Expected = { states: [], calls: [] };
  const call = (entity: Entity, name: string, ...args: unknown[]) => {
    expected.calls.push(`${name}${spell([entity, ...args])}`);
    Reflect.apply(Reflect.get(entity, name), entity, args);
  };
  const changeExtras = extras?.((type) => server.spawn(type), guard, call);
  game.settle();
  game.step(2 - (server.tick % 2));

  const pieces: Uint8Array[] = [];
  const recording = record(server, { write: (bytes) => pieces.push(bytes) }, { player, keyframeSeconds: 0.5 });
  let before = new Map<string, string>();
  let flag: Flag | undefined;
  for (let n = 1; n <= TICKS; n++) {
    // Format 1 sends a struct as the class that its field names.
    const blade = Object.assign(format > 1 && n % 3 === 0 ? Object.assign(new Rapier(), { reach: n }) : new Blade(), {
      edge: n,
    });
    for (const specimen of [mine, theirs]) changeSpecimen(specimen, n, blade, scout);
    changeDepot(depot, n, blade, scout);
    changeExtras?.(n);
    Object.assign(guard, { x: n / 4, y: n > 15 ? 900 : 1 });
    scout.x = 1000 - n;
    if (n === 16) guard.teleport();
    if (n === 5) flag = server.spawn(Flag);
    if (n === 7) flag!.parent = guard;
    if (n === 11) flag!.parent = mine;
    if (n === 19) flag!.destroy();
    if (n === 6) void client.entities(Depot)[0]!.greet("Ann", []);
    const [hasRadar, hasGear, seesScout] = [n < 7 || n > 14, n > 10 && n < 25, n < 9 || n > 16];
    server.setSyncGroup(player, theirs, "radar", hasRadar);
    server.setSyncGroup(player, theirs, "gear", hasGear);
    server.setVisible(player, scout, seesScout);
    if (n % 5 === 1)
      call(theirs, "announce", n % 2 ? mine : null, mountOf(n), [[n, -5n]], n / 9, n % 2 ? "hi" : undefined);
    if (n % 5 === 2) call(mine, "fire", Math.PI / 2, n / 100, 0.25, STANCES[n % 3], n > 9, guard, n % 2 ? n : null);
    if (n % 9 === 0) call(theirs, "tell", "long ".repeat(n), Uint8Array.of(n), [n, 65535], [blade, new Blade()]);
    if (n % 7 === 0) call(mine, "whisper", n);
    game.step();
    if (n % 2) continue;

    // The first two formats hold a default for a field that was never set.
    const unset = format < 3 && n <= 4 && { lateNumber: 0 };
    const unseen = new Map<Entity, object>([
      [mine, { ...unset, disguise: 0 }],
      [
        theirs,
        {
          ...{ ...unset, ammo: 30, plan: 0, drift: Math.round(theirs.drift * 2) / 2 },
          ...(!hasRadar && { ping: 0, shield: Object.assign(new Shield(), theirs.shield, { glow: 0 }) }),
          ...(!hasGear && { gear: new SyncList() }),
        },
      ],
    ]);
    const isAbsent = (entity: Entity) => entity === robot || (entity === scout && !seesScout);
    const present = server.entities(Entity).filter((entity) => !isAbsent(entity));
    const now = new Map(present.flatMap((entity) => spellEntity(entity, unseen.get(entity), isAbsent)));
    const paths = [...new Set([...before.keys(), ...now.keys()])].filter((path) => now.get(path) !== before.get(path));
    expected.states.push([server.tick, Object.fromEntries(paths.map((path) => [path, now.get(path) ?? null]))]);
    before = now;
  }
  recording.stop();
  return { file: Buffer.concat(pieces), expected };
}
