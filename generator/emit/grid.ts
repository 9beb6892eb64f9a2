import { plus } from "./syntax.js";

/** The values of a quantized range, numbered from 0 at `min` to `last` at `max`. */
export interface Grid {
  readonly last: number;
  /** The word of a value in the range. */
  word(value: number): number;
  /** The same as code, and its inverse. Each may use its operand more than once. */
  encode(value: string): string;
  decode(word: string): string;
}

const LAST_WORD = 2 ** 32 - 1;
/** All that a double holds exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, digits) => Number(`1e${digits}`));

/** Point `n` of a grid is `(first + n * stride) / scale`. Dividing integers gives the double nearest to a decimal. */
interface Fraction {
  readonly first: number;
  readonly stride: number;
  readonly scale: number;
}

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

/** `(operand + offset) * factor` or the same with `/`, without what does nothing. */
function scaled(operand: string, offset: number, operator: "*" | "/", factor: number): string {
  if (factor === 1) return plus(operand, offset);
  return `${offset === 0 ? operand : `(${plus(operand, offset)})`} ${operator} ${factor}`;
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
  if (last === 0) return { last, word: () => 0, encode: () => "0", decode: () => String(min) };

  const { first, stride, scale } = asFraction(anchor, step, -below, last);
  const point = (n: number): number => (n * stride + first) / scale;
  const density = scale / stride;
  const nearest = (value: number): number => Math.floor((value - point(0)) * density + 0.5);
  const ownMin = point(0) !== min || nearest(min) !== 0;
  const ownMax = point(last) !== max || nearest(max) !== last;
  const lowCut = min + ((last === 1 ? max : point(1)) - min) / 2;
  const highCut = max - (max - (last === 1 ? min : point(last - 1))) / 2;

  return {
    last,
    word: (value) => (ownMin && value <= lowCut ? 0 : ownMax && value >= highCut ? last : nearest(value)) | 0,
    encode: (value) =>
      (ownMin ? `${value} <= ${lowCut} ? 0 : ` : "") +
      (ownMax ? `${value} >= ${highCut} ? ${last | 0} : ` : "") +
      `(${scaled(value, -point(0), "*", density)} + 0.5) | 0`,
    decode: (word) =>
      (ownMin ? `${word} === 0 ? ${min} : ` : "") +
      (ownMax ? `${word} === ${last | 0} ? ${max} : ` : "") +
      scaled(scaled(last < 2 ** 31 ? word : `(${word} >>> 0)`, 0, "*", stride), first, "/", scale),
  };
}
