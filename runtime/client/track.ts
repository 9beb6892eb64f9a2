import { History } from "../store/history.js";
import type { Rows } from "../store/rows.js";
import type { Access } from "../wire/access.js";
import type { Payload } from "../wire/bits/bit-writer.js";
import type { RecordHeader } from "../wire/messages/record.js";
import type { Kind } from "../world/schema/kinds.js";
import type { HeldTimeline } from "../world/simulation/held-timeline.js";
import type { ClientReplica } from "./client-replica.js";

/** What the server has said about an entity. It runs ahead of the entity, which changes only as playback gets there. */
export class Track {
  readonly history: History;
  exact: History | null = null;
  /** As of the newest state. */
  access!: Access;
  /** As of the newest state. */
  parentId: number = 0;
  /** The last search for a cycle of parents that came through here. */
  search: number = 0;
  /** The tick of the newest record. No delta reaches further back. */
  since: number = 0;
  /** False once the newest state is without it. */
  known: boolean = true;
  /** The recent ticks at which it jumped. */
  jumps: number[] = [];
  pace: HeldTimeline | null = null;
  /** Null until playback reaches its first record. */
  replica: ClientReplica | null = null;

  constructor(
    readonly id: number,
    readonly kind: Kind,
    readonly appearedAt: number,
    rows: Rows,
  ) {
    this.history = new History(rows, kind.type.codec);
  }
}

/** An event that waits for playback to reach its tick. Which members it has depends on its kind. */
export interface QueuedEvent {
  readonly tick: number;
  readonly kind: number;
  /** Missing from a reply. */
  readonly track?: Track;
  /** Of a record, or of a new owner and parent. */
  readonly header?: Partial<RecordHeader> & Pick<RecordHeader, "ownerId" | "parentId">;
  /** The RPC, the collection, or a reply's outcome. */
  readonly index?: number;
  readonly payload?: Payload;
  /** The request that a reply answers. */
  readonly id?: number;
}

/** A state that has been decoded and waits for playback. */
export interface QueuedState {
  readonly tick: number;
  readonly events: QueuedEvent[];
  /** How many of the events have been played. */
  played: number;
  readonly changed: Track[];
  /** Null for a delta. */
  readonly baseline: { readonly eventsLost: boolean } | null;
}
