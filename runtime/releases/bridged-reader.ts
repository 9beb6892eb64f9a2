import type { EntityRows } from "../client/entities/entity-rows.js";
import type { Track } from "../client/entities/track.js";
import type { QueuedEvent, QueuedState, StateQueue } from "../client/playback/state-queue.js";
import { type ReaderLimits, StateReader } from "../client/playback/state-reader.js";
import { storeFor } from "../decoding/reader-store.js";
import type { Rows } from "../store/rows.js";
import { type Access, OWNER, admits } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { DESTROY, EDIT, HIDE, RPC, SHOW, SPAWN } from "../wire/messages/events.js";
import type { RecordHeader } from "../wire/messages/record.js";
import type { Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { BridgedCollections } from "./bridged-collections.js";
import type { BridgedKind } from "./bridged-kind.js";
import type { ClassBridge } from "./class-bridge.js";
import { defaultOf } from "./defaults.js";
import type { Fitter } from "./fitter.js";
import { NOTHING } from "./notes.js";
import { fitPayload } from "./payloads.js";
import { putTree, treeAt } from "./trees.js";

/** What a reader needs of the two schemas. */
export interface ReaderSchema {
  /** In the server's order. */
  readonly classes: readonly ClassBridge[];
  readonly toClient: Fitter;
  readonly ownGroups: (sent: readonly boolean[]) => boolean[];
  /** Sees each state once it has been rewritten. */
  inspect?(state: QueuedState): void;
}

/** The client's own reader, run on the server's classes. It then rewrites each state in the client's terms. */
export class BridgedReader extends StateReader {
  private readonly rows: Rows;
  private readonly collections: WeakMap<Track, BridgedCollections> = new WeakMap();
  /** Those whose collections may need their contents at the end of the tick that is being rewritten. */
  private readonly touched: Set<Track> = new Set();

  constructor(
    private readonly schema: ReaderSchema,
    welcome: Pick<Welcome, "tickRate" | "sendEvery" | "maxRewindTicks" | "groups">,
    limits: ReaderLimits,
    { rows }: Pick<EntityRows, "rows">,
    queue: Pick<StateQueue, "applied" | "eventCount">,
  ) {
    const kinds = schema.classes.map(({ kind }) => kind);
    super(kinds, welcome, limits, storeFor(kinds, rows), queue);
    this.rows = rows;
  }

  /** The server's index of an entity's class, as of the newest state. */
  classOf(id: number): number | undefined {
    return (this.byId.get(id)?.sent as BridgedKind | undefined)?.index;
  }

  override readBaseline(message: Uint8Array): QueuedState {
    return this.rewrite(super.readBaseline(message));
  }

  override readDelta(input: BitReader): QueuedState | null {
    const state = super.readDelta(input);
    return state && this.rewrite(state);
  }

  private bridgeOf({ sent }: Track): ClassBridge {
    return this.schema.classes[(sent as BridgedKind).index]!;
  }

  protected collectionsOf(track: Track): BridgedCollections {
    const { collections } = this;
    if (!collections.has(track)) {
      collections.set(track, new BridgedCollections(this.bridgeOf(track), this.schema.toClient, this.rows));
    }
    return collections.get(track)!;
  }

  protected rewrite(state: QueuedState): QueuedState {
    const { events, changed } = state;
    const edited = new Set<Track>();
    let tick = 0;
    for (const event of events.splice(0)) {
      if (event.tick > tick) this.finishTick(tick, events);
      tick = event.tick;
      const own = event.track ? this.rewriteEvent(event, event.track, edited) : event;
      if (own) events.push(own);
    }
    if (tick < state.tick) this.finishTick(tick, events);
    if (edited.size > 0) this.addVersions(edited, state);
    let kept = 0;
    for (let i = 0; i < changed.length; i++) {
      const track = changed[i]!;
      if (!track.sent.own) continue;
      changed[kept++] = track;
      this.fitRow(track, state.tick, track.access);
    }
    changed.length = kept;
    this.finishTick(state.tick, events);
    this.schema.inspect?.(state);
    return state;
  }

  /** An edit changes the row where the client has a field for the collection. */
  private addVersions(edited: Set<Track>, { tick, changed }: QueuedState): void {
    for (const track of changed) edited.delete(track);
    for (const track of edited) {
      if (!track.known) continue;
      this.rows.copy(track.sent.type.codec, track.history.latest, track.history.spare);
      this.commit(track, tick);
      changed.push(track);
    }
  }

  private finishTick(tick: number, events: QueuedEvent[]): void {
    if (this.touched.size === 0) return;
    for (const track of this.touched) this.collectionsOf(track).refresh(track, tick, events);
    this.touched.clear();
  }

  protected fitRow(track: Track, tick: number, access: Access): void {
    const { rows } = this;
    const { kind, fields, fillsCollections } = this.bridgeOf(track);
    if (fields.length === 0 && access.role !== OWNER && !fillsCollections) return;
    const { toClient } = this.schema;
    const row = track.history.rowAt(tick);
    for (let i = 0; i < fields.length; i++) {
      const { from, to, fresh, audience, regrid } = fields[i]!;
      if (!admits(audience, access)) putTree(to.layout!, rows, row, to.blank!());
      else if (!regrid?.move(rows.words, row)) {
        const sent = from.layout ? treeAt(from.layout, rows, row) : this.collectionsOf(track).treeOf(from, row);
        const tree = toClient.convert(from, to, sent, fresh);
        putTree(to.layout!, rows, row, tree === NOTHING ? defaultOf(to, fresh) : tree);
      }
    }
    if (access.role === OWNER) kind.fitExact(rows, row, track.exact!.rowAt(tick));
    if (!fillsCollections) return;
    this.collectionsOf(track).noteChange(row, access);
    this.touched.add(track);
  }

  /** Returns null for an event that has no place. */
  protected rewriteEvent(event: QueuedEvent, track: Track, edited: Set<Track>): QueuedEvent | null {
    const { kind } = event;
    if (!track.sent.own) {
      if (kind === DESTROY || kind === HIDE) track.free();
      return null;
    }
    if (kind === SPAWN || kind === SHOW) return this.rewriteRecord(event, track);
    if (kind === RPC) return this.rewriteCall(event, track);
    return kind === EDIT ? this.rewriteEdit(event, track, edited) : event;
  }

  private rewriteRecord(event: QueuedEvent, track: Track): QueuedEvent {
    const header = event.header as RecordHeader;
    const access = { role: header.access.role, groups: this.schema.ownGroups(header.access.groups) };
    if (this.collections.has(track)) {
      this.collectionsOf(track).takeRecord(track, header.access, access);
      this.touched.add(track);
    }
    this.fitRow(track, event.tick, header.access);
    return { ...event, header: { ...header, typeIndex: track.kind.index, access } };
  }

  /** A call with an argument that has no place is skipped, since it would tell of something that has not happened. */
  private rewriteCall(event: QueuedEvent, track: Track): QueuedEvent | null {
    const link = this.bridgeOf(track).rpcs[event.index!];
    if (!link) return null;
    const { index, from, to, isSame } = link;
    if (isSame) return { ...event, index };
    const payload = fitPayload(this.schema.toClient, from, to, BitReader.fromPayload(event.payload!));
    return payload ? { ...event, index, payload } : null;
  }

  private rewriteEdit(event: QueuedEvent, track: Track, edited: Set<Track>): QueuedEvent | null {
    const { sent, collections, reshaped } = this.bridgeOf(track);
    const { index = 0, payload } = event;
    if (!sent.syncables[index]?.item) throw new WireError("an edit names no collection");
    const link = collections.find(({ from, takesEdits }) => takesEdits && from.holder === index);
    if (!link && !reshaped.has(index)) return null;
    if (link?.isSame) return { ...event, index: link.to.holder! };
    const own = this.collectionsOf(track).takeEdit(index, payload!, link);
    (link ? this.touched : edited).add(track);
    return own ? { ...event, index: link!.to.holder!, payload: own } : null;
  }
}
