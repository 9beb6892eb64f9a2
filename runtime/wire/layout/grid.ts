/** The values of a quantized range and their words. */
import type { Grid } from "./layout.js";

/** Dividing integers gives the double nearest to a decimal. */
export type Fraction = Pick<Grid, "first" | "stride" | "scale">;

export function pointOf({ first, stride, scale }: Fraction, n: number): number {
  return (n * stride + first) / scale;
}

export function nearest(fraction: Fraction, value: number): number {
  return Math.floor((value - pointOf(fraction, 0)) * (fraction.scale / fraction.stride) + 0.5);
}

/** Up to `low` and from `high` on, a value is nearest to an end. */
export function cutsOf(grid: Grid): { low: number; high: number } {
  const { min, max, last } = grid;
  return {
    low: min + ((last === 1 ? max : pointOf(grid, 1)) - min) / 2,
    high: max - (max - (last === 1 ? min : pointOf(grid, last - 1))) / 2,
  };
}

/** The word of a value in the range. */
export function gridWord(grid: Grid, value: number): number {
  const { low, high } = cutsOf(grid);
  if (grid.last === 0 || (grid.ownMin && value <= low)) return 0;
  return (grid.ownMax && value >= high ? grid.last : nearest(grid, value)) | 0;
}

export function gridValue({ min, max, last, first, stride, scale, ownMin, ownMax }: Grid, word: number): number {
  if (word === 0 && ownMin) return min;
  return word === last && ownMax ? max : (word * stride + first) / scale;
}
