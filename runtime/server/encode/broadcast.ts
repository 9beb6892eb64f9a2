import type { Rows } from "../../store/rows.js";
import type { RecordContext } from "../../wire/messages/record.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Capture, Demand } from "../capture/capture.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { EventLog, LoggedEvent } from "../events/event-log.js";
import { EventPacker } from "../events/event-queue.js";
import { EventRouter } from "../events/event-router.js";
import type { Rpcs } from "../events/rpcs.js";
import { Masks } from "../masks/masks.js";
import { References } from "../masks/references.js";
import type { Settings } from "../settings.js";
import type { Grid } from "../visibility/grid.js";
import type { VisibilityRule } from "../visibility/rule.js";
import type { Viewpoint } from "../visibility/viewpoint.js";
import { VisibleSet } from "../visibility/visible-set.js";
import { DeltaEncoder } from "./delta-encoder.js";
import type { Doze, SilentReceiver } from "./doze.js";
import { EntityEncoder } from "./entity-encoder.js";
import { type Baseline, type BaselineRecords, Feed } from "./feed.js";
import { SharedMessages } from "./shared-messages.js";
import { Slab } from "./slab.js";

/** About as many records go into the baselines of one state. The other baselines wait for the next. */
const RECORDS_A_STATE = 50_000;
/** However many baselines are due, they are all sent within this time. */
const BASELINE_WAIT_SECONDS = 2;
const NO_BASELINES: ReadonlyMap<Receiver, Baseline> = new Map();

/** One who gets the states: a player, or a recording. */
export interface Receiver extends SilentReceiver {
  readonly feed: Feed;
  /** Asked at each state, once the feed has followed the tick. It must not run game code. */
  wantsBaseline(tick: number): boolean;
  /** Sends the baseline that it asked for, a delta, or nothing. It must not throw. */
  send(tick: number, baseline: Baseline | null, deltas: SharedMessages): void;
  /** Sends what has been written since the last state. Nothing follows it. */
  sendLast(farewell: LastState): void;
}

/** Writes a receiver's last state, or gives null if it lacks nothing. */
export interface LastState {
  write(feed: Feed): Uint8Array | null;
}

/** A tick whose events are queued, but for those that only game code can give. */
export interface RoutedTick {
  readonly receivers: readonly Receiver[];
  readonly lacking: readonly Feed[];
  readonly records: readonly (readonly [Receiver, BaselineRecords])[];
}

/** The receivers of one state, and the baselines that are ready for them. */
export interface PreparedState {
  readonly receivers: readonly Receiver[];
  readonly baselines: ReadonlyMap<Receiver, Baseline>;
}

/** Steps 5 to 7: takes each tick to all receivers. */
export class Broadcast {
  /** Replaced on each change. */
  receivers: readonly Receiver[] = [];
  readonly deltas: DeltaEncoder;
  readonly messages: SharedMessages;
  readonly entities: EntityEncoder;
  private readonly references: References;
  private readonly packer: EventPacker = new EventPacker();
  /** How many baselines each state must send for those that wait to be gone in time. */
  private baselineQuota: number = 0;

  constructor(
    private readonly settings: Settings,
    rows: Rows,
    context: RecordContext,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly capture: Pick<Capture, "common" | "changeLog">,
    private readonly rule: VisibilityRule,
    private readonly grid: Grid,
    private readonly log: Pick<EventLog, "serial">,
    private readonly rpcs: Rpcs,
    private readonly runner: GameRunner,
    readonly doze: Doze,
  ) {
    const { common, changeLog } = capture;
    const slab = new Slab();
    this.entities = new EntityEncoder(rows, context);
    this.references = new References(rows, replicas, rule);
    this.deltas = new DeltaEncoder(settings.sendEvery, rows, common, changeLog, this.entities, rule.plainAccess, slab);
    this.messages = new SharedMessages(settings.sendEvery, this.deltas, slab);
  }

  /** A feed of all that happens from now on, as seen from `viewpoint`. */
  createFeed(viewpoint: Viewpoint): Feed {
    const visible = new VisibleSet(viewpoint, this.rule, this.grid, this.capture.common, this.replicas);
    const masks = new Masks(visible, this.references);
    const router = new EventRouter(visible, this.replicas, this.entities, this.rpcs, masks, this.log.serial);
    return new Feed(visible, masks, router, this.settings, this.entities, this.packer, this.runner);
  }

  add(receiver: Receiver): void {
    this.doze.end();
    this.receivers = [...this.receivers, receiver];
  }

  remove(receiver: Receiver): void {
    this.doze.end();
    this.receivers = this.receivers.filter((other) => other !== receiver);
  }

  /** Settles each receiver's bases for this state. Returns null if there is no receiver. */
  chooseBases(tick: number): Demand | null {
    let oldestBase = tick - this.settings.sendEvery;
    let hasBudgets = false;
    if (this.doze.isOn) return { oldestBase, hasBudgets };
    for (const { feed } of this.receivers) {
      oldestBase = Math.min(oldestBase, feed.startState(tick));
      hasBudgets ||= feed.budget !== null;
    }
    return this.receivers.length > 0 ? { oldestBase, hasBudgets } : null;
  }

  /** Step 5: gives every feed the tick, and writes all records. No game code runs, so all get the same world. */
  route(changes: TickChanges, events: readonly LoggedEvent[]): RoutedTick {
    const { receivers, references } = this;
    const { tick, isState } = changes;
    const hasDoubts = references.follow(changes, this.capture.changeLog.entryFor(tick), events);
    const lacking: Feed[] = [];
    const due: Receiver[] = [];
    for (const receiver of isState || hasDoubts || events.length > 0 || changes.young.size > 0 ? receivers : []) {
      if (receiver.feed.follow(changes, events, hasDoubts)) lacking.push(receiver.feed);
      if (isState && receiver.wantsBaseline(tick)) due.push(receiver);
    }
    this.entities.finishTick();
    const turns = isState ? this.takeTurns(due) : [];
    const records = turns.map((each) => [each, each.feed.writeRecords(tick)] as const);
    references.finishTick(changes);
    return { receivers, lacking, records };
  }

  /** Step 6: runs `onSyncRequested` for all that clients have gained, and finishes the baselines. */
  answer(tick: number, { receivers, lacking, records }: RoutedTick): PreparedState {
    for (const feed of lacking) feed.answerLacks(tick);
    this.packer.finishTick();
    if (records.length === 0) return { receivers, baselines: NO_BASELINES };
    const baselines = new Map<Receiver, Baseline>();
    for (const [receiver, each] of records) baselines.set(receiver, receiver.feed.finishBaseline(tick, each));
    return { receivers, baselines };
  }

  /** Step 7. */
  send(tick: number, { receivers, baselines }: PreparedState): void {
    const { deltas, messages } = this;
    const listed: Feed[] = [];
    const broad: Feed[] = [];
    deltas.startState(tick);
    messages.startState(tick);
    for (const [receiver, baseline] of baselines) receiver.send(tick, baseline, messages);
    for (const { feed } of receivers) {
      if (feed.budget || feed.status !== "live" || feed.acks.sent >= tick) continue;
      if (feed.visible.isListed) listed.push(feed);
      else if (feed.acks.isSteadyOnDatagrams(tick)) broad.push(feed);
    }
    if (listed.length + broad.length > 0) deltas.prefetch(listed, broad);
    for (const receiver of receivers)
      if (baselines.size === 0 || !baselines.has(receiver)) receiver.send(tick, null, messages);
  }

  /** Those whose baselines fit in this state, so that a crowd that joins at once does not stall the game. */
  private takeTurns(due: readonly Receiver[]): readonly Receiver[] {
    const { tickRate, sendEvery } = this.settings;
    const quota = Math.ceil((due.length * sendEvery) / (BASELINE_WAIT_SECONDS * tickRate));
    this.baselineQuota = due.length > 0 ? Math.max(this.baselineQuota, quota) : 0;
    // With an interest, most entities cost a glance and no record.
    const costOf = ({ feed }: Receiver): number => 50 + this.replicas.size / (feed.visible.viewpoint.interest ? 10 : 1);
    let spent = 0;
    return due.filter((receiver, turn) => (spent += costOf(receiver)) <= RECORDS_A_STATE || turn < this.baselineQuota);
  }
}
