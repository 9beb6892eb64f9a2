/** A level in which every kind of container is long, and random edits of each. */
import { Chunk, type Flag, type Level, type Unit } from "../fixtures/large/schema/index.js";
import type { Random } from "../model/script/random.js";

const listOf = <T>(length: number, itemAt: (n: number) => T) => Array.from({ length }, (_, n) => itemAt(n));
const unit = (n: number): Unit => ({ name: `unit${n}`, hp: n % 1000, speed: n / 4, path: [n % 256] });
export const stockOf = (size: number) => Object.fromEntries(listOf(size, (n) => [`key${n}`, n % 500]));
const bytesOf = (size: number) => Uint8Array.from(listOf(size, (n) => (n * n) % 7));
const heightsOf = (size: number) => Uint16Array.from(listOf(size, (n) => (n * n) % 1001));
export const chunkOf = (size: number) =>
  Object.assign(new Chunk(), { tiles: bytesOf(size), heights: heightsOf(size), stock: stockOf(size >> 3) });

/** Byte arrays are four times as long, since their pages are. */
export function furnish(level: Level, size: number, flags: readonly Flag[] = []) {
  level.tiles = bytesOf(4 * size);
  level.spare = bytesOf(4 * size);
  level.heights = heightsOf(size);
  level.depths = new Float32Array(size);
  level.numbers = listOf(size, (n) => n % 3);
  level.names = listOf(size, (n) => `name${n}`);
  level.units = listOf(size, unit);
  level.stock = stockOf(size);
  level.byNumber = Object.fromEntries(listOf(size, (n) => [3 * n, n % 500]));
  level.byName = new Map(listOf(size, (n) => [`key${n}`, unit(n)]));
  level.visited = new Set(listOf(size, (n) => 3 * n));
  level.layers = listOf(2, () => ({ tiles: bytesOf(4 * size), heights: heightsOf(size), flag: flags[0] ?? null }));
  level.flags = listOf(size, (n) => flags[n % 3] ?? null);
  level.claims = Object.fromEntries(listOf(size, (n) => [`key${n}`, { hp: 1, flag: flags[n % 3] ?? null }]));
  level.chunks.push(chunkOf(size), chunkOf(3));
  level.fog.set("red", bytesOf(4 * size));
  level.loose.add(chunkOf(size));
}

const FIELDS = [
  ...["tiles", "spare", "heights", "depths", "numbers", "names", "units"],
  ...["stock", "byNumber", "byName", "visited", "layers", "chunks", "fog", "loose", "flags", "claims"],
] as const;

/** A text for each field, which keeps the order of keys. */
export function spell(level: Level): Record<string, string> {
  const replacer = (_: string, value: object | null) => {
    if (typeof value !== "object" || !value || Array.isArray(value)) return value;
    if (ArrayBuffer.isView(value)) return (value as Uint8Array).join();
    if ("id" in value) return value.id;
    return Symbol.iterator in value ? [...(value as Iterable<unknown>)] : value;
  };
  return Object.fromEntries(FIELDS.map((name) => [name, JSON.stringify(level[name as keyof Level], replacer)]));
}

function editTyped<T extends Uint8Array | Uint16Array | Float32Array>(array: T, random: Random): T {
  const at = random.below(array.length);
  const kind = random.below(20);
  if (kind === 0) return array.slice(random.below(array.length >> 1)) as T;
  if (kind === 1) return new (array.constructor as new (items: number[]) => T)([...array, ...array.slice(0, 700)]);
  if (kind === 2) array.copyWithin(0, random.between(1, 5));
  else if (kind === 3) array.fill(random.below(256), at, at + random.below(1500));
  else array[at] = random.below(256);
  return array;
}

function editArray<T>(list: T[], random: Random, make: () => T) {
  const at = random.below(list.length + 1);
  const kind = random.below(24);
  if (kind === 0) list.reverse();
  else if (kind === 1) list.splice(at, random.below(300));
  else if (kind === 2) list.splice(at, 0, ...listOf(random.below(300), make));
  else if (kind < 6) list.splice(at, 0, ...list.splice(random.below(list.length), 1));
  else if (kind < 9) list.splice(at, 1);
  else if (kind < 12) list.splice(at, 0, make());
  else if (kind < 15) list.push(make());
  else if (kind < 17) list.shift();
  else list[at] = make();
}

/** Changes a key's value, adds a key, removes one, or moves one to the end. */
function editKeys<K>(keys: K[], random: Random, fresh: K, set: (key: K) => unknown, remove: (key: K) => unknown) {
  const key = keys.length > 0 ? random.pick(keys) : fresh;
  const kind = random.below(40);
  if (kind === 0) keys.slice(random.below(keys.length)).forEach((each) => remove(each));
  if (kind < 16) remove(key);
  if (kind >= 10) set(kind < 30 ? key : fresh);
}

function editRecord(record: Record<string, number>, random: Random, fresh: string) {
  const set = (key: string) => (record[key] = random.below(60_000));
  editKeys(Object.keys(record), random, fresh, set, (key) => delete record[key]);
}

function editChunk(chunk: Chunk, random: Random) {
  if (random.chance(0.2)) chunk.name = "long".repeat(random.below(4));
  if (random.chance(0.5)) chunk.tiles = editTyped(chunk.tiles, random);
  if (random.chance(0.5)) chunk.heights = editTyped(chunk.heights, random);
  if (random.chance(0.5)) editRecord(chunk.stock, random, `new${random.below(1000)}`);
}

export function editFields(level: Level, random: Random, flags: readonly Flag[]) {
  const number = () => random.below(3000);
  const { byName, visited } = level;
  const layer = random.pick(level.layers);
  const edits = [
    () => (level.tiles = editTyped(level.tiles, random)),
    () => (level.spare = random.chance(0.1) ? null : editTyped(level.spare ?? level.tiles.slice(), random)),
    () => (level.heights = editTyped(level.heights, random)),
    () => (level.depths = editTyped(level.depths, random)),
    () => editArray(level.numbers, random, () => random.below(3)),
    () => editArray(level.names, random, () => `name${number()}`),
    () => editArray(level.units, random, () => unit(random.below(2 ** 20))),
    () => random.pick(level.units)?.path.push(random.below(256)),
    () => editArray(level.flags, random, () => random.pick([null, ...flags])),
    () =>
      editKeys(
        Object.keys(level.claims),
        random,
        `new${number()}`,
        (key) => (level.claims[key] = { hp: number(), flag: random.pick([null, ...flags]) }),
        (key) => delete level.claims[key],
      ),
    () => editRecord(level.stock, random, `new${number()}`),
    () => editRecord(level.byNumber, random, String(number())),
    () =>
      editKeys(
        [...byName.keys()],
        random,
        `new${number()}`,
        (key) => byName.set(key, unit(number())),
        (key) => byName.delete(key),
      ),
    () => random.pick([...byName.values()])?.path.push(random.below(256)),
    () =>
      editKeys(
        [...visited],
        random,
        number(),
        (key) => visited.add(key),
        (key) => visited.delete(key),
      ),
    () => (layer.tiles = editTyped(layer.tiles, random)),
    () => (layer.heights = editTyped(layer.heights, random)),
    () => level.layers.reverse(),
  ];
  for (const edit of edits) for (let left = random.pick([0, 1, 1, 3]); left > 0; left--) edit();
}

export function editItems({ chunks, fog, loose }: Level, random: Random) {
  if (random.chance(0.1)) chunks.reverse();
  if (random.chance(0.05)) chunks.push(chunks.get(0)!);
  if (chunks.length > 3) chunks.shift();
  for (let left = random.below(3); left > 0; left--) {
    chunks.edit(random.below(chunks.length), (chunk) => editChunk(chunk, random));
  }
  if (random.chance(0.5)) fog.edit("red", (bytes) => editTyped(bytes, random));
  if (random.chance(0.5)) loose.edit([...loose][0]!, (chunk) => editChunk(chunk, random));
}
