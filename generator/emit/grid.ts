/** Code that turns a number into its word on a grid, and back. It may use its operand more than once. */
import { cutsOf, pointOf } from "../../runtime/wire/layout/grid.js";
import type { Grid } from "../../runtime/wire/layout/layout.js";
import { plus } from "./syntax.js";

/** `(operand + offset) * factor` or the same with `/`, without what does nothing. */
function scaled(operand: string, offset: number, operator: "*" | "/", factor: number): string {
  if (factor === 1) return plus(operand, offset);
  return `${offset === 0 ? operand : `(${plus(operand, offset)})`} ${operator} ${factor}`;
}

/** Compilers fold this, and what is worked out from it and a literal. */
export const TURN = "(2 * Math.PI)";

export function encodeAngle(value: string, bits: number): string {
  return `Math.floor(${value} * (${2 ** bits} / ${TURN}) + 0.5) & ${2 ** bits - 1}`;
}

export function encodeOnGrid(grid: Grid, value: string): string {
  if (grid.last === 0) return "0";
  const { low, high } = cutsOf(grid);
  return (
    (grid.ownMin ? `${value} <= ${low} ? 0 : ` : "") +
    (grid.ownMax ? `${value} >= ${high} ? ${grid.last | 0} : ` : "") +
    `(${scaled(value, -pointOf(grid, 0), "*", grid.scale / grid.stride)} + 0.5) | 0`
  );
}

export function decodeOnGrid({ min, max, last, first, stride, scale, ownMin, ownMax }: Grid, word: string): string {
  if (last === 0) return String(min);
  return (
    (ownMin ? `${word} === 0 ? ${min} : ` : "") +
    (ownMax ? `${word} === ${last | 0} ? ${max} : ` : "") +
    scaled(scaled(last < 2 ** 31 ? word : `(${word} >>> 0)`, 0, "*", stride), first, "/", scale)
  );
}
