import { IN_PLACE, type ListEdit, RETURNED } from "../../wire/messages/list-edit.js";
import { type Held, type HeldCodec, isOwnObject } from "./held.js";

/** Works out which of a client's objects each item in the server's edits of a list is. */
export class ListObjects<T> {
  /** What the last edit that removed anything took out. An item that it put back leaves a gap. */
  private taken: (Held<T> | undefined)[] = [];
  /** The new objects of the last edit, and their indices. */
  private arrived: [Held<T>, number][] = [];

  constructor(
    private readonly codec: HeldCodec<T>,
    private readonly keepObject: (index: number, value: T) => void,
  ) {}

  /** Gives the edit's items in the objects that stand for them. `old` is what they replace. */
  follow({ start, items, origin }: ListEdit<Held<T>>, old: readonly Held<T>[]): readonly Held<T>[] {
    const { codec, arrived } = this;
    const sources = origin === IN_PLACE ? old : origin === RETURNED ? this.taken : [];
    if (origin === RETURNED) this.taken = [];
    const leaving: (Held<T> | undefined)[] = origin === IN_PLACE ? [] : [...old];
    const takeEqual = this.takerFrom(leaving);
    this.arrived = [];
    const placed = items.map((held, i) => {
      if (sources[i]) return codec.carry(sources[i], held);
      // One item that replaces one is no move, although it may be half of a swap.
      const moved = old.length > 1 ? takeEqual(held) : undefined;
      if (!moved && isOwnObject(held)) this.arrived.push([held, start + i]);
      return moved ?? held;
    });
    // In a swap, an item gets its new place one edit before it loses the old.
    for (const [held, index] of leaving.length > 0 ? arrived : []) {
      const moved = index >= start && index < start + old.length ? undefined : takeEqual(held);
      if (moved) this.keepObject(index, moved.value);
    }
    if (leaving.length > 0) this.taken = leaving;
    return placed;
  }

  /** Once listeners have heard of the edits, what has left is gone and what has come stays. */
  forget(): void {
    this.taken = [];
    this.arrived = [];
  }

  /** Gives a function that takes out of `pool` the first item that is equal to another. */
  private takerFrom(pool: (Held<T> | undefined)[]): (fresh: Held<T>) => Held<T> | undefined {
    const { codec } = this;
    let byPrint: Map<string, number[]> | undefined;
    return (fresh) => {
      if (pool.length === 0 || !isOwnObject(fresh)) return undefined;
      if (!byPrint) {
        byPrint = new Map();
        for (let i = pool.length - 1; i >= 0; i--) {
          const print = codec.print(pool[i]!);
          if (!byPrint.get(print)?.push(i)) byPrint.set(print, [i]);
        }
      }
      const index = byPrint.get(codec.print(fresh))?.pop() ?? -1;
      const old = pool[index];
      if (!old) return undefined;
      pool[index] = undefined;
      return codec.interchangeable(old, fresh) ? old : codec.carry(old, fresh);
    };
  }
}
