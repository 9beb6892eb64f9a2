import type { ServerReplica } from "../server/entities/server-replica.js";
import type { ServerTools } from "../server/tools.js";
import type { VisibleSet } from "../server/visibility/visible-set.js";
import { OWNER } from "../wire/access.js";
import { type DeltaBases, readBases, readFeedback, readRuns } from "../wire/messages/delta.js";
import {
  EDIT,
  type EventHeader,
  RELATE,
  REPLY,
  RPC,
  SHOW,
  SPAWN,
  TELEPORT,
  readEvents,
} from "../wire/messages/events.js";
import { TYPE_BITS } from "../wire/messages/message-type.js";
import { type RecordContext, readRecordHeader, recordContext } from "../wire/messages/record.js";
import { Accounts, ClassAccounts } from "./accounts.js";
import type { Cost } from "./contents.js";
import { FieldMeter, WatchedReader } from "./field-meter.js";

/** Reads each delta back as a client would, and charges every bit of it to an account. */
export class Ledger {
  readonly accounts: Accounts = new Accounts();
  private readonly headers: Cost = this.accounts.open(null, "overhead", "state headers");
  private readonly runs: Cost = this.accounts.open(null, "overhead", "which entities changed");
  private readonly padding: Cost = this.accounts.open(null, "overhead", "padding to whole bytes");
  private readonly replies: Cost = this.accounts.open(null, "overhead", "replies to requests");
  /** By the index of the class. */
  private readonly classes: readonly ClassAccounts[];
  private readonly meters: readonly FieldMeter[];
  /** For each entity that the recording has, the index of its class. */
  private readonly classOf: Map<number, number> = new Map();
  private readonly context: RecordContext;
  private input!: WatchedReader;
  /** The position up to which bits have been charged. */
  private mark: number = 0;

  constructor(
    private readonly core: Pick<ServerTools, "kinds" | "settings" | "rows">,
    private readonly scope: VisibleSet,
  ) {
    const { kinds, settings } = core;
    this.classes = kinds.all.map((kind) => new ClassAccounts(this.accounts, kind));
    this.meters = kinds.all.map((kind) => new FieldMeter(kind.type.codec, kind.exactRows, settings.groups.length));
    this.context = recordContext(kinds.all.length, settings.groups);
  }

  /** Takes note of the entities in the opening baseline. */
  open(): void {
    for (const { id, kind } of this.scope.held()) this.classOf.set(id, kind.index);
  }

  /** For a delta that has just been composed. */
  measure(message: Uint8Array, tick: number): void {
    const input = (this.input = WatchedReader.fromBytes(message));
    this.mark = 0;
    input.readBits(TYPE_BITS);
    const frame = readBases(input, tick, this.core.settings.sendEvery);
    // A recording has no budget and no feedback.
    input.readBoolean();
    readFeedback(input);
    const eventsAt = input.position;
    input.readCount();
    this.charge(this.headers, 1);
    input.position = eventsAt;
    readEvents(input, tick, (header) => this.measureEvent(header));
    const replicas = this.scope.held();
    readRuns(input, replicas.length, (rank) => this.measureBody(replicas[rank]!, frame));
    this.charge(this.runs, 0);
    this.padding.bits += input.bitsLeft;
  }

  private measureEvent({ kind, id }: EventHeader): void {
    const { input } = this;
    if (kind === SPAWN || kind === SHOW) return this.measureRecord(id);
    if (kind === REPLY) return this.measurePayload(() => this.replies);
    const accounts = this.classes[this.classOf.get(id)!]!;
    if (kind === RPC) this.measurePayload((index) => accounts.rpcs[index]!);
    else if (kind === EDIT) this.measurePayload((index) => accounts.collections[index]!);
    else if (kind === TELEPORT) this.charge(accounts.teleports, 1);
    else if (kind === RELATE) {
      input.readCount();
      input.readCount();
      this.charge(accounts.relations, 1);
    } else {
      this.classOf.delete(id);
      this.charge(accounts.departures, 1);
    }
  }

  private measurePayload(accountOf: (index: number) => Cost): void {
    const account = accountOf(this.input.readCount());
    this.input.readPayload();
    this.charge(account, 1);
  }

  private measureRecord(id: number): void {
    const { input } = this;
    const { typeIndex, access } = readRecordHeader(input, this.context);
    const accounts = this.classes[typeIndex]!;
    const meter = this.meters[typeIndex]!;
    this.classOf.set(id, typeIndex);
    this.charge(accounts.arrivals, 1);
    meter.readWhole(input, access, accounts.chargeWord);
    if (access.role === OWNER) meter.readExact(input, accounts.chargeExact);
    this.mark = input.position;
  }

  private measureBody(replica: ServerReplica, frame: DeltaBases): void {
    const { input, scope } = this;
    const { history, kind } = replica;
    const accounts = this.classes[kind.index]!;
    const meter = this.meters[kind.index]!;
    const access = scope.accessOf(replica)!;
    const since = scope.entries.of(replica)?.since ?? replica.bornAt;
    const base = history.rowAt(Math.max(frame.base, since));
    this.charge(this.runs, 0);
    accounts.updates.count++;
    meter.setBases(this.core.rows, base, since > frame.older ? base : history.rowAt(frame.older));
    meter.readDelta(input, frame.slope, access, accounts.chargeWord);
    if (access.role === OWNER) meter.readExact(input, accounts.chargeExact);
    this.mark = input.position;
  }

  /** Charges all that has been read since the last charge. */
  private charge(cost: Cost, count: number): void {
    cost.count += count;
    cost.bits += this.input.position - this.mark;
    this.mark = this.input.position;
  }
}
