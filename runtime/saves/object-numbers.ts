/**
 * Numbers the game's objects, so that a save can tell which it has met. Filling such a table costs more than the rest
 * of a save, so a world uses one for many saves. It is no `WeakMap`, which slows to a crawl above two million keys.
 */
export class ObjectNumbers {
  private readonly numbers: Map<object, number> = new Map();

  get count(): number {
    return this.numbers.size;
  }

  of(object: object): number {
    const { numbers } = this;
    return numbers.get(object) ?? numbers.set(object, numbers.size).size - 1;
  }

  /** After a save that has met `used` objects. It lets go of all once a third of them have left the game. */
  prune(used: number): void {
    if (this.numbers.size > 1.5 * used) this.numbers.clear();
  }
}
