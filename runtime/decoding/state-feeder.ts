import { Track } from "../client/entities/track.js";
import type { QueuedEvent, QueuedState } from "../client/playback/state-queue.js";
import { History } from "../store/history.js";
import type { Rows } from "../store/rows.js";
import { DESTROY, HIDE, REPLY } from "../wire/messages/events.js";
import type { RecordHeader } from "../wire/messages/record.js";
import type { Kind } from "../world/schema/kinds.js";
import { HELD_WINDOW_SECONDS } from "../world/simulation/held-timeline.js";
import type { DecodedChange, DecodedEvent, DecodedRow, DecodedState } from "./decoded-state.js";
import { hasExact, restoreExact, restoreRow } from "./decoded-state.js";

/** Puts decoded states of a client's own schema into its tracks, as its reader would from messages. */
export class StateFeeder {
  private readonly tracks: Map<number, Track> = new Map();
  /** Versions that ended before this tick are no longer needed. */
  private horizon: number = 0;

  constructor(
    private readonly kinds: readonly Kind[],
    private readonly rows: Rows,
    private readonly tickRate: number,
  ) {}

  /** Returns the state for the client's queue, with its events in the same order. `applied` is where playback is. */
  feed({ tick, events, changes }: DecodedState, applied: number): QueuedState {
    this.horizon = applied - 1;
    return {
      tick,
      events: events.map((event) => (event.kind === REPLY ? event : this.attachEvent(event))),
      changed: changes.map((change) => this.attachChange(change, tick)),
      feedback: null,
      baseline: null,
    };
  }

  private attachEvent({ id, row, jumps, ...event }: DecodedEvent): QueuedEvent {
    const { tick, kind, header } = event;
    const track = this.tracks.get(id) ?? this.addTrack(id, header as RecordHeader, tick);
    if (row) {
      track.held.at(-1)?.end(tick);
      this.commit(track, row, tick);
    }
    if (jumps) track.noteJump(tick, this.horizonOf(track));
    if (kind === DESTROY || kind === HIDE) this.tracks.delete(id);
    return { ...event, track };
  }

  private attachChange({ id, row, pacing }: DecodedChange, tick: number): Track {
    const track = this.tracks.get(id)!;
    if (pacing) track.openTimeline(this.horizon).keep(pacing, this.horizonOf(track));
    this.commit(track, row, tick);
    return track;
  }

  private addTrack(id: number, { typeIndex }: RecordHeader, tick: number): Track {
    const track = new Track(id, this.kinds[typeIndex]!, tick, this.rows);
    this.tracks.set(id, track);
    return track;
  }

  private commit(track: Track, row: DecodedRow, tick: number): void {
    const { history, kind } = track;
    const { codec } = kind.type;
    const horizon = this.horizonOf(track);
    restoreRow(row, codec, this.rows, history.spare);
    history.commit(tick, horizon);
    if (!hasExact(row, codec)) return;
    track.exact ??= new History(this.rows, kind.exactRows);
    restoreExact(row, codec, this.rows, track.exact.spare);
    track.exact.commit(tick, horizon);
  }

  /** An entity that a budget holds back is shown late. */
  private horizonOf({ held }: Track): number {
    return this.horizon - (held.length > 0 ? 2 * HELD_WINDOW_SECONDS * this.tickRate : 0);
  }
}
