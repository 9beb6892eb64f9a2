/**
 * Numbers the game's objects, so that a save can tell which it has met. Filling such a table costs more than the rest
 * of a save, so a world uses one for many saves. It is no `WeakMap`, which slows to a crawl above two million keys.
 */
export class ObjectNumbers {
  private readonly numbers: Map<object, number> = new Map();
  /** By their numbers. A save meets most objects in the order of the save before it, and then needs no look-up. */
  private readonly objects: object[] = [];
  private next: number = 0;

  get count(): number {
    return this.numbers.size;
  }

  of(object: object): number {
    const { numbers, objects } = this;
    if (this.next < objects.length && objects[this.next] === object) return this.next++;
    let number = numbers.get(object);
    if (number === undefined) numbers.set(object, (number = objects.push(object) - 1));
    this.next = number + 1;
    return number;
  }

  /** After a save that has met `used` objects. It lets go of all once a third of them have left the game. */
  prune(used: number): void {
    if (this.count <= 1.5 * used) return;
    this.numbers.clear();
    this.objects.length = 0;
  }
}

const WORLDS = new WeakMap<object, ObjectNumbers>();

/** The table for all of one server's world. */
export function numbersOf(tools: object): ObjectNumbers {
  return WORLDS.get(tools) ?? WORLDS.set(tools, new ObjectNumbers()).get(tools)!;
}
