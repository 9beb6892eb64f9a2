/** What fitting has done to a value. */
import type { Tree } from "../wire/plain/tree.js";
import type { Type } from "./types.js";

/** Stands for a value that has no place. */
export const NOTHING: unique symbol = Symbol("nothing");

/** The weights of notes. A value that does not fit is worse than any number of members without a place. */
export const MISFIT = 1e12;
export const NO_PLACE = 1e6;
export const NEW = 1;
/** Only keys are checked for that. */
export const ROUNDED = 0;

/** A value that its place cannot hold, not even clamped or cut. */
export type Refusal = readonly [from: Type, to: Type, tree: Tree];
export type Note = readonly [path: string, weight: number, refusal?: Refusal];

export function isRounded([, weight]: Note): boolean {
  return weight === ROUNDED;
}

/** For what is left out of a value that goes on. A replay lists it, and a request is refused. */
export function noteLost(notes: Note[], { path }: Type): typeof NOTHING {
  notes.push([path, MISFIT], [path, NO_PLACE]);
  return NOTHING;
}
