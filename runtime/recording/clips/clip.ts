import type { DecodedState } from "../../decoding/decoded-state.js";
import type { Footage } from "../footage.js";

declare const CLIP: unique symbol;

/** Some seconds of what a client has received. `play` takes it in place of a file, any number of times. */
export interface Clip {
  /** The seconds from the first state to the last. */
  readonly duration: number;
  /** Never set. It keeps other objects with a duration from passing for a clip. */
  readonly [CLIP]: true;
}

export class KeptClip implements Clip, Footage {
  declare readonly [CLIP]: true;
  readonly isComplete: boolean = true;
  readonly dropped: readonly string[] = [];
  readonly bytesRead: number = 0;

  constructor(
    readonly schemaHash: string,
    readonly settings: Footage["settings"],
    /** At least one. Only the first stands alone. */
    readonly states: readonly DecodedState[],
  ) {}

  get firstTick(): number {
    return this.states[0]!.tick;
  }

  get lastTick(): number {
    return this.states.at(-1)!.tick;
  }

  get duration(): number {
    return (this.lastTick - this.firstTick) / this.settings.tickRate;
  }

  startFor(): number {
    return this.firstTick;
  }

  statesFrom(): Iterator<DecodedState, void> {
    return this.states.values();
  }
}
