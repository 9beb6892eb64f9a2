import { Track } from "../../client/entities/track.js";
import { type QueuedEvent, isEntityCall } from "../../client/playback/state-queue.js";
import type { ReplayParts } from "../../client/tool-access.js";
import { DESTROY, HIDE } from "../../wire/messages/events.js";
import type { RecordHeader } from "../../wire/messages/record.js";
import type { Kind } from "../../world/schema/kinds.js";
import { HeldTimeline } from "../../world/simulation/held-timeline.js";
import { type KeptChange, type KeptEvent, type KeptRow, type KeptState, restoreRow } from "./kept-state.js";

/** Feeds a clip to a client's playback. Its states are decoded already, so this takes the place of the reader. */
export class ClipReel {
  readonly bytesRead: number = 0;
  /** The index of the next state, and the tick of the one before it. */
  private next: number = 0;
  private newest: number = 0;
  private readonly tracks: Map<number, Track> = new Map();
  /** Set by `startNear`. */
  private parts!: ReplayParts;

  constructor(
    private readonly states: readonly KeptState[],
    private readonly kinds: readonly Kind[],
    /** False once a callback has closed the client. */
    private readonly isPlaying: () => boolean,
  ) {}

  get firstTick(): number {
    return this.states[0]!.tick;
  }

  get lastTick(): number {
    return this.states.at(-1)!.tick;
  }

  /** A clip has no keyframes. */
  hasShortcutTo(): boolean {
    return false;
  }

  startNear(_time: number, parts: ReplayParts): void {
    this.parts = parts;
    this.next = 0;
    this.tracks.clear();
    this.feed();
  }

  tickTo(time: number, seconds: number): void {
    this.parts.prediction.advance(time, this.newest, seconds);
  }

  /** Plays up to `time`, and queues the state after it for views to blend towards. RPCs up to `skipTo` do not run. */
  playTo(time: number, skipTo: number): void {
    const { queue, playback } = this.parts;
    const isWanted = (event: QueuedEvent): boolean => event.tick > skipTo || !isEntityCall(event);
    while (this.isPlaying()) {
      queue.keepEvents(isWanted);
      const isLast = this.newest > time || this.next === this.states.length;
      playback.playTo(isLast ? time : this.newest);
      if (isLast || !this.isPlaying()) return;
      this.feed();
    }
  }

  private feed(): void {
    const { tick, events, changes } = this.states[this.next++]!;
    this.newest = tick;
    this.parts.queue.add({
      tick,
      events: events.map((event) => this.restoreEvent(event)),
      changed: changes.map((change) => this.restoreChange(change, tick)),
      feedback: null,
      baseline: null,
    });
  }

  private restoreEvent({ id, row, jumps, ...event }: KeptEvent): QueuedEvent {
    const { tick, kind, header } = event;
    const track = this.tracks.get(id) ?? this.addTrack(id, header as RecordHeader, tick);
    if (row) {
      track.held = null;
      this.commit(track, row, tick);
    }
    if (jumps) track.jumps.push(tick);
    if (kind === DESTROY || kind === HIDE) this.tracks.delete(id);
    return { ...event, track };
  }

  private restoreChange({ id, row, pacing }: KeptChange, tick: number): Track {
    const track = this.tracks.get(id)!;
    if (pacing) (track.held ??= new HeldTimeline(track.history.changedAt))["updates"].push(pacing);
    this.commit(track, row, tick);
    return track;
  }

  private addTrack(id: number, { typeIndex }: RecordHeader, tick: number): Track {
    const track = new Track(id, this.kinds[typeIndex]!, tick, this.parts.store.rows);
    this.tracks.set(id, track);
    return track;
  }

  /** A clip is short, so a track keeps all of its versions. */
  private commit({ history, kind }: Track, row: KeptRow, tick: number): void {
    restoreRow(row, kind.type.codec, this.parts.store.rows, history.spare);
    history.commit(tick, 0);
  }
}
