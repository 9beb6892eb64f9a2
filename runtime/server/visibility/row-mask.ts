import type { Rows } from "../../store/rows.js";
import { type Snapshot, plainAt } from "../../wire/plain/tree.js";
import type { Kind } from "../../world/schema/kinds.js";

/** The entities that one player must not find in a row. */
export class Mask {
  /** The masked copy of each snapshot, which serves as a base again and again. */
  private readonly copies: WeakMap<Snapshot, Snapshot> = new WeakMap();

  constructor(
    readonly hides: (id: number) => boolean,
    /** Equal for masks that hide the same entities. */
    readonly name: string = "",
  ) {}

  /** Fills row `to` with row `from`, in which the hidden entities are null. */
  apply(rows: Rows, { type }: Kind, from: number, to: number): void {
    const { hides, copies } = this;
    rows.copy(type.codec, from, to);
    for (const word of type.references)
      if (rows.words[to + word] !== 0 && hides(rows.words[to + word]!)) rows.words[to + word] = 0;
    for (const plain of type.plainReferences ?? []) {
      const snapshot = plainAt(rows, from + plain.word);
      if (!copies.has(snapshot)) copies.set(snapshot, plain.without(snapshot, hides));
      rows.blobs.set(to + plain.word, copies.get(snapshot)!);
    }
  }
}

/** One player's masks for one entity. A delta builds on what the client got, so a base keeps the mask of its own tick. */
export class MaskTimeline {
  /** Oldest first. There was no mask before the first. */
  private readonly steps: { readonly tick: number; readonly mask: Mask | null }[] = [];

  at(tick: number): Mask | null {
    return this.steps.findLast((step) => step.tick <= tick)?.mask ?? null;
  }

  /** The newest tick, up to `tick`, at which the mask changed, or -1. */
  changedBy(tick: number): number {
    return this.steps.findLast((step) => step.tick <= tick)?.tick ?? -1;
  }

  /** No base is older than `horizon`. */
  set(tick: number, mask: Mask | null, horizon: number): void {
    const { steps } = this;
    if (mask?.name === steps.at(-1)?.mask?.name) return;
    steps.push({ tick, mask });
    while (steps.length > 1 && steps[1]!.tick <= horizon) steps.shift();
  }

  /** Whether there has been no mask from `tick` on. */
  isOverBy(tick: number): boolean {
    const last = this.steps.at(-1)!;
    return last.mask === null && last.tick <= tick;
  }
}
