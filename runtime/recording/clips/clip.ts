import type { Header } from "../header.js";
import type { KeptState } from "./kept-state.js";

declare const CLIP: unique symbol;

/** Some seconds of what a client has received. `play` takes it in place of a file, any number of times. */
export interface Clip {
  /** The seconds from the first state to the last. */
  readonly duration: number;
  /** Never set. It keeps other objects with a duration from passing for a clip. */
  readonly [CLIP]: true;
}

export class KeptClip implements Clip {
  declare readonly [CLIP]: true;
  readonly isComplete: boolean = true;

  constructor(
    readonly header: Header,
    /** At least one. The first stands alone. */
    readonly states: readonly KeptState[],
  ) {}

  get duration(): number {
    return (this.states.at(-1)!.tick - this.states[0]!.tick) / this.header.tickRate;
  }
}
