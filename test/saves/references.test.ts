import { SyncList, SyncMap, SyncSet } from "netgen";
import { expect, test } from "vitest";
import { replaceReferences, restoreReferences } from "../../runtime/saves/characters/references.js";
import type { ServerReplica } from "../../runtime/server/entities/server-replica.js";
import { replicaOf } from "../../runtime/world/replica.js";
import { createServer } from "../fixtures/bank-1/generated/index.js";
import { Hero, Treasury } from "../fixtures/bank-1/schema/index.js";

function start() {
  const server = createServer();
  const [former, successor, other] = [server.spawn(Hero), server.spawn(Hero), server.spawn(Hero)];
  former.destroy();
  return { former, successor, other, treasury: server.spawn(Treasury) };
}

const idsIn = (containers: unknown) =>
  JSON.stringify(containers, (_key, value) =>
    value instanceof Hero ? value.id : value instanceof Object && Symbol.iterator in value ? [...value] : value,
  );

test("references to a character that is back are renewed in every kind of container", () => {
  const { former, successor, other, treasury } = start();
  const containersOf = (hero: Hero) => [
    [other, hero],
    { deep: { hero } },
    new Map([[hero, [hero]]]),
    new Set([other, hero]),
    new SyncList([hero, other]),
    new SyncMap([["best", hero]]),
    new SyncSet([hero]),
  ];
  Object.assign(treasury, { trades: containersOf(former) });
  replaceReferences([replicaOf(treasury) as ServerReplica], new Map([[former, successor]]));
  expect(idsIn(treasury.trades)).toBe(idsIn(containersOf(successor)));
});

test("a character that is back refers again to the entities that still live", () => {
  const { former, successor, other } = start();
  Object.assign(former, { friend: other, ghost: former, trades: [{ with: other }] });
  const back = Object.assign(successor, { friend: null, ghost: null, trades: [{ with: null }] as unknown[] });
  restoreReferences(former, back);
  expect([back.friend === other, back.ghost]).toEqual([true, null]);
  expect((back.trades as unknown as { with: Hero }[])[0]!.with).toBe(other);
});

test("its references come back in every kind of container", () => {
  const { former, successor, other } = start();
  class Quest {
    constructor(readonly giver: Hero | null) {}
  }
  const containersOf = (hero: Hero | null) => [
    new Quest(hero),
    new SyncList([hero, new Quest(hero)]),
    ...[Map, SyncMap].map(
      (Type) => new Type<unknown, unknown>([["best", hero], ...(hero ? [[hero, 3] as const] : [])]),
    ),
    ...[Set, SyncSet].map((Type) => new Type(hero ? [hero] : [])),
  ];
  Object.assign(former, { trades: containersOf(other) });
  Object.assign(successor, { trades: containersOf(null) });
  restoreReferences(former, successor);
  expect(idsIn(successor.trades)).toBe(idsIn(containersOf(other)));
});

test("a list that has come back shorter gets no holes", () => {
  const { former, successor, other } = start();
  Object.assign(former, { struck: [former, other] });
  const back = Object.assign(successor, { struck: [] });
  restoreReferences(former, back);
  expect(back.struck.length).toBe(0);
});
