import type { Track } from "../../client/entities/track.js";
import type { QueuedEvent, QueuedState } from "../../client/playback/state-queue.js";
import type { ReaderParts } from "../../decoding/state-decoder.js";
import type { BridgedCollections } from "../../releases/bridged-collections.js";
import { BridgedReader, type ReaderSchema } from "../../releases/bridged-reader.js";
import type { Access } from "../../wire/access.js";
import { REPLY, RPC } from "../../wire/messages/events.js";

export interface ReplaySchema extends ReaderSchema {
  /** Hears whose values are fitted next. */
  meet(track: Track, reader: BridgedReader): void;
}

/** The bridge's reader, on the states of a recording. Replies are left out. */
export class ReplayReader extends BridgedReader {
  constructor(
    private readonly replay: ReplaySchema,
    ...parts: ReaderParts
  ) {
    super(replay, ...parts);
  }

  protected override rewrite(state: QueuedState): QueuedState {
    const events = state.events.flatMap((event, index, { length }) => {
      if (event.kind === REPLY) return [];
      return event.kind === RPC ? { ...event, following: length - 1 - index } : event;
    });
    return super.rewrite({ ...state, events });
  }

  protected override rewriteEvent(event: QueuedEvent, track: Track, edited: Set<Track>): QueuedEvent | null {
    this.replay.meet(track, this);
    return super.rewriteEvent(event, track, edited);
  }

  protected override fitRow(track: Track, tick: number, access: Access): void {
    this.replay.meet(track, this);
    super.fitRow(track, tick, access);
  }

  protected override collectionsOf(track: Track): BridgedCollections {
    this.replay.meet(track, this);
    return super.collectionsOf(track);
  }
}
