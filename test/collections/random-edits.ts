/** Random calls that a collection and its native twin both take. */
import fc from "fast-check";
import type { SyncList, SyncMap, SyncSet } from "netgen";

export type Edit = readonly [method: string, ...args: unknown[]];

const item = fc.integer({ min: 0, max: 7 });
const items = fc.array(item, { maxLength: 4 });
const index = fc.oneof(
  { weight: 6, arbitrary: fc.integer({ min: -9, max: 9 }) },
  fc.constantFrom(NaN, Infinity, -Infinity, 1.5, -1.5, -0.5, undefined),
);

const call = (method: string, ...args: fc.Arbitrary<unknown>[]) => fc.tuple(fc.constant(method), ...args);
const withItems = (head: fc.Arbitrary<Edit>) => fc.tuple(head, items).map(([edit, rest]): Edit => [...edit, ...rest]);
const often = (arbitrary: fc.Arbitrary<Edit>, weight = 6) => ({ weight, arbitrary });

export const listEdit: fc.Arbitrary<Edit> = fc.oneof(
  often(withItems(call("push"))),
  often(withItems(call("splice", index, index)), 3),
  often(call("set", fc.nat(20), item), 4),
  withItems(call("unshift")),
  call("splice"),
  call("splice", index),
  call("pop"),
  call("shift"),
  call("reverse"),
  call("sort"),
  call("fill", item, index, index),
  call("copyWithin", index, index, index),
);

export const mapEdit: fc.Arbitrary<Edit> = fc.oneof(
  often(call("set", item, item), 12),
  often(call("delete", item)),
  call("clear"),
);
export const setEdit: fc.Arbitrary<Edit> = fc.oneof(
  often(call("add", item), 12),
  often(call("delete", item)),
  call("clear"),
);

export type Editable =
  number[] | Map<number, number> | Set<number> | SyncList<number> | SyncMap<number, number> | SyncSet<number>;

/** Returns what the call does, with "this" for the target itself. */
export function applyEdit(target: Editable, [method, ...args]: Edit): unknown {
  if (method === "set" && "length" in target) {
    const at = (args[0] as number) % (target.length + 1);
    if (Array.isArray(target)) target[at] = args[1] as number;
    else target.set(at, args[1] as number);
    return "this";
  }
  const result: unknown = Reflect.apply(Reflect.get(target, method), target, args);
  return result === target ? "this" : result;
}
