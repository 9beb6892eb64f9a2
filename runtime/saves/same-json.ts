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
      const keys = Object.keys(a);
      if (keys.join() !== Object.keys(b).join() || Array.isArray(a) !== Array.isArray(b)) return false;
      for (const key of keys) if (key !== "$names") pairs.push([Reflect.get(a, key), Reflect.get(b, key)]);
    }
    return true;
  }
}
