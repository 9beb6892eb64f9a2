import { History } from "../../store/history.js";
import type { RowLayout, Rows } from "../../store/rows.js";
import type { Access, Audience } from "../../wire/access.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import type { RowCodec } from "../../wire/values/codecs.js";
import type { ExactRows } from "../../wire/values/exact-rows.js";
import type { Replica } from "../../world/replica.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { EntityType } from "../../world/schema/protocol.js";
import { HeldTimeline } from "../../world/simulation/held-timeline.js";

/** What it takes to read the states of a class. Generated code has it, and so has a class's layout. */
export interface TrackedKind {
  readonly type: Pick<EntityType, "view"> & {
    /** Set if a shot may rewind it. */
    readonly rewind: object | null;
    readonly codec: RowLayout & Pick<RowCodec, "readWhole" | "readDelta">;
    readonly fields: readonly { readonly audience: Audience }[];
  };
  readonly exactRows: RowLayout & Pick<ExactRows, "read">;
  /** For a class of another schema: the client's class that takes it. The rows of this one start with those of that. */
  readonly own?: TrackedKind | undefined;
}

/** What the server has said about an entity. It runs ahead of the entity, which changes only as playback gets there. */
export class Track<K extends TrackedKind = Kind> {
  readonly kind: K;
  readonly history: History;
  /** The history's. A loop over many tracks then touches one object less for each. */
  readonly head: number;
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
  /** The recent spells in which a budget has held it back, oldest first. */
  held: HeldTimeline[] = [];
  /** Null until playback reaches its first record. Playback writes this, and the reader all the rest. */
  replica: Replica | null = null;

  constructor(
    readonly id: number,
    /** What its states are read with. */
    readonly sent: TrackedKind,
    readonly appearedAt: number,
    rows: Rows,
  ) {
    this.kind = (sent.own ?? sent) as K;
    this.history = new History(rows, sent.type.codec);
    this.head = this.history.head;
  }

  noteJump(tick: number, horizon: number): void {
    this.jumps = [...this.jumps.filter((jump) => jump > horizon && jump < tick), tick];
  }

  /** The timeline for an update that a budget has held back. */
  openTimeline(horizon: number): HeldTimeline {
    if (this.held.at(-1)?.endedAt !== Infinity)
      this.held = [...this.held.filter((each) => each.endedAt > horizon), new HeldTimeline(this.history.changedAt)];
    return this.held.at(-1)!;
  }

  free(): void {
    this.history.free();
    this.exact?.free();
  }
}

/** How far playback has come. */
export interface PlaybackPosition {
  /** The tick of the last state that was applied. */
  readonly applied: number;
  /** The same, except that it runs on through a silence. It never goes back, even if the silence had ended unheard. */
  readonly tick: number;
  /** What is on screen. */
  readonly view: ViewTime;
}
