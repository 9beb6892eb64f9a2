import { HEARTBEAT_MS, type Hush, NO_HUSH } from "../../wire/messages/quiet.js";
import type { Settings } from "../settings.js";
import type { TickClock } from "../tick-clock.js";
import type { NewsSource } from "./delta-encoder.js";
import type { Feed } from "./feed.js";

/** A silence starts once nothing has changed for this long. After a change, the server does not look for as long. */
const CALM_MS = 250;
/** So many heartbeats fit in `limits.timeoutMs`. */
const HEARTBEATS_A_TIMEOUT = 4;

/** What a player's inputs mean for a silence. */
export interface InputActivity {
  /** States must flow up to this tick, since an input has changed. */
  readonly busyUntil: number;
  /** For how long an input lasts unless a silent client renews it, or 0 if it need not. */
  readonly holdTicks: number;
}

/**
 * Decides when one player needs no states.
 *
 * A run of states that each say "a silence follows" starts it. Once the client is certain to get one of them, a state
 * with no news is not sent. It is _implied_: both sides count it as kept, so the next delta builds on the tick before it.
 */
export class Silence {
  /** The first state of that run, or 0 while states flow. */
  private since: number = 0;
  /** No silence starts before this tick. */
  private notBefore: number = 0;
  /** The newest implied state, and the start of its run. */
  private impliedAt: number = 0;
  private impliedSince: number = 0;
  /** The tick of the last state or heartbeat that was sent. */
  private spokeAt: number = 0;
  /** Written by `PlayerSender`: the client wants a heartbeat at the next state. */
  isAsked: boolean = false;
  /** Whether the state that is being sent may say that a silence follows. */
  private mayBeLast: boolean = false;
  /** The newest state or heartbeat that has told the client of a silence. */
  announcedAt: number = 0;
  /** The newest implied state of a silence that the client has acknowledged. */
  confirmedAt: number = 0;
  private readonly calmTicks: number;
  readonly heartbeatTicks: number;

  constructor(
    private readonly feed: Feed,
    private readonly settings: Settings,
    private readonly clock: Pick<TickClock, "tick" | "slippedAt">,
    private readonly inputs: InputActivity,
  ) {
    this.calmTicks = settings.ticksIn(CALM_MS);
    this.heartbeatTicks = settings.ticksIn(Math.min(HEARTBEAT_MS, settings.limits.timeoutMs / HEARTBEATS_A_TIMEOUT));
  }

  get isOn(): boolean {
    return this.since > 0;
  }

  /** Whether the next delta builds on a state that was not sent. */
  get isBaseImplied(): boolean {
    return this.feed.acks.base === this.impliedAt;
  }

  /** A datagram could then overtake the state that makes its base known. */
  get needsOrder(): boolean {
    return this.isBaseImplied && this.feed.acks.acked < this.impliedSince;
  }

  /** Whether a client with this newest state knows of the present silence. */
  isKnownAt(newestState: number): boolean {
    return this.since > 0 && newestState >= this.since;
  }

  /** States flow for at least this long. */
  end(ms: number): void {
    this.since = 0;
    this.notBefore = Math.max(this.notBefore, this.clock.tick + this.settings.ticksIn(ms));
  }

  /** Is asked at every state of a live feed. Returns whether the state is implied, and so must not be sent. */
  passes(tick: number, news: NewsSource, hasDatagrams: boolean): boolean {
    const { feed, since } = this;
    const { acks } = feed;
    this.mayBeLast = false;
    if (since === 0 && tick < this.notBefore - this.calmTicks) return false;
    const isBusy = tick <= this.inputs.busyUntil;
    if (isBusy || news.hasNews(feed)) {
      // Many changes come alone, such as a move on a board. The silence then goes on after one state.
      this.mayBeLast = !isBusy && since > 0 && this.impliedAt === tick - this.settings.sendEvery;
      this.since = 0;
      if (!this.mayBeLast) this.end(2 * CALM_MS);
      return false;
    }
    this.mayBeLast = since > 0 || (tick >= this.notBefore && acks.hasBaseline);
    if (since === 0 || (acks.acked < since && (hasDatagrams || acks.sentReliably < since))) return false;
    this.imply(tick);
    return true;
  }

  imply(tick: number): void {
    const { acks } = this.feed;
    acks.imply((this.impliedAt = tick));
    this.impliedSince = this.since;
    if (acks.acked >= this.since) this.confirmedAt = tick;
  }

  /** The first tick after the state of `tick` in which there may be anything to send, if nothing happens. */
  lastsUntil(tick: number): number {
    return this.isOn && this.confirmedAt === tick && !this.isAsked ? this.spokeAt + this.heartbeatTicks : 0;
  }

  /** For an implied state. A client's clocks must hear at once that the server has paused. */
  takeHeartbeat(tick: number): boolean {
    const { spokeAt } = this;
    if (tick - spokeAt < this.heartbeatTicks && !this.isAsked && this.clock.slippedAt <= spokeAt) return false;
    this.isAsked = false;
    this.spokeAt = this.announcedAt = tick;
    return true;
  }

  /** For a state that has been encoded, and is about to be sent. `isComplete` says that it leaves nothing for later. */
  takeHush(tick: number, isComplete: boolean): Hush {
    const isLast = this.mayBeLast && isComplete;
    const followsSilence = this.isBaseImplied;
    this.isAsked = false;
    this.spokeAt = tick;
    this.since = isLast ? this.since || tick : 0;
    if (isLast) this.announcedAt = tick;
    return isLast || followsSilence
      ? { isLast, followsSilence, holdTicks: isLast ? this.inputs.holdTicks : 0 }
      : NO_HUSH;
  }
}
