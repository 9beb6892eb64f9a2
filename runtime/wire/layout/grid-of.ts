/** Numbers the values of a quantized range, from 0 at `min` to `last` at `max`. Recording format 1 relies on it. */
import { type Fraction, nearest, pointOf } from "./grid.js";
import type { Grid } from "./layout.js";

const LAST_WORD = 2 ** 32 - 1;
/** All that a double holds exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, digits) => Number(`1e${digits}`));

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? Math.abs(a) : greatestDivisor(b, a % b);
}

function asFraction(anchor: number, step: number, start: number, last: number): Fraction {
  for (const scale of [Math.round(1 / step), ...POWERS_OF_TEN]) {
    const stride = Math.round(step * scale);
    const origin = Math.round(anchor * scale);
    const first = origin + start * stride;
    if (stride / scale !== step || origin / scale !== anchor) continue;
    if (!Number.isSafeInteger(Math.abs(first) + last * stride)) continue;
    const common = greatestDivisor(greatestDivisor(stride, scale), first);
    return { first: first / common, stride: stride / common, scale: scale / common };
  }
  return { first: anchor + start * step, stride: step, scale: 1 };
}

/** The steps that cover a distance. One that is over a whole number only by rounding error counts as that number. */
function stepsOver(distance: number, step: number): number {
  const steps = distance / step;
  return steps > 0 ? Math.max(1, Math.ceil(steps - 1e-9 - steps * 1e-15)) : 0;
}

/** The points lie whole steps from zero if the range holds it, and else from `min`. An end between two is a point too. */
export function gridOf(min: number, max: number, step: number): Grid {
  const anchor = min <= 0 && max >= 0 ? 0 : min;
  const below = stepsOver(anchor - min, step);
  const last = below + stepsOver(max - anchor, step);
  // The two ends can take a range of 2^32 values past what a word holds.
  if (last > LAST_WORD) return gridOf(min, max, (max - min) / (LAST_WORD - 2));
  if (last === 0) return { min, max, last, first: 0, stride: 1, scale: 1, ownMin: true, ownMax: false };

  const fraction = asFraction(anchor, step, -below, last);
  const ownMin = pointOf(fraction, 0) !== min || nearest(fraction, min) !== 0;
  const ownMax = pointOf(fraction, last) !== max || nearest(fraction, max) !== last;
  return { min, max, last, ...fraction, ownMin, ownMax };
}
