import { SyncList, SyncMap, SyncSet } from "netgen";
import { expect, test } from "vitest";
import { rememberReferences } from "../../runtime/saves/characters/references.js";
import { createServer } from "../fixtures/bank-1/generated/index.js";
import { Hero } from "../fixtures/bank-1/schema/index.js";

const idsIn = (containers: unknown) =>
  JSON.stringify(containers, (_key, value) =>
    value instanceof Hero ? value.id : value instanceof Object && Symbol.iterator in value ? [...value] : value,
  );

/** What a member holds once it has been read as `loaded`, and repaired. */
function repair(before: (other: Hero) => unknown, loaded: unknown) {
  const server = createServer();
  const [hero, other] = [server.spawn(Hero), server.spawn(Hero)];
  const restore = rememberReferences(Object.assign(hero, { trades: before(other) }), ["trades"], () => true);
  Object.assign(hero, { trades: loaded });
  restore();
  return { repaired: idsIn(hero.trades), original: idsIn(before(other)) };
}

test("the references of a character that is back return to every kind of container", () => {
  class Quest {
    constructor(readonly giver: Hero | null) {}
  }
  const containersOf = (hero: Hero | null) => [
    new Quest(hero),
    { deep: [hero], ...(hero && { optional: hero }) },
    new SyncList([hero, new Quest(hero)]),
    ...[Map, SyncMap].map(
      (Type) => new Type<unknown, unknown>([["best", hero], ...(hero ? [[hero, 3] as const] : [])]),
    ),
    ...[Set, SyncSet].map((Type) => new Type(hero ? [hero] : [])),
  ];
  const { repaired, original } = repair(containersOf, containersOf(null));
  expect(repaired).toBe(original);
});

test("what the other world has taken out of a list or a map stays out", () => {
  const before = (other: Hero) => [[other], new SyncList([other]), new Map([["best", other]])];
  expect(repair(before, [[], new SyncList(), new Map()]).repaired).toBe("[[],[],[]]");
});
