/** Works out what has become of a client's map or set since the last report, looking only at touched entries. */
import { isObject } from "../../wire/values/fit.js";
import type { Entry, EntryTable, Pair } from "./entry-table.js";
import type { Held, HeldCodec } from "./held.js";
import type { Notice, Store } from "./store.js";

/** Pairs up the entries that are shown now with the pairs that listeners know, by the values of their keys. */
function matchByKey<K, V>(
  shown: readonly Entry<K, V>[],
  unmatched: Set<Pair<K, V>>,
  keys: HeldCodec<K>,
): Map<Entry<K, V>, Pair<K, V>> {
  const matches = new Map<Entry<K, V>, Pair<K, V>>();
  const match = (entry: Entry<K, V>, told: Pair<K, V> | undefined): void => {
    if (told && unmatched.delete(told)) matches.set(entry, told);
  };
  // Structs in a set may be equal by value, so an entry that still has its key gets the first pick.
  for (const entry of shown) {
    const { told, pair } = entry;
    if (told && isObject(pair.key.value) && (told.key.value === pair.key.value || keys.same(told.key, pair.key)))
      match(entry, told);
  }
  if (unmatched.size === 0) return matches;

  const nameOf = (key: Held<K>): unknown => (isObject(key.value) ? keys.print(key) : key.value);
  const byName = new Map<unknown, Pair<K, V>[]>();
  for (const told of unmatched) {
    const name = nameOf(told.key);
    if (!byName.get(name)?.push(told)) byName.set(name, [told]);
  }
  for (const entry of shown) {
    if (matches.has(entry)) continue;
    const told = byName.get(nameOf(entry.pair.key))?.shift();
    if (told && keys.same(told.key, entry.pair.key)) match(entry, told);
  }
  return matches;
}

/** Whether an entry is out of the order that its neighbours and it had at the last report. */
function hasMoved<K, V>(table: EntryTable<K, V>, entry: Entry<K, V>, matches: Map<Entry<K, V>, Pair<K, V>>): boolean {
  const serialBeside = (side: "previous" | "next"): number => {
    let other = entry[side];
    while (other !== table.head && !other.told) other = other[side];
    return (matches.get(other) ?? other.told)?.serial ?? NaN;
  };
  const { serial } = matches.get(entry)!;
  return serialBeside("previous") > serial || serialBeside("next") < serial;
}

/** Gives notices for removals, then for changes and additions in order. `keys` is `items` for a set. */
export function settleEntries<K, V>(
  store: Store<V, K>,
  table: EntryTable<K, V>,
  keys: HeldCodec<K>,
  items: HeldCodec<V>,
  notices: Notice[] | undefined,
): boolean {
  const touched = [...table.touched!];
  const shown = touched.filter((entry) => table.isShown(entry)).sort((a, b) => a.pair.serial - b.pair.serial);
  const gone = new Set(touched.flatMap((entry) => entry.told ?? []));
  const matches = matchByKey(shown, gone, keys);
  const isSet = (keys as unknown) === items;
  const updates: Notice[] = [];
  let changed = false;
  for (const entry of shown) {
    const { pair, told } = entry;
    const match = matches.get(entry);
    const keep = (value: V): void => {
      const item = { ...pair.item, value };
      table.replace(entry, { ...pair, item, key: isSet ? (item as Held<never>) : pair.key });
    };
    const same = match && (notices ? items.passes(match.item, pair.item, keep) : items.same(match.item, pair.item));
    // Listeners go on hearing of the objects that they were given, whichever equal ones are held now.
    entry.told =
      match && notices
        ? { ...pair, key: isSet && !same ? pair.key : match.key, item: same ? match.item : pair.item }
        : pair;
    changed ||= !same;
    if (same || !notices) continue;
    // The member of a set is its own key, so an edited one is known only by its entry.
    const old = match ?? (isSet && told && gone.delete(told) ? told : undefined);
    const item = pair.item.value;
    const key = entry.told.key.value;
    updates.push(old ? [store.changed, item, key, items.before(old.item, pair.item)] : [store.added, item, key]);
  }
  table.touched!.clear();
  for (const entry of touched) if (!table.isShown(entry)) entry.told = undefined;
  if (notices) {
    for (const { item, key } of gone) notices.push([store.removed, item.value, key.value]);
    for (const update of updates) notices.push(update);
  }
  return changed || gone.size > 0 || shown.some((entry) => hasMoved(table, entry, matches));
}
