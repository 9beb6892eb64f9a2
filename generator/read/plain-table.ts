import type { PlainDefinition, PlainPart } from "../model.js";
import { compareText } from "./problems.js";

/** The types of one field's or argument's plain data. A type gets its index before its parts are read. */
export class PlainTable {
  readonly types: PlainDefinition[] = [];
  private readonly indices: Map<string, number> = new Map();
  private readonly ids: Map<unknown, number> = new Map();

  /** `identity` is the objects that decide what `read` gives. */
  define(identity: readonly unknown[], read: () => PlainDefinition): PlainPart {
    const key = identity.map((each) => this.ids.get(each) ?? this.ids.set(each, this.ids.size).size - 1).join();
    if (!this.indices.has(key)) {
      const index = this.indices.size;
      this.indices.set(key, index);
      this.types[index] = read();
    }
    return { kind: "named", index: this.indices.get(key)! };
  }

  /** Gives each union a default that has an end. Returns the label of a type that has no such value, if there is one. */
  settleDefaults(): string | undefined {
    const { types } = this;
    const settled = new Set<number>();
    const ends = (part: PlainPart): boolean =>
      "inner" in part && part.unset ? ends(part.inner) : part.kind !== "named" || settled.has(part.index);
    for (let before = -1; settled.size > before;) {
      before = settled.size;
      // Parts come after their holders, so from the back each union sees most of its variants settled.
      for (let index = types.length - 1; index >= 0; index--) {
        const type = types[index]!;
        if (settled.has(index)) continue;
        if (type.kind === "union") {
          // A base class stands after its subclasses.
          const initial = type.variants.findLastIndex(ends);
          if (initial < 0) continue;
          types[index] = { ...type, initial };
        } else if (type.kind === "tuple" && !type.items.every(ends)) continue;
        else if (type.kind === "object" && !type.members.every(({ value }) => ends(value))) continue;
        settled.add(index);
      }
    }
    return types.find((_, index) => !settled.has(index))?.label;
  }
}

export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return items.toSorted((a, b) => compareText(keyOf(a), keyOf(b)));
}
