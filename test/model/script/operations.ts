/** What a random game does on the server. To add a feature, add a row: a weight, and what it does. */
import { Entity, type Player } from "netgen";
import {
  ChosenRover,
  Driver,
  Gunner,
  Item,
  type Loot,
  Rover,
  SharedRover,
  Shot,
  Thing,
} from "../../fixtures/games/schema/index.js";
import { GROUPS, RPC_NAMES } from "../rules/schema.js";
import type { Director } from "./director.js";
import type { Random } from "./random.js";

/** The randomly chosen subjects of one operation. */
export interface Scene {
  readonly director: Director;
  readonly random: Random;
  readonly thing: Thing;
  readonly other: Thing;
  readonly player: Player;
}

export const WORLD_SIZE = 60;
const MAX_ITEMS = 4;
const LARGE = 130;

export const OPERATIONS = {
  "write fields": [12, writeFields],
  "write silently": [4, writeSilently],
  "write in a rewind": [2, ({ director, player, thing }) => director.writeInRewind(player, thing)],
  move: [10, move],
  teleport: [3, teleport],
  "edit a list": [6, editList],
  "edit a map": [4, editMap],
  "write plain data": [8, writePlainData],
  "edit references": [6, editReferences],
  "edit a custom syncable": [4, editJournal],
  "call an RPC": [10, (scene) => call(scene, null)],
  sendTo: [2, sendTo],
  setOwner: [4, setOwner],
  "set a parent": [4, setParent],
  possess: [1, possess],
  "set a team": [2, ({ director, random, player }) => director.setTeam(player, random.pick(TEAMS))],
  setTeam: [2, setEntityTeam],
  setSight: [1, setSight],
  viewAs: [2, viewAs],
  setVisible: [6, setVisible],
  setSyncGroup: [6, setSyncGroup],
  setAudiences: [3, setAudiences],
  setInterest: [1, setInterest],
  "move an interest point": [2, movePoint],
  setBudget: [1, setBudget],
  "sleep or wake": [2, ({ director, random, thing }) => director.setAsleep(thing, random.chance(0.5))],
  destroy: [2, destroy],
} as const satisfies Record<string, readonly [number, (scene: Scene) => void]>;

export const AUDIENCES = [[], ["guild"], ["admins"], ["guild", "admins"]];
export const TEAMS = ["red", "red", 0, null];

export function stampFields(director: Director, thing: Thing, isChosen: () => boolean): void {
  for (const name of ["open", "forOwner", "forTeam", "forOthers", "detail"] as const) {
    if (isChosen()) thing[name] = director.stamp();
  }
  if (isChosen()) thing.secret = String(director.stamp());
  if (isChosen()) thing.held.stamp = director.stamp();
  if (isChosen()) thing.journal.title = director.stamp();
}

export function newItem(director: Director, about: Thing | null): Item {
  const item = Object.assign(new Item(), { stamp: director.stamp(), about: about && director.shuffle(about) });
  if (item.stamp % 3 > 0) return item;
  // A masked list takes a large item for the one that it replaces if they are alike, and these are not.
  item.cells = new Uint8Array(LARGE).fill(item.stamp % 251);
  item.guests = Array.from({ length: item.stamp % 2 === 0 ? LARGE : 3 }, (_, n) => (n === 1 ? item.about : null));
  return item;
}

function editItem(director: Director, item: Item, other: Thing): void {
  const stamp = (item.stamp = director.stamp());
  if (item.cells.length === 0) return;
  item.cells[stamp % LARGE]!++;
  item.guests[stamp % item.guests.length] = stamp % 3 > 0 ? director.shuffle(other) : null;
}

function writeFields({ director, random, thing }: Scene): void {
  director.write(thing, () => stampFields(director, thing, () => random.chance(0.4)));
}

function writeSilently({ director, random, thing, other }: Scene): void {
  director.writeSilently(random.pick([thing, ...director.sleepingThings]));
  if (director.sleepingThings.length < 2) director.setAsleep(other, true);
}

function nudge(point: { x: number; y: number }, random: Random): void {
  point.x = Math.min(Math.max(point.x + random.between(-9, 9), 0), WORLD_SIZE);
  point.y = Math.min(Math.max(point.y + random.between(-9, 9), 0), WORLD_SIZE);
}

function move({ director, random, thing }: Scene): void {
  director.write(thing, () => {
    nudge(thing, random);
    if (thing instanceof SharedRover) thing.heat = 30;
  });
}

function teleport({ director, random, thing }: Scene): void {
  director.write(thing, () => {
    Object.assign(thing, { x: random.below(WORLD_SIZE), y: random.below(WORLD_SIZE), lane: director.stamp() });
    thing.teleport();
  });
}

function editList({ director, random, thing: { items }, other }: Scene): void {
  const index = random.below(items.length);
  const insert = () => items.splice(index, items.length < MAX_ITEMS ? 0 : 2, newItem(director, other));
  if (items.length === 0) return void insert();
  random.pick([
    insert,
    insert,
    () => items.set(index, newItem(director, null)),
    () => items.edit(index, (item) => editItem(director, item, other)),
    () => items.splice(index, 1),
    () => (random.chance(0.7) ? items.reverse() : items.clear()),
  ])();
}

function editMap({ director, random, thing: { stock }, other }: Scene): void {
  const key = random.below(MAX_ITEMS);
  random.pick([
    () => stock.set(key, newItem(director, other)),
    () => stock.set(key, newItem(director, null)),
    () => stock.edit(key, (item) => editItem(director, item, other)),
    () => (random.chance(0.8) ? stock.delete(key) : stock.clear()),
  ])();
}

function writePlainData({ director, random, thing, other }: Scene): void {
  const { bag, debts, notes } = thing;
  const index = random.below(bag.length);
  const item = bag[index];
  const key = random.pick(["a", "b", "c"]);
  const insert = (loot: Loot) => bag.splice(index, bag.length < MAX_ITEMS ? 0 : 2, loot);
  const write = random.pick<() => unknown>([
    () => insert({ kind: "coin", stamp: director.stamp() }),
    () => insert({ kind: "map", marks: [director.stamp()], about: other }),
    () => item?.kind === "coin" && (item.stamp = director.stamp()),
    () => item?.kind === "map" && item.marks.push(director.stamp()) > MAX_ITEMS && item.marks.shift(),
    () => (thing.bag = bag.filter((each) => each !== item).reverse()),
    () => debts.set(other, director.stamp()).size > MAX_ITEMS && debts.delete(random.pick([...debts.keys()])),
    () => (random.chance(0.7) ? (notes[key] = director.stamp()) : delete notes[key]),
  ]);
  director.write(thing, write);
}

function editReferences({ director, random, thing, other }: Scene): void {
  const { links, marks, friends } = thing;
  random.pick([
    () => director.write(thing, () => (thing.target = random.chance(0.8) ? director.shuffle(other) : null)),
    () => director.write(thing, () => (thing.held.about = other)),
    () => links.push(director.shuffle(other)) > MAX_ITEMS && links.shift(),
    () => marks.set(other, director.stamp()).size > MAX_ITEMS && marks.delete(random.pick([...marks.keys()])),
    () => friends.add(other).size > MAX_ITEMS && friends.delete(random.pick([...friends])),
  ])();
}

function editJournal({ director, random, thing: { journal } }: Scene): void {
  if (random.chance(0.6)) journal.append(director.stamp());
  else if (journal.pages.push(director.stamp()) > MAX_ITEMS) journal.pages.shift();
}

function call({ director, random, thing, other }: Scene, sentTo: Player[] | null): void {
  director.call(thing, random.pick(RPC_NAMES), random.chance(0.5) ? other : null, sentTo);
}

function sendTo(scene: Scene): void {
  call(scene, [scene.player]);
  scene.director.callAsync(scene.thing, scene.player);
}

function setVisible({ director, random, player, thing }: Scene): void {
  const shown = director.server.tick % 2 === 0 ? true : null;
  director.setVisible(player, thing, random.chance(0.55) ? shown : false);
}

function setEntityTeam({ director, random, thing }: Scene): void {
  const driver = random.chance(0.25) ? random.pick(director.server.entities(Driver)) : null;
  director.setEntityTeam(driver ?? thing, random.pick([...TEAMS, null]));
}

function setSight({ director, random }: Scene): void {
  const settings = { lingerTicks: random.pick([0, 0, 2, 7]), perTeam: random.chance(0.5), walls: random.below(19) };
  const type = random.pick<typeof Thing | typeof Shot>([Rover, Rover, Thing, Shot]);
  if (director.hasFog) director.setSight(type, random.chance(0.6) ? settings : null);
}

/** Only those without a driver watch, since the checks follow a driver for the whole game. */
function viewAs({ director, random, player }: Scene): void {
  const { server } = director;
  const drivers = server.entities(Driver);
  const spectator = random.pick(server.players.filter(({ id }) => !drivers.some(({ ownerId }) => ownerId === id)));
  const target = random.pick([player, player, random.pick(server.players), "everything", null] as const);
  if (spectator && spectator !== target) director.viewAs(spectator, target);
}

function setOwner({ director, random, thing, player }: Scene): void {
  director.givenAway.add(thing);
  director.server.setOwner(thing, random.chance(0.75) && !player.isSpectator ? player : null);
}

function setParent({ random, thing, other }: Scene): void {
  let above: Entity | null = other;
  while (above && above !== thing) above = above.parent;
  thing.parent = above || random.chance(0.4) ? null : other;
}

function possess({ director: { server }, thing, player }: Scene): void {
  const driver = server.entities(Driver).find(({ ownerId }) => ownerId === player.id);
  if (!driver) return;
  if (thing instanceof Gunner) driver.possess(thing);
  else if (driver.pawn?.ownerId !== player.id) driver.possess(driver.pawn ?? server.spawn(Gunner));
}

function setSyncGroup({ director, random, player, thing }: Scene): void {
  director.setSyncGroup(player, thing, random.pick(GROUPS), random.chance(0.5));
}

function setAudiences({ director, random, player }: Scene): void {
  const chosen = random.pick(director.server.entities(ChosenRover));
  director.setAudiences(chosen && random.chance(0.5) ? chosen : player, random.pick(AUDIENCES));
}

export function setInterest({ director, random, player, thing }: Scene): void {
  if (random.chance(0.15)) return director.setInterest(player, null);
  const point = { x: random.below(WORLD_SIZE), y: random.below(WORLD_SIZE) };
  const around = thing instanceof Gunner ? thing : point;
  director.setInterest(player, { around, radius: random.between(15, 35), margin: random.pick([0, 8, 15]) });
}

function movePoint({ director, random, player }: Scene): void {
  const around = director.viewOf(player).interest?.around;
  if (around && !(around instanceof Entity)) nudge(around, random);
}

export function setBudget({ director, random, player }: Scene): void {
  director.setBudget(player, random.pick([null, null, null, 20, 80]));
}

function destroy({ random, thing }: Scene): void {
  if (!(thing instanceof Gunner) || random.chance(0.3)) thing.destroy();
}
