import type { Shape } from "../world/schema/saved-shapes.js";

/** A load walks a save by recursion, so a save must never be deeper than the stack allows. */
export const MAX_SAVED_DEPTH = 128;

export const CYCLIC = "leads back to an object that holds it";
export const TOO_DEEP = "is nested too deeply";

/** Whether a value of the type at `index` can have another of that type inside it. */
export function holdsItself(types: readonly Shape[], index: number): boolean {
  const reached = new Set(partsOf(types[index]!, types));
  for (const shape of reached) for (const part of partsOf(shape, types)) reached.add(part);
  return reached.has(types[index]!);
}

function partsOf(shape: Shape, types: readonly Shape[]): readonly Shape[] {
  if (shape.kind === "named") return [types[shape.index]!];
  if (shape.kind === "object") return shape.members.map((member) => member.shape);
  if (shape.kind === "union") return shape.variants;
  if (shape.kind === "tuple") return shape.items;
  return "inner" in shape ? [shape.inner] : "item" in shape ? [shape.item] : [];
}

/** Follows a walk through values whose types hold themselves, and stops it at a cycle or a depth. */
export class Nesting {
  /** For each type, the objects that the walk is inside, and those in which it has met a cycle. */
  private readonly entered: Map<number, Set<object>> = new Map();
  private depth: number = 0;
  private cycleCount: number = 0;

  /** Gives what `walk` gives, or else what `refuse` gives. */
  enter<T>(type: number, value: object, walk: (value: object) => T, refuse: (problem: string) => T): T {
    const entered = this.entered.get(type) ?? this.entered.set(type, new Set()).get(type)!;
    if (entered.has(value)) {
      this.cycleCount++;
      return refuse(CYCLIC);
    }
    // A union and its variant each count, and are one level of the data.
    if (this.depth >= 2 * MAX_SAVED_DEPTH) return refuse(TOO_DEEP);
    const { cycleCount } = this;
    entered.add(value);
    this.depth++;
    const result = walk(value);
    this.depth--;
    // An object that leads to a cycle is entered once, or a dense graph would have too many paths to walk.
    if (this.cycleCount === cycleCount) entered.delete(value);
    else if (this.depth === 0) this.entered.clear();
    return result;
  }
}
