/** Compares the values of two saves before they are finished, when they may have cycles. */
export class JsonComparison {
  private readonly twins: Map<object, object> = new Map();

  /** Objects that an earlier call has met count as equal, if they are still each other's counterparts. */
  isSame(first: unknown, second: unknown): boolean {
    if (first === second) return true;
    const pairs = [[first, second]];
    for (const [a, b] of pairs) {
      if (a === b) continue;
      if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
      if (this.twins.has(a)) {
        if (this.twins.get(a) !== b) return false;
        continue;
      }
      this.twins.set(a, b);
      const [keys, others] = [Object.keys(a), Object.keys(b)];
      if (keys.length !== others.length || Array.isArray(a) !== Array.isArray(b)) return false;
      for (const [index, key] of keys.entries()) {
        if (key !== others[index]) return false;
        const pair: unknown[] = [Reflect.get(a, key), Reflect.get(b, key)];
        if (pair[0] !== pair[1] && key !== "$names") pairs.push(pair);
      }
    }
    return true;
  }
}
