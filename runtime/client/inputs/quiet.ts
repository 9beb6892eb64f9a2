import { NO_STAMP } from "../../wire/messages/input.js";
import {
  type Heartbeat,
  type Hush,
  MAX_SILENCE_MS,
  NO_HUSH,
  renewalGap,
  writeQuietAck,
} from "../../wire/messages/quiet.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import type { Clocks } from "../clocks/clocks.js";
import type { Track } from "../entities/track.js";
import type { Session } from "../session/session.js";
import type { InputHistory } from "./input-history.js";
import type { InputSender, Received } from "./input-sender.js";

/** So many messages in a row that come off their time mean a new route or a clock that has moved, and not a stall. */
const OFF_TIME_MESSAGES = 3;
/** The clocks are then set anew from this many heartbeats. */
const SAMPLES = 4;
/** A question that has had no answer is repeated after this long. */
const ASK_MS = 250;

interface HeardState {
  readonly tick: number;
  readonly changed: readonly Track[];
  readonly events: readonly { readonly track?: Track }[];
}

/**
 * The client's side of a silence. While the server has said that one follows and the client has nothing to tell, it
 * only answers heartbeats. Otherwise it sends as always, and that ends the server's silence too.
 */
export class Quiet {
  private hush: Hush = NO_HUSH;
  /** When the newest state or heartbeat came, and whether it was a heartbeat. */
  private heardMs: number = 0;
  private isHeartbeat: boolean = false;
  private owesAck: boolean = false;
  private offTimeCount: number = 0;
  private samplesOwed: number = 0;
  private askedMs: number = -Infinity;
  private renewedTick: number = 0;
  /** The newest state that may have changed what a shot rewinds to. */
  private movedAt: number = 0;
  /** When the client last had no reason to expect a state. */
  contentMs: number = -Infinity;

  constructor(
    private readonly welcome: Welcome,
    private readonly session: Session,
    private readonly clocks: Clocks,
    private readonly inputs: InputHistory,
    private readonly received: Received,
    private readonly sender: InputSender,
    private readonly prediction: { isStillAfter(tick: number): boolean },
    private readonly sendsViews: boolean,
  ) {}

  /** Whether the newest state has said that a silence follows. */
  get isAnnounced(): boolean {
    return this.hush.isLast && this.session.status === "connected";
  }

  /** Whether both sides are silent, and no heartbeat is overdue. */
  get isOn(): boolean {
    return this.isSettled && this.clocks.clock.nowMs - this.heardMs < MAX_SILENCE_MS;
  }

  /** The tick up to which playback may run. */
  get reach(): number {
    return this.received.newest + (this.isAnnounced ? (MAX_SILENCE_MS * this.welcome.tickRate) / 1000 : 0);
  }

  /** Whether the server has all that the client could tell it, and has confirmed all that the client has predicted. */
  private get isSettled(): boolean {
    const { inputs, clocks } = this;
    const { newest } = this.received;
    if (!this.isAnnounced) return false;
    if (this.sendsViews && !clocks.clock.isFrameless && inputs.viewAt(clocks.predictedTime.tick).from < this.movedAt)
      return false;
    return inputs.isStillAfter(newest) && this.sender.isDelivered && this.prediction.isStillAfter(newest);
  }

  hearState({ tick, changed, events }: HeardState, hush: Hush): void {
    this.hush = hush;
    this.session.expectsSilence = hush.isLast;
    this.clocks.playbackClock.noteSilence(hush.isLast);
    if (changed.length + events.length > 0 && this.sendsViews) {
      const isRewound = ({ sent }: Track): boolean => !!sent.type.rewind;
      if (!hush.isLast || changed.some(isRewound) || events.some(({ track }) => track && isRewound(track)))
        this.movedAt = tick;
    }
    if (hush.isLast) this.hear(tick, false);
    else this.offTimeCount = this.samplesOwed = 0;
  }

  hearHeartbeat({ tick, feedback }: Heartbeat): void {
    if (feedback && this.samplesOwed > 0) {
      this.samplesOwed--;
      this.clocks.playbackClock.noteHeartbeat(tick);
      this.clocks.predictionClock.hear(feedback, tick);
    }
    this.hear(tick, true);
  }

  /** Follows each frame's prediction, and stands in for that while there are no frames. */
  sendIfDue(): void {
    const { sender, session, received, hush } = this;
    const { nowMs, isFrameless } = this.clocks.clock;
    const owesAck = this.owesAck && this.isAnnounced;
    this.owesAck = false;
    if (!this.isSettled) return owesAck ? void sender.send() : sender.sendIfDue();
    if (this.isOn) this.contentMs = nowMs;
    sender.skip();
    const isMeasuring = this.offTimeCount + this.samplesOwed > 0;
    const renews = hush.holdTicks > 0 && !isFrameless;
    const { tick } = this.clocks.predictedTime;
    const gap = renewalGap(hush.holdTicks, session.datagramBytes > 0);
    const isRenewal = renews && Math.abs(tick - this.renewedTick) >= gap;
    const asks = (isMeasuring && owesAck) || ((isMeasuring || session.doubtsLink) && nowMs - this.askedMs >= ASK_MS);
    if (!owesAck && !isRenewal && !asks) return;
    if (asks) this.askedMs = nowMs;
    if (isRenewal) this.renewedTick = tick;
    const ack = { tick: received.newest, mask: received.mask, stampMs: asks ? Math.floor(nowMs) & 0xffff : NO_STAMP };
    const message = writeQuietAck({ ack, renewedTick: renews ? tick : null });
    // A question is repeated if it is lost, and so is a state whose ack is. A renewal must not wait behind a loss.
    session.send(message, session.datagramBytes > 0 && (isRenewal || asks || !this.isHeartbeat));
  }

  private hear(tick: number, isHeartbeat: boolean): void {
    const { clock, playbackClock, predictionClock } = this.clocks;
    this.heardMs = clock.nowMs;
    this.isHeartbeat = isHeartbeat;
    this.owesAck = true;
    this.offTimeCount = this.samplesOwed === 0 && playbackClock.isOffTime(tick) ? this.offTimeCount + 1 : 0;
    if (this.offTimeCount < OFF_TIME_MESSAGES) return;
    this.offTimeCount = 0;
    this.samplesOwed = SAMPLES;
    playbackClock.relearn();
    predictionClock.relearn();
  }
}
