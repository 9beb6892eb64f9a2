import { History } from "../store/history.js";
import { SortedSet } from "../store/sorted-set.js";
import { OWNER, admits } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { EVENTS_LOST } from "../wire/messages/baseline.js";
import {
  type DeltaBases,
  type HeldUpdate,
  readBases,
  readFeedback,
  readHeldUpdate,
  readRuns,
} from "../wire/messages/delta.js";
import {
  DESTROY,
  EDIT,
  type EventHeader,
  HIDE,
  RELATE,
  REPLY,
  RPC,
  SHOW,
  SPAWN,
  TELEPORT,
  readEvents,
} from "../wire/messages/events.js";
import { ACK_MASK_BITS } from "../wire/messages/input.js";
import { type RecordContext, type RecordHeader, readRecordHeader, recordContext } from "../wire/messages/record.js";
import { WireError } from "../wire/wire-error.js";
import { HELD_WINDOW_SECONDS, HeldTimeline } from "../world/simulation/held-timeline.js";
import type { ClientCore } from "./client-core.js";
import { inflateBaseline } from "./inflate.js";
import { LimitError } from "./settings.js";
import { type QueuedEvent, type QueuedState, Track } from "./track.js";

/** Decodes states into tracks as they arrive. It touches no entity. */
export class StateReader {
  /** The newest state that has been kept, or 0 before the first baseline. */
  newest: number = 0;
  /** Which of the states before it were kept. */
  mask: number = 0;
  private readonly byId: Map<number, Track> = new Map();
  private readonly inOrder: SortedSet<Track> = new SortedSet((track) => track.known);
  private readonly context: RecordContext;
  private horizon: number = 0;
  private rewindHorizon: number = 0;
  private paced: boolean = false;
  /** Those that have been given a parent in the tick that is being read. */
  private adopted: Track[] = [];
  private searches: number = 0;

  constructor(private readonly core: ClientCore) {
    this.context = recordContext(core.kinds.all.length, core.welcome.groups);
  }

  readBaseline(message: Uint8Array): QueuedState {
    const input = BitReader.fromBytes(inflateBaseline(message, this.core.limits));
    const tick = input.readCount(2 ** 31 - 1);
    if (tick <= this.newest) throw new WireError("a baseline is older than the newest state");
    const eventsLost = (message[0]! & EVENTS_LOST) !== 0;
    const state: QueuedState = { tick, events: [], played: 0, changed: [], baseline: { eventsLost } };
    this.setHorizon(tick, tick);
    this.readEvents(input, state);
    if (state.events.at(-1)?.tick !== tick) this.refuseCycles();
    const missing = new Set(this.byId.values());
    for (let left = input.readCount(), id = 0; left > 0; left--) {
      id += input.readCount() + 1;
      const event = this.readRecord(input, { tick, kind: SHOW, id });
      missing.delete(event.track!);
      state.events.push(event);
    }
    for (const track of missing) state.events.push({ tick, kind: HIDE, track: this.forget(track) });
    this.readEvents(input, state);
    this.refuseCycles();
    this.newest = tick;
    this.mask = 0;
    return state;
  }

  /** Returns null for a delta that has been overtaken, or that has overtaken the state it is coded against. */
  readDelta(input: BitReader): QueuedState | null {
    const { sendEvery } = this.core.welcome;
    const frame = readBases(input, this.newest, sendEvery);
    const { tick } = frame;
    if (this.newest === 0 || tick <= this.newest || frame.base > this.newest) return null;
    const budgeted = input.readBoolean();
    const feedback = readFeedback(input);
    if (feedback) this.core.lead.hear(feedback, tick);
    const state: QueuedState = { tick, events: [], played: 0, changed: [], baseline: null };
    this.paced ||= budgeted;
    this.setHorizon(tick, frame.older);
    this.readEvents(input, state);
    this.refuseCycles();
    const tracks = this.inOrder.settle();
    readRuns(input, tracks.length, (rank) => {
      const track = tracks[rank]!;
      const pacing = budgeted && track.access.role !== OWNER ? readHeldUpdate(input, tick) : null;
      if (pacing) this.readPaced(input, track, pacing, tick);
      else this.readBody(input, track, frame);
      state.changed.push(track);
    });
    const gap = Math.min((tick - this.newest) / sendEvery, 16);
    this.mask = (((this.mask << 1) | 1) << (gap - 1)) & ((1 << ACK_MASK_BITS) - 1);
    this.newest = tick;
    return state;
  }

  /** Versions are kept for later deltas, for playback, and for the shots that prediction may replay. */
  private setHorizon(tick: number, older: number): void {
    const { tickRate, sendEvery, maxRewindTicks } = this.core.welcome;
    const paceTicks = this.paced ? 2 * HELD_WINDOW_SECONDS * tickRate : 0;
    const { applied } = this.core.playback;
    this.horizon = Math.max(Math.min(older, applied) - paceTicks, tick - 20 * tickRate);
    this.rewindHorizon = Math.min(this.horizon, applied - maxRewindTicks - sendEvery - paceTicks);
  }

  private commit(track: Track, tick: number): void {
    track.history.commit(tick, track.kind.type.rewind ? this.rewindHorizon : this.horizon);
  }

  private readBody(input: BitReader, track: Track, frame: DeltaBases): void {
    const { rows } = this.core;
    const { history, kind, since, access } = track;
    const baseTick = Math.max(frame.base, since);
    const base = history.rowAt(baseTick);
    const older = since > frame.older ? base : history.rowAt(frame.older);
    kind.type.codec.readDelta(input, rows, history.spare, base, older, frame.slope, access);
    this.commit(track, frame.tick);
    if (access.role !== OWNER) return;
    const exact = track.exact!;
    kind.exactRows.read(input, rows, exact.spare, exact.rowAt(baseTick));
    exact.commit(frame.tick, this.horizon);
  }

  private readPaced(input: BitReader, track: Track, { heldFor, bases: frame }: HeldUpdate, tick: number): void {
    const { rows, welcome } = this.core;
    track.pace ??= new HeldTimeline(track.history.changedAt);
    track.pace.add(tick, this.newest, heldFor, welcome.sendEvery, this.rewindHorizon);
    if (frame) return this.readBody(input, track, frame);
    track.kind.type.codec.readWhole(input, rows, track.history.spare, track.access);
    this.commit(track, tick);
  }

  /** Events are repeated until they are acknowledged. One that is no later than the newest state has come before. */
  private readEvents(input: BitReader, state: QueuedState): void {
    const { limits, playback } = this.core;
    let room = limits.maxQueuedEvents;
    for (const { events } of playback.queue) room -= events.length;
    readEvents(input, state.tick, (header) => {
      const { tick, kind, id } = header;
      const previousTick = state.events.at(-1)?.tick ?? 0;
      if (tick < previousTick) throw new WireError("events are out of order");
      if (tick > previousTick) this.refuseCycles();
      const isNew = tick > this.newest;
      if (isNew && state.events.length >= room) throw new LimitError("maxQueuedEvents", limits);
      if (kind === SPAWN || kind === SHOW) {
        if (isNew) state.events.push(this.readRecord(input, header));
        else this.skipRecord(input);
        return;
      }
      const rest = readPayloadOf(kind, input);
      if (!isNew) return;
      if (kind === REPLY) return void state.events.push({ tick, kind, id, ...rest });
      const track = this.byId.get(id);
      if (!track) throw new WireError(`an event names entity ${id}, which the client does not have`);
      if (kind === DESTROY || kind === HIDE) this.forget(track);
      if (kind === TELEPORT) this.noteJump(track, tick);
      if (rest.header) this.noteParent(track, rest.header.parentId);
      state.events.push({ tick, kind, track, ...rest });
    });
  }

  private readRecord(input: BitReader, { tick, kind, id }: EventHeader): QueuedEvent {
    const { rows, limits } = this.core;
    const header = readRecordHeader(input, this.context);
    const { access } = header;
    const type = this.kindOf(header);
    let track = this.byId.get(id);
    if (!track) {
      if (this.byId.size >= limits.maxEntities) throw new LimitError("maxEntities", limits);
      this.byId.set(id, (track = new Track(id, type, tick, rows)));
      this.inOrder.add(track);
    } else if (track.kind !== type) throw new WireError("an entity has changed its class");
    else if (revealsSmoothField(track, header)) this.noteJump(track, tick);
    track.access = access;
    track.since = tick;
    track.pace = null;
    this.noteParent(track, header.parentId);
    type.type.codec.readWhole(input, rows, track.history.spare, access);
    this.commit(track, tick);
    if (access.role === OWNER) {
      track.exact ??= new History(rows, type.exactRows);
      type.exactRows.read(input, rows, track.exact.spare, -1);
      track.exact.commit(tick, this.horizon);
    }
    return { tick, kind, track, header };
  }

  private skipRecord(input: BitReader): void {
    const header = readRecordHeader(input, this.context);
    const kind = this.kindOf(header);
    const { rows, scratch } = this.core;
    kind.type.codec.readWhole(input, rows, scratch, header.access);
    if (header.access.role === OWNER) kind.exactRows.read(input, rows, scratch, -1);
  }

  private kindOf({ typeIndex }: RecordHeader): Track["kind"] {
    const kind = this.core.kinds.all[typeIndex];
    if (!kind) throw new WireError("a record names a class that the schema does not have");
    return kind;
  }

  private noteParent(track: Track, parentId: number): void {
    track.parentId = parentId;
    if (parentId !== 0) this.adopted.push(track);
  }

  /** Game code that walks up the parents would never finish. Within a tick, changes may come in any order. */
  private refuseCycles(): void {
    if (this.adopted.length === 0) return;
    const earlier = this.searches;
    for (const start of this.adopted) {
      const search = ++this.searches;
      let track: Track | undefined = start;
      for (; track && track.search <= earlier; track = this.byId.get(track.parentId)) track.search = search;
      if (track?.search === search) throw new WireError("an entity is its own ancestor");
    }
    this.adopted = [];
  }

  private noteJump(track: Track, tick: number): void {
    track.jumps = [...track.jumps.filter((jump) => jump > this.rewindHorizon && jump < tick), tick];
  }

  private forget(track: Track): Track {
    track.known = false;
    this.byId.delete(track.id);
    this.inOrder.invalidate();
    return track;
  }
}

function readPayloadOf(kind: number, input: BitReader): Partial<QueuedEvent> {
  if (kind === RELATE) return { header: { ownerId: input.readCount(), parentId: input.readCount() } };
  const hasPayload = kind === RPC || kind === EDIT || kind === REPLY;
  return hasPayload ? { index: input.readCount(), payload: input.readPayload() } : {};
}

/** A view must not blend between a hidden field's default and its value. */
function revealsSmoothField({ kind, access }: Track, header: RecordHeader): boolean {
  const { view, fields } = kind.type;
  const audiences = view?.parts.map(([, field]) => fields[field]!.audience) ?? [];
  return audiences.some((audience) => admits(audience, access) !== admits(audience, header.access));
}
