import { gridValue, nearest, pointOf } from "../wire/layout/grid.js";
import type { Grid, ValueLayout } from "../wire/layout/layout.js";

/** An angle's words are the points of a grid too. */
function gridIn(layout: ValueLayout | undefined): Grid | undefined {
  if (layout?.kind !== "angle") return layout && "grid" in layout ? layout.grid : undefined;
  const scale = 2 ** layout.bits;
  return { min: 0, max: 0, last: scale - 1, first: 0, stride: 2 * Math.PI, scale, ownMin: false, ownMax: false };
}

/** The short way for a number that has a new range or step, which may be in every body of every state. */
export class Regrid {
  private constructor(
    private readonly from: Grid,
    private readonly to: Grid,
    private readonly fromWord: number,
    private readonly toWord: number,
  ) {}

  static between(from: ValueLayout | undefined, to: ValueLayout): Regrid | undefined {
    const [sent, own] = [gridIn(from), gridIn(to)];
    return sent && own && new Regrid(sent, own, (from as { word: number }).word, (to as { word: number }).word);
  }

  /** Returns false for a value beside or past an end of the range, which the general rules must settle. */
  move(words: Int32Array, row: number): boolean {
    const { to } = this;
    const value = gridValue(this.from, words[row + this.fromWord]! >>> 0);
    const word = nearest(to, value);
    words[row + this.toWord] = word;
    return (word > 1 && word < to.last - 1) || (word === 0 && !to.ownMin && value === pointOf(to, 0));
  }
}
