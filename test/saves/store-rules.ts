import type { AtomicStore } from "netgen/saves";
import { expect } from "vitest";

export const AWKWARD_KEYS = [
  "town",
  "Town",
  "TOWN",
  "%54own",
  "con",
  "nul.x",
  "..",
  "a/../../b",
  "a:b*?",
  "é",
  "e\u0301",
  "'; DROP TABLE x; --",
  "a ",
  "x".repeat(300),
  `${"x".repeat(299)}y`,
];

/** What every store promises. Its users are `stores`, each with a connection of its own. */
export async function checkStoreRules(stores: readonly AtomicStore[]) {
  const [store] = stores;
  expect(await Promise.all(stores.map((each) => each.get("k")))).toEqual(stores.map(() => null));
  expect([await store.swap("k", "", "a"), await store.swap("k", null, ""), await store.swap("k", null, "b")]).toEqual([
    false,
    true,
    false,
  ]);
  expect([await store.swap("k", "", "Zoë 🗡"), await store.swap("k", "zoë 🗡", "c"), await store.get("k")]).toEqual([
    true,
    false,
    "Zoë 🗡",
  ]);
  await store.delete("k");
  await store.delete("k");
  expect(await store.get("k")).toBeNull();
  for (const key of AWKWARD_KEYS) await store.set(key, key);
  expect(await Promise.all(AWKWARD_KEYS.map((key) => store.get(key)))).toEqual(AWKWARD_KEYS);
  for (let round = 0, old = null; round < 10; round++, old = await store.get("k")) {
    const wins = await Promise.all(stores.map((each, index) => each.swap("k", old, `${round} ${index}`)));
    expect([wins.filter(Boolean).length, await store.get("k")]).toEqual([1, `${round} ${wins.indexOf(true)}`]);
  }
}
