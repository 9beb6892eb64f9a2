import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { packBaseline, writeBaselineBody, writeEntities } from "../../wire/messages/baseline.js";
import { DESTROY, type EncodedEvent, HIDE, RPC, SHOW } from "../../wire/messages/events.js";
import type { BudgetOptions } from "../../world/authority.js";
import type { GameRunner } from "../../world/reporter.js";
import { HELD_WINDOW_SECONDS } from "../../world/simulation/held-timeline.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { LoggedEvent } from "../events/event-log.js";
import { type EventPacker, EventQueue } from "../events/event-queue.js";
import type { EventRouter } from "../events/event-router.js";
import type { Masks } from "../masks/masks.js";
import type { Settings } from "../settings.js";
import { Sightings } from "../visibility/sightings.js";
import type { VisibleSet } from "../visibility/visible-set.js";
import { Acks } from "./acks.js";
import { Budget } from "./budget.js";
import type { EntityEncoder, Present } from "./entity-encoder.js";

/**
 * `new`: has had nothing. `live`: gets deltas. `behind`: needs a baseline, and its events are kept. `overflowed`:
 * needs a baseline, and its events are lost.
 */
export type FeedStatus = "new" | "live" | "behind" | "overflowed";

/** A whole state, ready to go. */
export interface Baseline {
  readonly message: Uint8Array;
  /** How many of its last events are ordinary RPCs and replies. */
  readonly calls: number;
}

/** The records of a baseline. */
export interface BaselineRecords {
  /** Those of its entities that have syncables or an `onSyncRequested`. */
  readonly answering: readonly ServerReplica[];
  readonly bits: Payload;
  /** The RPCs and replies that have waited for it. */
  readonly calls: readonly EncodedEvent[];
}

/** What one client holds and is owed, whether it is a player or a recording. */
export class Feed {
  status: FeedStatus = "new";
  queue: EventQueue = new EventQueue();
  budget: Budget | null = null;
  /** How many of the newest tick's last events are answers from `onSyncRequested`. */
  answerCount: number = 0;
  readonly acks: Acks;
  /** Null in a game without lag compensation. */
  readonly sightings: Sightings | null;
  /** This tick's events, while they wait for those answers. */
  private events: EncodedEvent[] = [];
  /** The budget that the game has set, which starts with the next state. */
  private nextBudget: Budget | null = null;

  constructor(
    readonly visible: VisibleSet,
    readonly masks: Masks,
    private readonly router: EventRouter,
    private readonly settings: Settings,
    private readonly entities: EntityEncoder,
    private readonly packer: EventPacker,
    private readonly runner: GameRunner,
  ) {
    this.acks = new Acks(settings.sendEvery);
    this.sightings = settings.hasRewinds ? new Sightings(settings.historyTicks) : null;
  }

  /** Whether the next baseline stands alone, with no events before it. */
  get startsAfresh(): boolean {
    return this.status === "new" || this.status === "overflowed";
  }

  get backlogBytes(): number {
    return this.queue.bytes + this.router.waitingBytes;
  }

  /** Whether a tick in which nothing happens leaves it as it is. */
  get isIdle(): boolean {
    return this.status === "live" && this.nextBudget === null && !this.router.isOwed;
  }

  /** What the game has set, or `Infinity`. */
  get budgetBytes(): number {
    return this.nextBudget?.options.bytes ?? Infinity;
  }

  setBudget(options: BudgetOptions | null): void {
    // Entities that have been held back need their own bases until they leave, so a budget is lifted, never removed.
    if (this.nextBudget) this.nextBudget.options = options ?? { bytes: Infinity };
    else if (options) this.nextBudget = new Budget(this.settings, this.visible, this.entities, this.runner, options);
    if (options) this.visible.requireList();
  }

  /** Settles the older base of the delta for `tick`, and returns it. No later delta reaches further back. */
  startState(tick: number): number {
    if (this.nextBudget !== this.budget) this.budget = this.acks.listener = this.nextBudget;
    return this.status === "live" ? this.acks.chooseOlder(tick) : tick;
  }

  /**
   * Follows what the client may see, and queues its events. Returns whether `answerLacks` must follow. `hasDoubts` says
   * that something in this tick may refer to an entity that is hidden from somebody.
   */
  follow(changes: TickChanges, events: readonly LoggedEvent[], hasDoubts: boolean): boolean {
    const { visible } = this;
    const hasChanged = visible.follow(changes);
    const mayMask = hasDoubts || hasChanged || visible.viewpoint.touched !== null;
    return this.route(
      changes,
      mayMask ? this.masks.follow(changes, events, this.oldestBase(changes.tick)) : events,
      hasChanged,
    );
  }

  /** Runs game code. */
  answerLacks(tick: number): void {
    const { length } = this.events;
    this.router.answerLacks(tick, this.events);
    this.answerCount = this.events.length - length;
    this.queueEvents();
  }

  /** Does `follow` and `answerLacks` for a tick that has not ended. It may be called in the middle of either step. */
  followOpenTick(changes: TickChanges, events: readonly LoggedEvent[]): void {
    if (!this.startsAfresh) this.answerLacks(changes.tick - 1);
    const hasChanged = this.visible.follow(changes);
    this.route(changes, this.masks.followOpenTick(changes, events), hasChanged);
    if (this.status === "live") this.router.noteUnfinished(changes.born);
    if (!this.startsAfresh) this.answerLacks(changes.tick);
    this.packer.finishTick();
  }

  /** `held` is for a time at which the visible set's own lists are not up to date. */
  writeRecords(tick: number, held?: readonly ServerReplica[]): BaselineRecords {
    const { visible, entities } = this;
    const isFirst = !visible.isStarted;
    if (isFirst) visible.start(tick);
    const replicas = held ?? visible.held();
    if (isFirst) this.masks.start(replicas, tick);
    const bits = new BitWriter(replicas.length * 4);
    const answering: ServerReplica[] = [];
    writeEntities(bits, replicas, (replica) => {
      entities.writeRecord(bits, replica, visible, visible.accessOf(replica)!);
      if (replica.kind.answersSyncRequests) answering.push(replica);
    });
    return { answering, bits, calls: this.startsAfresh ? this.router.takeWaiting(tick) : [] };
  }

  /** Runs game code. */
  finishBaseline(tick: number, { answering, bits, calls }: BaselineRecords): Baseline {
    const { router, status } = this;
    const answers: EncodedEvent[] = [];
    router.answerAll(answering, tick, answers);
    const body = writeBaselineBody(tick, status === "behind" ? this.queue.packs : [], bits, answers.concat(calls));
    return { message: packBaseline(body, status === "overflowed"), calls: calls.length };
  }

  /** A baseline is on its way, and the next delta builds on it alone. */
  noteBaseline(tick: number): void {
    this.status = "live";
    this.budget?.reset(tick);
    this.acks.noteBaseline(tick);
  }

  fallBehind(): void {
    if (this.status === "live") this.status = "behind";
  }

  dropEvents(): void {
    this.status = "overflowed";
    this.queue = new EventQueue();
    this.events = [];
    this.router.clear();
  }

  /** The client is a new page, which has nothing and has missed nothing. */
  startAfresh(): void {
    if (this.status !== "new") this.dropEvents();
    this.status = "new";
  }

  private route(changes: TickChanges, events: readonly LoggedEvent[], hasChanged: boolean): boolean {
    const { visible, router } = this;
    this.answerCount = 0;
    let hasLacks = false;
    if (hasChanged) {
      this.budget?.followChanges(changes.tick);
      this.sightings?.follow(visible, changes.tick);
    }
    if (this.startsAfresh) router.keepCalls(changes, events);
    else if (hasChanged || events.length > 0 || router.isOwed) {
      this.events = router.route(changes, events);
      if (hasChanged || changes.dead.length > 0) this.addLastFields(changes);
      hasLacks = router.hasLacks;
      if (!hasLacks) this.queueEvents();
    }
    if (changes.dead.length > 0) visible.forget(changes.dead);
    if (changes.isState && this.status === "live") visible.expire(this.acks.oldest);
    return hasLacks;
  }

  /** An RPC runs after the fields of its tick, so a destruction or a departure that it may arrive with brings them. */
  private addLastFields(changes: TickChanges): void {
    const { visible, events, acks } = this;
    const { tick } = changes;
    // Not the base: a state on the reliable channel is lost if its link breaks, and only its events are sent again.
    const since = acks.acked;
    const lastState = tick - this.settings.sendEvery;
    const candidates = changes.dead.filter((each) => each.calledAt > 0 && each.bornAt < tick);
    for (const replica of changes.isState && since < lastState ? visible.changes.keys() : []) {
      const hasLeft = replica.diedAt === 0 && replica.bornAt <= lastState && !visible.accessOf(replica);
      // A record names the present owner and parent, which may be a secret by now.
      if (replica.calledAt > since && hasLeft && !changes.touched.has(replica)) candidates.push(replica);
    }
    if (candidates.length === 0) return;
    const called = this.queue.calledAfter(since);
    for (const { kind, id } of events) if (kind === RPC) called.add(id);
    const owed = new Map(candidates.filter(({ id }) => called.has(id)).map((replica) => [replica.id, replica]));
    if (owed.size === 0) return;
    this.events = events.flatMap((event) => {
      const replica = owed.get(event.id);
      if (!replica || event.kind !== (replica.diedAt === 0 ? HIDE : DESTROY)) return event;
      if (event.kind === HIDE) return [this.recordAsLastSeen(replica, lastState, changes), event];
      // Parents are masked at states, and this one may be newer than the last.
      this.masks.maskParent(replica);
      return [this.entities.recordEvent(SHOW, replica, visible.accessOf(replica)!, visible, tick), event];
    });
  }

  /** Its masks have left with it, so a reference is masked if its target is hidden now, or may have been then. */
  private recordAsLastSeen(replica: ServerReplica, lastState: number, changes: TickChanges): EncodedEvent {
    const { visible, entities } = this;
    const values: Present = {
      peek: ({ history }) => history.rowAt(lastState),
      peekExact: ({ exact }) => exact!.rowAt(lastState),
    };
    return this.masks.inOpenTick(changes, (isHidden) =>
      entities.readingFrom(
        values,
        (id) => isHidden(id) || visible.mayHaveBeenRevealed(id, changes),
        () => entities.recordEvent(SHOW, replica, visible.changes.get(replica)!, visible, changes.tick),
      ),
    );
  }

  /** No body will be coded against an older tick, not even one that a budget has held back. */
  private oldestBase(tick: number): number {
    const heldTicks = this.nextBudget ? HELD_WINDOW_SECONDS * this.settings.tickRate : 0;
    return Math.min(this.status === "live" ? this.acks.oldest : tick, tick - heldTicks);
  }

  private queueEvents(): void {
    if (this.events.length === 0) return;
    this.queue.add(this.packer.pack(this.events));
    this.events = [];
  }
}
