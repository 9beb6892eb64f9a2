import { Rows } from "../../store/rows.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { readIdleHeader } from "../../wire/messages/idle.js";
import {
  type Ack,
  type InputHeader,
  MAX_INPUTS_A_PACKET,
  readControllerHeader,
  readInput,
  readInputHeader,
} from "../../wire/messages/input.js";
import { IDLE, TYPE_BITS } from "../../wire/messages/message-type.js";
import { type ViewBuffer, type ViewTime, readViews } from "../../wire/messages/view-time.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { WireError } from "../../wire/wire-error.js";
import type { Player } from "../../world/authority.js";
import type { HumanController } from "../../world/controllers.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Kinds } from "../../world/schema/kinds.js";
import { timeOf } from "../../world/simulation/rewind.js";
import type { Counters } from "../counters.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Settings } from "../settings.js";
import { InputHold } from "./input-hold.js";
import type { PlayerTaps } from "./taps.js";
import { WaitingInputs, WaitingViews } from "./waiting-inputs.js";

/** An input takes a bit to send and far more to decode, so only so many a tick are read for controllers that take none. */
const MAX_STRAY_CONTROLLERS = 256;
const REMEMBERED_TICKS = 128;

// Reading a message runs no game code, so all players share these.
const reader = new BitReader(new Int32Array(64), 0, 0);
const views: ViewBuffer[] = Array.from({ length: MAX_INPUTS_A_PACKET }, () => ({ from: 0, to: 0, fraction: 0 }));

/** Step 2: one player's inputs, which wait for their ticks. The limit on their lead bounds their number. */
export class Inputs {
  lateCount: number = 0;
  /** What the values of the last message have cost to make. */
  lastCost: number = 0;
  /** The tick of the newest input message, or Infinity while that has come late and no idle message has made up for it. */
  busyUntil: number = 0;
  /** What the player had on screen for the last input that was simulated, and that input's tick. */
  private view: ViewTime | null = null;
  private viewTick: number = 0;
  /** How far behind the server's tick the screen was when it last moved. */
  private viewLag: number = 0;
  /** No input of the message that is being read may be for a later tick. */
  private lastAllowed: number = 0;
  private readonly rows: Rows = new Rows(16);
  /** By the id of their controller. */
  private readonly waiting: Map<number, WaitingInputs> = new Map();
  private readonly views: WaitingViews | null;
  /** Room for two inputs of any class: the one that is being read, and the one before. */
  private readonly pair: number;
  /** The recent ticks for which an input has come, so that a repeat is not counted as late. */
  private readonly seen: Int32Array = new Int32Array(REMEMBERED_TICKS).fill(-1);
  private newestSeen: number = 0;
  /** The newest input message that has inputs: its ack, its serial number, and its last tick, which an idle one repeats. */
  private newestAck: Ack = { tick: 0, mask: 0, stampMs: 0 };
  private serial: number = 0;
  private standingTick: number = -1;
  /** Whether that last input has missed its tick. It runs in the next, or a player who is always late could not play. */
  private isOverdue: boolean = false;
  /** The header of that message, or of a later idle one. */
  private previous: InputHeader | null = null;
  /** Game code may deliver a message early in a tick, when that tick's input still waits. */
  private appliedTick: number = 0;
  private mayRestart: boolean = true;
  private strayCount: number = 0;
  readonly hold: InputHold | null;

  constructor(
    private readonly player: Player<unknown>,
    private readonly settings: Settings,
    private readonly kinds: Kinds,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
    private readonly counters: Pick<Counters, "lateInputs">,
    readonly taps: PlayerTaps | null,
  ) {
    const holdTicks = settings.ticksIn(settings.limits.inputHoldMs);
    this.hold = holdTicks < Infinity ? new InputHold(player, holdTicks, resolver, runner) : null;
    this.views = settings.hasRewinds ? new WaitingViews(this.rows) : null;
    this.pair = this.rows.allocate(2 * Math.max(0, ...kinds.all.map(({ type }) => type.input?.codec.size ?? 0)));
  }

  /** Whether the ticks after this one have nothing to apply, until a message comes. */
  isIdleAfter(tick: number): boolean {
    return this.newestSeen <= tick && !this.isOverdue && (this.hold?.isIdle ?? true) && (this.taps?.isIdle ?? true);
  }

  get holdTicks(): number {
    return this.hold?.ticksToRenewIn ?? 0;
  }

  /**
   * What the player had on screen for the input or the tap that is being simulated. In a silence the picture stands
   * still and no view comes, so its time runs on here, up to the state `silentUntil`.
   */
  viewAt(tick: number, silentUntil: number): ViewTime | null {
    const tapped = this.taps?.view;
    const view = tapped ?? this.view;
    if (!view || (view.to > view.from && (tapped || this.viewTick === tick))) return view;
    const time = Math.min(tick - this.viewLag, silentUntil);
    const state = time - (time % this.settings.sendEvery);
    return state >= view.to ? { from: state, to: state, fraction: 0 } : view;
  }

  /**
   * Reads an input or idle message. `tick` is the last that has run, and `lastAllowed` the last that an input may be for.
   * Returns its ack, unless it has been overtaken.
   */
  receive(message: Uint8Array, newestSent: number, tick: number, lastAllowed: number): Ack | null {
    this.lastAllowed = lastAllowed;
    const input = reader.load(message) ? reader : BitReader.fromBytes(message);
    input.untrusted = true;
    input.cost = this.lastCost = 0;
    input.maxCost = this.settings.limits.maxMessageBytes;
    if (input.readBits(TYPE_BITS) === IDLE) return this.receiveIdle(input, newestSent, tick);
    const header = readInputHeader(input, newestSent);
    if (header.count > 0) this.receiveInputs(input, header, tick);
    this.lastCost = input.cost;
    return header.ack;
  }

  /** A new page has the player. What the old one sent ahead no longer counts. */
  startAfresh(tick: number): void {
    this.taps?.startAfresh();
    this.restartFrom(tick + 1);
    this.previous = null;
    this.busyUntil = 0;
    this.isOverdue = false;
  }

  /** With no input for this tick, the previous one stays. */
  applyFor(tick: number): void {
    const isOverdue = (this.hold?.takeLateRenewal() || this.isOverdue) && this.standingTick <= tick;
    this.isOverdue = false;
    this.appliedTick = tick;
    this.mayRestart = true;
    this.strayCount = 0;
    this.hold?.expire(tick);
    if (this.views) this.takeView(this.views.get(tick), tick);
    if (this.waiting.size === 0) return;
    for (const waiting of this.waiting.values()) {
      const { controller } = waiting;
      const isStanding = waiting.standingIn === this.serial;
      let row = waiting.find(tick);
      if (row < 0 && isOverdue && isStanding) row = waiting.standing;
      if (row >= 0 && controller.alive && controller.ownerId === this.player.id) this.apply(waiting, row, tick);
      if (controller.alive && (isStanding || waiting.lastTick > tick)) continue;
      this.waiting.delete(controller.id);
      waiting.free();
    }
  }

  private takeView(view: ViewTime | null, tick: number): void {
    if (!view) return;
    this.view = view;
    this.viewTick = tick;
    if (view.to > view.from) this.viewLag = Math.ceil(tick - timeOf(view));
  }

  private apply({ controller, codec }: WaitingInputs, row: number, tick: number): void {
    this.hold?.renew(controller, tick);
    try {
      codec.apply((controller.entity as HumanController<object>).currentInput, this.rows, row, this.resolver);
    } catch (error) {
      this.runner.report("Applying the input", controller, error, this.player);
    }
  }

  private receiveInputs(input: BitReader, header: InputHeader, tick: number): void {
    const { ack, first, count } = header;
    const last = first + count - 1;
    const isNewest = isNewer(ack, this.newestAck);
    if (isNewest) {
      if (last < this.newestSeen && this.mayRestart) this.restartFrom(Math.max(first, tick + 1));
      this.newestAck = ack;
      this.previous = header;
      this.serial++;
      this.standingTick = last;
    }
    const { lateCount } = this;
    const fresh = this.admitAll(input, header, tick);
    if (isNewest) this.isOverdue = last <= tick && (this.isOverdue || this.lateCount > lateCount);
    if (isNewest && fresh !== 0) this.busyUntil = last;
    else if (isNewest && this.lateCount > lateCount) this.busyUntil = Infinity;
    if (fresh === 0 && !isNewest) return;
    for (let left = input.readCount(input.bitsLeft); left > 0; left--) {
      if (!this.readController(input, header, fresh, isNewest) && ++this.strayCount >= MAX_STRAY_CONTROLLERS) return;
    }
  }

  private receiveIdle(input: BitReader, newestSent: number, tick: number): Ack | null {
    const { previous } = this;
    if (!previous) return null;
    const header = readIdleHeader(input, previous, this.settings);
    const { ack, first, count, isOrdered } = header;
    // One that is older than the standing inputs does not mean those. An ack from the future is a very old one's.
    if (isOrdered !== previous.isOrdered || first + count <= this.standingTick + 1) return null;
    if (!isOrdered && ack.tick > newestSent) return null;
    if (ack.tick >= previous.ack.tick) this.previous = header;
    const { lateCount } = this;
    const fresh = this.admitAll(input, header, tick);
    this.isOverdue ||= this.lateCount > lateCount;
    if (fresh !== 0 && this.busyUntil === Infinity) this.busyUntil = first + count - 1;
    for (const waiting of this.waiting.values()) {
      if (waiting.standingIn !== this.serial || waiting.controller.ownerId !== this.player.id) continue;
      for (let i = 0; i < count; i++) if (fresh & (1 << i)) waiting.add(first + i, this.appliedTick);
    }
    return ack;
  }

  /** The client has set its clock back, as after a pause of the server's. What it sent ahead is out of date. */
  private restartFrom(first: number): void {
    this.mayRestart = false;
    for (const waiting of this.waiting.values()) waiting.clearFrom(first);
    this.views?.clearFrom(first);
    this.taps?.bringForward(first);
    for (const [index, tick] of this.seen.entries()) if (tick >= first) this.seen[index] = -1;
    this.newestSeen = Math.min(this.newestSeen, first - 1);
  }

  /** Reads the views. Returns a bit for each tick that still needs its input. */
  private admitAll(input: BitReader, { ack, first, count }: InputHeader, now: number): number {
    const { hasRewinds, sendEvery } = this.settings;
    if (first + count - 1 > this.lastAllowed) {
      throw new WireError("an input is too far in the future (limits.maxInputLeadMs)");
    }
    if (hasRewinds) readViews(input, views, count, ack.tick, sendEvery);
    let fresh = 0;
    for (let i = 0; i < count; i++) {
      if (!this.admit(first + i, now)) continue;
      this.views?.add(first + i, this.appliedTick, views[i]!);
      fresh |= 1 << i;
    }
    return fresh;
  }

  /** Returns false for an input that is late or has come before. */
  private admit(tick: number, now: number): boolean {
    const index = tick & (REMEMBERED_TICKS - 1);
    if (this.seen[index] === tick || tick <= this.newestSeen - REMEMBERED_TICKS) return false;
    this.seen[index] = tick;
    this.newestSeen = Math.max(this.newestSeen, tick);
    if (tick > now) return true;
    this.lateCount++;
    this.counters.lateInputs++;
    return false;
  }

  /** Returns whether the controller is the player's, and any of its inputs was kept. */
  private readController(input: BitReader, header: InputHeader, fresh: number, isNewest: boolean): boolean {
    const { id, typeIndex } = readControllerHeader(input);
    const kind = this.kinds.all[typeIndex];
    const codec = kind?.type.input?.codec;
    if (!codec) throw new WireError("an input is for a class that takes none");
    // An honest client may still send for a controller that it has just lost, and may get it back.
    const found = this.waiting.get(id) ?? this.startWaiting(id);
    const waiting = found?.controller.kind === kind ? found : null;
    const isAccepted = waiting?.controller.ownerId === this.player.id;
    let hasKept = false;
    let row = -1;
    for (let i = 0; i < header.count; i++) {
      const previous = row;
      row = this.pair + (i & 1) * codec.size;
      readInput(input, codec, this.rows, row, previous);
      if (isAccepted && fresh & (1 << i) && waiting.add(header.first + i, this.appliedTick, row)) hasKept = true;
    }
    if (isNewest && waiting?.setStanding(this.serial, row)) hasKept ||= isAccepted;
    return hasKept;
  }

  private startWaiting(id: number): WaitingInputs | null {
    const controller = this.replicas.get(id);
    const codec = controller?.kind.type.input?.codec;
    if (!codec) return null;
    const waiting = new WaitingInputs(this.rows, controller, codec);
    this.waiting.set(id, waiting);
    return waiting;
  }
}

/** Datagrams overtake each other. A client's stamp wraps at 16 bits. */
function isNewer(ack: Ack, other: Ack): boolean {
  return ack.tick === other.tick ? (ack.stampMs - other.stampMs) << 16 > 0 : ack.tick > other.tick;
}
