import { History, rowAt, spareOf, tryCommit } from "../../store/history.js";
import { SortedSet } from "../../store/sorted-set.js";
import { OWNER } from "../../wire/access.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { readBaselineHeader, readEntities, unpackBaseline } from "../../wire/messages/baseline.js";
import {
  type DeltaBases,
  type HeldUpdate,
  baseTickOf,
  olderTickOf,
  readBases,
  readFeedback,
  readHeldUpdate,
  readRuns,
} from "../../wire/messages/delta.js";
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
  readIndexedPayload,
  readRelations,
} from "../../wire/messages/events.js";
import { FULL_MASK } from "../../wire/messages/input.js";
import { type RecordContext, type RecordHeader, readRecordHeader, recordContext } from "../../wire/messages/record.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import { WireError } from "../../wire/wire-error.js";
import type { Kind } from "../../world/schema/kinds.js";
import { HELD_WINDOW_SECONDS } from "../../world/simulation/held-timeline.js";
import type { EntityRows } from "../entities/entity-rows.js";
import { revealsSmoothField } from "../../world/simulation/smooth-fields.js";
import { Track, type TrackedKind } from "../entities/track.js";
import { type ClientLimits, LimitError } from "../settings.js";
import type { QueuedEvent, QueuedState, StateQueue } from "./state-queue.js";

export type ReaderLimits = Pick<ClientLimits, "maxEntities" | "maxBaselineBytes" | "maxQueuedEvents">;

/** Follows a reader through the bits of a state, to measure them. */
export interface StateObserver<K extends TrackedKind> {
  beforeEvents(input: BitReader): void;
  afterEvent(event: QueuedEvent<K>): void;
}

/** Decodes states into tracks as they arrive. It touches no entity. It is netgen's only reader of states. */
export class StateReader<K extends TrackedKind = Kind> {
  /** The newest state that has been kept, or 0 before the first baseline. In a replay, the reel writes it. */
  newest: number = 0;
  /** Which of the states before it were kept. */
  mask: number = 0;
  protected readonly byId: Map<number, Track<K>> = new Map();
  private readonly inOrder: SortedSet<Track<K>> = new SortedSet((track) => track.known);
  private readonly context: RecordContext;
  private horizon: number = 0;
  private rewindHorizon: number = 0;
  private budgeted: boolean = false;
  /** Those that have been given a parent in the tick that is being read. */
  private adopted: Track<K>[] = [];
  private searches: number = 0;

  constructor(
    private readonly kinds: readonly TrackedKind[],
    private readonly welcome: Pick<Welcome, "tickRate" | "sendEvery" | "maxRewindTicks" | "groups">,
    private readonly limits: ReaderLimits,
    private readonly store: Pick<EntityRows, "rows" | "scratch">,
    private readonly queue: Pick<StateQueue, "applied" | "eventCount">,
    private readonly observer?: StateObserver<K>,
  ) {
    this.context = recordContext(kinds.length, welcome.groups);
  }

  /** Those of the newest state. */
  get tracks(): Iterable<Track<K>> {
    return this.byId.values();
  }

  readBaseline(message: Uint8Array): QueuedState<K> {
    const { size, eventsLost } = readBaselineHeader(message);
    if (size > this.limits.maxBaselineBytes) throw new LimitError("maxBaselineBytes", this.limits);
    const input = BitReader.fromBytes(unpackBaseline(message, size));
    const tick = input.readCount(2 ** 31 - 1);
    if (tick <= this.newest) throw new WireError("a baseline is older than the newest state");
    const state: QueuedState<K> = { tick, events: [], changed: [], feedback: null, baseline: { eventsLost } };
    this.setHorizon(tick, tick);
    this.readEvents(input, state);
    if (state.events.at(-1)?.tick !== tick) this.refuseCycles();
    const missing = new Set(this.tracks);
    readEntities(input, (id) => {
      const event = this.readRecord(input, { tick, kind: SHOW, id });
      missing.delete(event.track!);
      state.events.push(event);
      // A teleport may be among the lost events.
      if (!eventsLost) return;
      event.track!.noteJump(tick, this.rewindHorizon);
      state.events.push({ tick, kind: TELEPORT, track: event.track! });
    });
    for (const track of missing) state.events.push({ tick, kind: HIDE, track: this.forget(track) });
    this.readEvents(input, state);
    this.refuseCycles();
    this.newest = tick;
    this.mask = 0;
    return state;
  }

  /** Returns null for a delta that has been overtaken, or that has overtaken the state it is coded against. */
  readDelta(input: BitReader): QueuedState<K> | null {
    const { sendEvery } = this.welcome;
    const bases = readBases(input, this.newest, sendEvery);
    const { tick } = bases;
    if (this.newest === 0 || tick <= this.newest || bases.base > this.newest) return null;
    const budgeted = input.readBoolean();
    const feedback = readFeedback(input);
    const state: QueuedState<K> = { tick, events: [], changed: [], feedback, baseline: null };
    this.budgeted ||= budgeted;
    this.setHorizon(tick, bases.older);
    this.readEvents(input, state);
    this.refuseCycles();
    const tracks = this.inOrder.settle();
    readRuns(input, tracks.length, (first, end) => {
      const { changed } = state;
      for (let rank = first; rank < end; rank++) {
        const track = tracks[rank]!;
        const update = budgeted && track.access.role !== OWNER ? readHeldUpdate(input, tick) : null;
        if (update) this.readHeld(input, track, update, tick);
        else this.readBody(input, track, bases);
        changed.push(track);
      }
    });
    const gap = Math.min((tick - this.newest) / sendEvery, 16);
    this.mask = (((this.mask << 1) | 1) << (gap - 1)) & FULL_MASK;
    this.newest = tick;
    return state;
  }

  /** The states up to `tick` were not sent, since they are the same as the newest. */
  imply(tick: number): void {
    this.newest = tick;
    this.mask = FULL_MASK;
  }

  /** Versions are kept for later deltas, for playback, and for the shots that prediction may replay. */
  private setHorizon(tick: number, older: number): void {
    const { tickRate, sendEvery, maxRewindTicks } = this.welcome;
    const heldTicks = this.budgeted ? 2 * HELD_WINDOW_SECONDS * tickRate : 0;
    const { applied } = this.queue;
    this.horizon = Math.max(Math.min(older, applied) - heldTicks, tick - 20 * tickRate);
    this.rewindHorizon = Math.min(this.horizon, applied - maxRewindTicks - sendEvery - heldTicks);
  }

  protected commit(track: Track<K>, tick: number): void {
    track.history.commit(tick, track.kind.type.rewind ? this.rewindHorizon : this.horizon);
  }

  private readBody(input: BitReader, track: Track<K>, bases: DeltaBases): void {
    const { rows } = this.store;
    const { heads, words } = rows;
    const { head, sent: kind, since, access } = track;
    const baseTick = baseTickOf(bases, since);
    const base = rowAt(heads, words, head, baseTick);
    const older = rowAt(heads, words, head, olderTickOf(bases, since));
    kind.type.codec.readDelta(input, rows, spareOf(heads, head), base, older, bases.slope, access);
    const horizon = kind.type.rewind ? this.rewindHorizon : this.horizon;
    if (since === bases.tick || !tryCommit(heads, words, head, bases.tick, horizon)) this.commit(track, bases.tick);
    if (access.role === OWNER) this.readExact(input, track, track.exact!.rowAt(baseTick), bases.tick);
  }

  private readExact(input: BitReader, { sent, exact }: Track<K>, base: number, tick: number): void {
    sent.exactRows.read(input, this.store.rows, exact!.spare, base);
    exact!.commit(tick, this.horizon);
  }

  private readHeld(input: BitReader, track: Track<K>, { heldFor, bases }: HeldUpdate, tick: number): void {
    const { rows } = this.store;
    track.openTimeline(this.rewindHorizon).add(tick, this.newest, heldFor, this.welcome.sendEvery, this.rewindHorizon);
    if (bases) return this.readBody(input, track, bases);
    track.sent.type.codec.readWhole(input, rows, track.history.spare, track.access);
    this.commit(track, tick);
  }

  /** Events are repeated until they are acknowledged. One that is no later than the newest state has come before. */
  private readEvents(input: BitReader, state: QueuedState<K>): void {
    const { limits } = this;
    const { events } = state;
    const room = limits.maxQueuedEvents - this.queue.eventCount;
    this.observer?.beforeEvents(input);
    readEvents(input, state.tick, (header) => {
      const { tick } = header;
      const previousTick = events.length > 0 ? events[events.length - 1]!.tick : 0;
      if (tick < previousTick) throw new WireError("events are out of order");
      if (tick > previousTick) this.refuseCycles();
      if (tick <= this.newest) return this.skipEvent(input, header.kind);
      if (events.length >= room) throw new LimitError("maxQueuedEvents", limits);
      const event = this.readEvent(input, header);
      events.push(event);
      this.observer?.afterEvent(event);
    });
  }

  private readEvent(input: BitReader, header: EventHeader): QueuedEvent<K> {
    const { tick, kind, id } = header;
    if (kind === SPAWN || kind === SHOW) return this.readRecord(input, header);
    const rest = readPayloadOf(kind, input);
    if (kind === REPLY) return { tick, kind, id, ...rest };
    const track = this.byId.get(id);
    if (!track) throw new WireError(`an event names entity ${id}, which the client does not have`);
    if (kind === DESTROY || kind === HIDE) this.forget(track);
    if (kind === TELEPORT) track.noteJump(tick, this.rewindHorizon);
    if (rest?.header) this.noteParent(track, rest.header.parentId);
    return rest ? { tick, kind, track, ...rest } : { tick, kind, track };
  }

  private readRecord(input: BitReader, { tick, kind, id }: EventHeader): QueuedEvent<K> {
    const { limits } = this;
    const { rows } = this.store;
    const header = readRecordHeader(input, this.context);
    const { access } = header;
    const type = this.kindOf(header);
    let track = this.byId.get(id);
    if (!track) {
      if (this.byId.size >= limits.maxEntities) throw new LimitError("maxEntities", limits);
      this.byId.set(id, (track = new Track(id, type, tick, rows)));
      this.inOrder.add(track);
    } else if (track.sent !== type) throw new WireError("an entity has changed its class");
    else if (revealsSmoothField(type.type, track.access, access)) track.noteJump(tick, this.rewindHorizon);
    track.access = access;
    track.since = tick;
    track.held.at(-1)?.end(tick);
    this.noteParent(track, header.parentId);
    type.type.codec.readWhole(input, rows, track.history.spare, access);
    this.commit(track, tick);
    if (access.role === OWNER) {
      track.exact ??= new History(rows, type.exactRows);
      this.readExact(input, track, -1, tick);
    }
    return { tick, kind, track, header };
  }

  private skipEvent(input: BitReader, eventKind: number): void {
    if (eventKind !== SPAWN && eventKind !== SHOW) return void readPayloadOf(eventKind, input);
    const header = readRecordHeader(input, this.context);
    const kind = this.kindOf(header);
    const { rows, scratch } = this.store;
    kind.type.codec.readWhole(input, rows, scratch, header.access);
    if (header.access.role === OWNER) kind.exactRows.read(input, rows, scratch, -1);
  }

  private kindOf({ typeIndex }: RecordHeader): TrackedKind {
    const kind = this.kinds[typeIndex];
    if (!kind) throw new WireError("a record names a class that the schema does not have");
    return kind;
  }

  private noteParent(track: Track<K>, parentId: number): void {
    track.parentId = parentId;
    if (parentId !== 0) this.adopted.push(track);
  }

  /** Game code that walks up the parents would never finish. Within a tick, changes may come in any order. */
  private refuseCycles(): void {
    if (this.adopted.length === 0) return;
    const earlier = this.searches;
    for (const start of this.adopted) {
      const search = ++this.searches;
      let track: Track<K> | undefined = start;
      for (; track && track.search <= earlier; track = this.byId.get(track.parentId)) track.search = search;
      if (track?.search === search) throw new WireError("an entity is its own ancestor");
    }
    this.adopted = [];
  }

  private forget(track: Track<K>): Track<K> {
    track.known = false;
    this.byId.delete(track.id);
    this.inOrder.invalidate();
    return track;
  }
}

function readPayloadOf(kind: number, input: BitReader): Pick<QueuedEvent, "header" | "index" | "payload"> | null {
  if (kind === RELATE) return { header: readRelations(input) };
  const hasPayload = kind === RPC || kind === EDIT || kind === REPLY;
  return hasPayload ? readIndexedPayload(input) : null;
}
