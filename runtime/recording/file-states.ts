import type { DecodedState } from "../decoding/decoded-state.js";
import type { StateDecoder } from "../decoding/state-decoder.js";
import { RPC } from "../wire/messages/events.js";
import { WireError } from "../wire/wire-error.js";
import type { Contents, Keyframe } from "./contents.js";
import type { FootageEvent } from "./footage.js";

export interface FileState {
  readonly state: DecodedState;
  /** The length of its message. */
  readonly size: number;
}

/** Decodes a file to its end, from a keyframe or else from its opening. `decoder` has had no state. */
export function* decodeStates(contents: Contents, decoder: StateDecoder, from?: Keyframe): Generator<FileState, void> {
  /** `carriesState` gets the number of events that follow one. */
  function decode(message: Uint8Array, deltas: number, carriesState: (following: number) => boolean): FileState {
    const state = decoder.decode(message);
    if (state?.tick !== contents.tickAfter(deltas)) throw new WireError("a state of the recording is out of order");
    const events = state.events.map((event, index, { length }): FootageEvent => {
      return event.kind === RPC && carriesState(event.following ?? length - 1 - index)
        ? { ...event, carriesState: true }
        : event;
    });
    return { state: { ...state, events }, size: message.length };
  }

  const { message, calls } = contents.opening!;
  yield from ? decode(from.message, from.after, () => true) : decode(message, 0, (following) => following >= calls);
  for (let index = from?.after ?? 0; index < contents.deltas.length; index++) {
    const delta = contents.deltas[index]!;
    decoder.imply(delta.tick - contents.header.sendEvery);
    yield decode(delta.message, index + 1, (following) => following < delta.answers);
  }
}
