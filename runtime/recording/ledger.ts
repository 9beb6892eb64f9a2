import type { TrackedKind } from "../client/entities/track.js";
import type { QueuedEvent } from "../client/playback/state-queue.js";
import type { StateObserver } from "../client/playback/state-reader.js";
import { type RowMeter, describedKind } from "../decoding/described-kind.js";
import { StateDecoder, type StreamSettings } from "../decoding/state-decoder.js";
import type { BitReader } from "../wire/bits/bit-reader.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import { DESTROY, EDIT, HIDE, RELATE, RPC, TELEPORT } from "../wire/messages/events.js";
import { Accounts, ClassAccounts } from "./accounts.js";
import type { Cost } from "./contents.js";

/** The messages come from this very server. */
const NO_LIMITS = { maxEntities: Infinity, maxBaselineBytes: Infinity, maxQueuedEvents: Infinity };

/** Reads each delta back as a client would, from its bytes alone, and charges every bit of it to an account. */
export class Ledger implements StateObserver<TrackedKind> {
  readonly accounts: Accounts = new Accounts();
  private readonly headers: Cost = this.accounts.open(null, "overhead", "state headers");
  private readonly runs: Cost = this.accounts.open(null, "overhead", "which entities changed");
  private readonly padding: Cost = this.accounts.open(null, "overhead", "padding to whole bytes");
  private readonly replies: Cost = this.accounts.open(null, "overhead", "replies to requests");
  private readonly classes: Map<TrackedKind, ClassAccounts> = new Map();
  private readonly decoder: StateDecoder;
  private input!: BitReader;
  /** The position up to which bits have been charged. */
  private mark: number = 0;

  constructor(schema: SchemaLayout, { tickRate, sendEvery, groups }: StreamSettings) {
    for (const layout of schema.classes) {
      const accounts = new ClassAccounts(this.accounts, layout);
      this.classes.set(describedKind(layout, this.meterFor(accounts)), accounts);
    }
    this.decoder = new StateDecoder([...this.classes.keys()], { tickRate, sendEvery, groups }, NO_LIMITS, this);
  }

  /** Takes note of the entities in the opening baseline, whose bits are not charged. */
  open(message: Uint8Array): void {
    this.decoder.pass(message);
    this.accounts.take();
  }

  /** For each delta after the opening, in order. `base` is the tick of the state before it, even if that was left out. */
  measure(message: Uint8Array, base: number): void {
    this.decoder.imply(base);
    this.mark = 0;
    this.decoder.pass(message);
    this.charge(this.runs, 0);
    this.padding.bits += this.input.bitsLeft;
  }

  /** The number of events counts as part of the header. */
  beforeEvents(input: BitReader): void {
    const { position } = (this.input = input);
    input.readCount();
    this.charge(this.headers, 1);
    input.position = position;
  }

  afterEvent({ kind, track, index }: QueuedEvent<TrackedKind>): void {
    if (!track) return this.charge(this.replies, 1);
    const accounts = this.classes.get(track.kind)!;
    if (kind === RPC) this.charge(accounts.rpcs[index!]!, 1);
    else if (kind === EDIT) this.charge(accounts.collections[index!]!, 1);
    else if (kind === TELEPORT) this.charge(accounts.teleports, 1);
    else if (kind === RELATE) this.charge(accounts.relations, 1);
    else if (kind === DESTROY || kind === HIDE) this.charge(accounts.departures, 1);
  }

  private meterFor(accounts: ClassAccounts): RowMeter {
    return {
      startRecord: () => this.charge(accounts.arrivals, 1),
      startBody: () => {
        this.charge(this.runs, 0);
        accounts.updates.count++;
      },
      chargeWord: (word) => this.charge(accounts.ofWord(word), 0),
      chargeExact: (index) => this.charge(accounts.ofExactValue(index), 0),
    };
  }

  /** Charges all that has been read since the last charge. */
  private charge(cost: Cost, count: number): void {
    cost.count += count;
    cost.bits += this.input.position - this.mark;
    this.mark = this.input.position;
  }
}
