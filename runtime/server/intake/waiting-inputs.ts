/** What a player has sent for the ticks to come: each controller's inputs, and what was on screen. */
import type { Rows } from "../../store/rows.js";
import { MAX_FRACTION_BITS, type ViewBuffer, type ViewTime } from "../../wire/messages/view-time.js";
import type { RowCodec } from "../../wire/values/codecs.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { TickRing } from "./tick-ring.js";

const FRACTION_STEPS = 1 << MAX_FRACTION_BITS;
const MAX_WORD = 2 ** 31 - 1;

export class WaitingInputs extends TickRing {
  /** The serial number of the newest message that had this controller. Idle messages repeat its last input. */
  standingIn: number = -1;
  /** The row of that input. */
  readonly standing: number;

  constructor(
    private readonly store: Rows,
    readonly controller: ServerReplica,
    readonly codec: RowCodec,
  ) {
    super(store, codec);
    this.standing = store.allocate(codec.size);
  }

  /** Keeps a copy of `row`. Returns false if the tick has an input already. */
  add(tick: number, now: number, row: number = this.standing): boolean {
    const place = this.open(tick, now);
    if (place >= 0) this.store.copy(this.codec, row, place);
    return place >= 0;
  }

  /** Returns false if that message has had the controller before. */
  setStanding(serial: number, row: number): boolean {
    if (this.standingIn === serial) return false;
    this.standingIn = serial;
    this.store.copy(this.codec, row, this.standing);
    return true;
  }

  override free(): void {
    super.free();
    this.store.free(this.standing, this.codec.size);
  }
}

export class WaitingViews extends TickRing {
  private readonly buffer: ViewBuffer = { from: 0, to: 0, fraction: 0 };

  constructor(private readonly store: Rows) {
    super(store, { size: 3, blobs: [] });
  }

  add(tick: number, now: number, { from, to, fraction }: ViewTime): void {
    const row = this.open(tick, now);
    if (row < 0) return;
    const { words } = this.store;
    words[row] = toWord(from);
    words[row + 1] = toWord(to);
    words[row + 2] = fraction * FRACTION_STEPS;
  }

  /** It holds until the next call that finds one. */
  get(tick: number): ViewTime | null {
    const row = this.find(tick);
    if (row < 0) return null;
    const { buffer } = this;
    const { words } = this.store;
    buffer.from = words[row]!;
    buffer.to = words[row + 1]!;
    buffer.fraction = words[row + 2]! / FRACTION_STEPS;
    return buffer;
  }
}

/** A client can name any tick. */
function toWord(tick: number): number {
  return Math.min(Math.max(tick, -MAX_WORD), MAX_WORD);
}
