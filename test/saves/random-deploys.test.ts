/**
 * Plays a game through deploys and rollbacks. The oracle is a ledger that is never saved: it holds one hero in the
 * terms of the second release, and says for itself what the first release can see of that.
 */
import fc from "fast-check";
import type { Server } from "netgen";
import { expect, test } from "vitest";
import type { Dragon, Hero, Item } from "../fixtures/deploy-2/schema/index.js";
import { type Release, deploy, travel, v1, v2 } from "./deploys.js";

type Thing = { serial: number; kind: string; count: number; rune: string };
type Beast = { name: string; hoard: Thing[] | null };

class Ledger {
  gold = 0;
  rareCoins = 0;
  mood = "calm";
  debt: number | null = 0;
  height = 0;
  bag: Thing[] = [];
  shelf: Thing[] = [];
  inHand: Thing | null = null;
  stock: Record<string, number> = { Arrow: 0, Potion: 0, Sword: 0 };
  spells: string[] = [];
  herd: Beast[] = [];
  pet: Beast | null = null;
}

/** What each step is given. Under the first release, `hero` lacks what only the second has. */
interface Turn {
  readonly ledger: Ledger;
  readonly hero: Hero;
  readonly release: Release;
  readonly isNew: boolean;
  readonly n: number;
  readonly serial: number;
}

const kindsOf = (release: Release) => release.Kind as unknown as Record<string, never>;
const pick = <T>(items: readonly T[], n: number) => items[n % items.length];
const isOld = ({ kind }: Thing) => kind !== "Arrow";

function makeItem({ release, isNew, n, serial }: Turn): [Thing, Item] {
  const kind = pick(isNew ? ["Arrow", "Potion", "Sword"] : ["Potion", "Sword"], n)!;
  const item = { serial, kind: kindsOf(release)[kind], count: 1, madeBy: null, ...(isNew && { rune: `r${serial}` }) };
  return [{ serial, kind, count: 1, rune: item.rune ?? "" }, item as unknown as Item];
}

function fromBag({ hero, ledger, n }: Turn): [Thing, Item] | [] {
  const item = pick(hero.bag, n);
  return item ? [ledger.bag.find(({ serial }) => serial === item.serial)!, item] : [];
}

function removeFromBag(turn: Turn) {
  const [thing, item] = fromBag(turn);
  turn.ledger.bag = turn.ledger.bag.filter((each) => each !== thing);
  turn.hero.bag = turn.hero.bag.filter((each) => each !== item);
  return [thing, item] as const;
}

const MOVES: Record<string, (turn: Turn) => void> = {
  earn({ ledger, hero, isNew, n }) {
    ledger.gold += n;
    hero[isNew ? "gold" : "coins"] += n;
  },
  find(turn) {
    const [thing, item] = makeItem(turn);
    turn.ledger.bag.push(thing);
    turn.hero.bag.push(item);
  },
  sell: removeFromBag,
  shelve(turn) {
    const [thing, item] = removeFromBag(turn);
    if (!thing) return;
    turn.ledger.shelf.push(thing);
    turn.hero.shelves.set("top", [...turn.hero.shelves.get("top")!, item!]);
  },
  stack(turn) {
    for (const each of fromBag(turn)) each.count++;
  },
  copy(turn) {
    const [thing, item] = fromBag(turn);
    if (!thing) return;
    turn.ledger.bag.push({ ...thing, serial: turn.serial });
    turn.hero.bag.push({ ...item!, serial: turn.serial });
  },
  restock({ ledger, hero, release, isNew, n }) {
    const kind = pick(isNew ? ["Arrow", "Sword"] : ["Potion", "Sword"], n)!;
    ledger.stock[kind]!++;
    (hero.stock as Record<number, number>)[kindsOf(release)[kind]!]!++;
  },
  feel({ ledger, hero, isNew, n }) {
    ledger.mood = hero.mood = isNew ? pick(["calm", "proud"] as const, n)! : "angry";
  },
  borrow({ ledger, hero, isNew, n }) {
    ledger.debt = hero.debt = isNew && n % 2 === 0 ? null : n + 1;
  },
  learn({ ledger, hero, isNew, n, serial }) {
    const type = isNew && n % 2 === 0 ? "ice" : "fire";
    ledger.spells.push(`${type} ${serial}`);
    hero.spells.push({ type, power: serial });
  },
  tame({ ledger, hero, release, isNew, n, serial }) {
    const isDragon = isNew && n % 3 > 0;
    const pet = hero.world.server!.spawn(isDragon ? v2.Dragon : release.Pet);
    Object.assign(pet, { name: `pet ${serial}`, parent: hero }, isDragon && { rider: hero });
    ledger.herd.push((ledger.pet = { name: pet.name, hoard: isDragon ? [] : null }));
    hero.herd.push((hero.pet = pet));
  },
  climb({ ledger, hero, isNew, n }) {
    if (isNew) ledger.height = ledger.rareCoins = hero.coins = hero.spot[2] = n;
  },
  wield(turn) {
    const [thing = null, item = null] = fromBag(turn);
    if (turn.isNew) [turn.ledger.inHand, turn.hero.inHand] = [thing, item];
  },
  share(turn) {
    const [thing, item] = fromBag(turn);
    if (!turn.isNew || !thing || !turn.ledger.pet?.hoard) return;
    turn.ledger.pet.hoard.push(thing);
    (turn.hero.pet as Dragon).hoard.push(item!);
  },
};

/** The order of a list that the first release has edited is its own affair, so lists are sorted. */
function expected(ledger: Ledger, isNew: boolean) {
  const spell = (thing: Thing) => `${thing.serial} ${thing.kind} ${thing.count} ${isNew ? thing.rune : undefined}`;
  const list = (things: Thing[]) => (isNew ? things : things.filter(isOld)).map(spell).sort();
  const herd = ledger.herd.filter(({ hoard }) => isNew || !hoard);
  const all = [...ledger.bag, ...ledger.shelf, ledger.inHand, ...herd.flatMap(({ hoard }) => hoard ?? [])];
  return {
    money: isNew ? [ledger.gold, ledger.rareCoins] : [undefined, ledger.gold],
    mood: isNew || ledger.mood !== "proud" ? ledger.mood : "calm",
    debt: isNew ? ledger.debt : (ledger.debt ?? 0),
    height: isNew ? ledger.height : undefined,
    items: [list(ledger.bag), list(ledger.shelf), list(isNew && ledger.inHand ? [ledger.inHand] : [])],
    objects: isNew && new Set(all.filter(Boolean)).size,
    stock: Object.entries(ledger.stock).filter(([kind]) => isNew || kind !== "Arrow"),
    spells: ledger.spells.filter((each) => isNew || each.startsWith("fire")).sort(),
    herd: herd.map(({ name, hoard }) => [name, hoard && list(hoard)]).sort(),
    children: herd.length,
    pet: herd.includes(ledger.pet!) ? ledger.pet!.name : undefined,
  };
}

function actual(hero: Hero, release: Release) {
  const spell = (item: Item) => `${item.serial} ${kindsOf(release)[item.kind]} ${item.count} ${item.rune}`;
  const list = (items: Item[]) => items.map(spell).sort();
  const hoardOf = (pet: unknown) => (pet instanceof v2.Dragon && pet.rider === hero ? pet.hoard : null);
  const shelf = hero.shelves.get("top")!;
  const all = [...hero.bag, ...shelf, hero.inHand, ...hero.herd.flatMap((pet) => hoardOf(pet) ?? [])];
  return {
    money: [hero.gold, hero.coins],
    mood: hero.mood,
    debt: hero.debt,
    height: hero.spot[2],
    items: [list(hero.bag), list(shelf), list(hero.inHand ? [hero.inHand] : [])],
    objects: release === v2 && new Set(all.filter(Boolean)).size,
    stock: Object.entries(hero.stock).map(([kind, count]) => [kindsOf(release)[kind], count]),
    spells: [...hero.spells].map((each) => `${each.type} ${Reflect.get(each, "power")}`).sort(),
    herd: hero.herd.map((pet) => [pet.name, hoardOf(pet) && list(hoardOf(pet)!)]).sort(),
    children: hero.children.length,
    pet: hero.pet?.name,
  };
}

const moves = fc.array(fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.nat(99)), { maxLength: 25, size: "max" });
const stay = fc.record({ moves, restarts: fc.boolean(), travelsAlone: fc.boolean() });

test("from the first release to the second, back and on again, nothing is lost or doubled at any step", () => {
  const property = fc.property(fc.array(stay, { minLength: 4, maxLength: 6 }), (stays) => {
    const ledger = new Ledger();
    let server = v1.start().server as unknown as Server;
    let hero = server.spawn(v1.Hero, ({ shelves }) => shelves.set("top", [])) as unknown as Hero;
    let serial = 0;
    for (const [index, { moves, restarts, travelsAlone }] of stays.entries()) {
      const [release, next] = index % 2 === 0 ? [v1, v2] : [v2, v1];
      for (const [move, n] of moves)
        MOVES[move]!({ ledger, hero, release, isNew: release === v2, n, serial: ++serial });
      for (const each of restarts ? [release, next] : [next]) {
        ({ server } = travelsAlone ? travel(each, hero) : deploy(each, { server }));
        hero = server.entities(each.Hero as typeof Hero)[0]!;
        expect(actual(hero, each)).toEqual(expected(ledger, each === v2));
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.DEPLOY_RUNS ?? 60) });
});
