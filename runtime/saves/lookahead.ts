/** How many levels of a value decide between the variants of a union that no tag tells apart. */
export const LOOKAHEAD = 16;

/** Remembers how badly objects fit types. Each variant asks for the same inner objects, which may also form cycles. */
export class Lookahead {
  private readonly known: WeakMap<object, Map<object, { levels: number; cost: number }>> = new WeakMap();

  /** `measure` gets the number of levels that are left below this one. */
  cost(type: object, value: object, levels: number, measure: (levels: number) => number): number {
    if (levels === 0) return 0;
    const byType = this.known.get(value) ?? this.known.set(value, new Map()).get(value)!;
    const known = byType.get(type);
    if (known && known.levels >= levels) return known.cost;
    const cost = measure(levels - 1);
    byType.set(type, { levels, cost });
    return cost;
  }
}

export function sum<T>(items: Iterable<T>, costOf: (item: T, index: number) => number): number {
  let [total, index] = [0, 0];
  for (const item of items) total += costOf(item, index++);
  return total;
}
