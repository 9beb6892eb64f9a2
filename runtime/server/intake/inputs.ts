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
import type { Resolver, RowCodec } from "../../wire/values/codecs.js";
import { WireError } from "../../wire/wire-error.js";
import type { Player } from "../../world/authority.js";
import type { HumanController } from "../../world/controllers.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Kinds } from "../../world/schema/kinds.js";
import type { Counters } from "../counters.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Settings } from "../settings.js";
import { InputHold } from "./input-hold.js";
import type { PlayerTaps } from "./taps.js";
import { TickInput, WaitingInputs, copyView } from "./tick-input.js";

/** An input takes a bit to send and far more to decode, so only so many a tick are read for controllers that take none. */
const MAX_STRAY_CONTROLLERS = 256;
const REMEMBERED_TICKS = 128;

// Reading a message runs no game code, so all players share these.
const reader = new BitReader(new Int32Array(64), 0, 0);
const views: ViewBuffer[] = Array.from({ length: MAX_INPUTS_A_PACKET }, () => ({ from: 0, to: 0, fraction: 0 }));

/** Step 2: one player's inputs, which wait for their ticks. The limit on their lead bounds their number. */
export class Inputs {
  lateCount: number = 0;
  /** What the player had on screen for the input that is being simulated. */
  view: ViewTime | null = null;
  private readonly viewBuffer: ViewBuffer = { from: 0, to: 0, fraction: 0 };
  private readonly rows: Rows = new Rows(16);
  private readonly waiting: WaitingInputs = new WaitingInputs(this.rows);
  /** The recent ticks for which an input has come, so that a repeat is not counted as late. */
  private readonly seen: Int32Array = new Int32Array(REMEMBERED_TICKS).fill(-1);
  private newestSeen: number = 0;
  /** The ack of the newest input message that has inputs, and its last tick. An idle message repeats that tick. */
  private newestAck: Ack = { tick: 0, mask: 0, stampMs: 0 };
  private readonly standing: TickInput = new TickInput(this.rows);
  /** The header of that message, or of a later idle one. */
  private previous: InputHeader | null = null;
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
  }

  /** Reads an input or idle message. `tick` is the last that has run. Returns its ack, unless it has been overtaken. */
  receive(message: Uint8Array, newestSent: number, tick: number): Ack | null {
    const input = reader.load(message) ? reader : BitReader.fromBytes(message);
    input.untrusted = true;
    if (input.readBits(TYPE_BITS) === IDLE) return this.receiveIdle(input, newestSent, tick);
    const header = readInputHeader(input, newestSent);
    if (header.count > 0) this.receiveInputs(input, header, tick);
    return header.ack;
  }

  /** A new page has the player. What the old one sent ahead no longer counts. */
  startAfresh(tick: number): void {
    this.restartFrom(tick + 1);
    this.previous = null;
  }

  /** With no input for this tick, the previous one stays. */
  applyFor(tick: number): void {
    this.mayRestart = true;
    this.strayCount = 0;
    this.hold?.expire(tick);
    const input = tick <= this.newestSeen ? this.waiting.get(tick) : null;
    if (!input) return;
    if (this.settings.hasRewinds) copyView(input, (this.view = this.viewBuffer));
    for (let i = 0; i < input.count; i++) {
      const controller = input.controllers[i]!;
      if (controller.ownerId !== this.player.id || !controller.alive) continue;
      this.hold?.renew(controller, tick);
      try {
        const { currentInput } = controller.entity as HumanController<object>;
        controller.kind.type.input!.codec.apply(currentInput, this.rows, input.rows[i]!, this.resolver);
      } catch (error) {
        this.runner.report("Applying the input", controller, error, this.player);
      }
    }
    input.clear();
  }

  private receiveInputs(input: BitReader, header: InputHeader, tick: number): void {
    const { ack, first, count } = header;
    const last = first + count - 1;
    const isNewest = isNewer(ack, this.newestAck);
    if (isNewest) {
      if (last < this.newestSeen && this.mayRestart) this.restartFrom(Math.max(first, tick + 1));
      this.newestAck = ack;
      this.previous = header;
      this.standing.clear();
      this.standing.tick = last;
    }
    const fresh = this.admitAll(input, header, tick);
    if (fresh === 0 && !isNewest) return;
    for (let left = input.readCount(input.bitsLeft); left > 0; left--) {
      if (!this.readController(input, header, fresh, isNewest) && ++this.strayCount >= MAX_STRAY_CONTROLLERS) return;
    }
  }

  private receiveIdle(input: BitReader, newestSent: number, tick: number): Ack | null {
    const { previous, standing } = this;
    if (!previous) return null;
    const header = readIdleHeader(input, previous, this.settings);
    const { ack, first, count, isOrdered } = header;
    // One that is older than the standing inputs does not mean those. An ack from the future is a very old one's.
    if (isOrdered !== previous.isOrdered || first + count <= standing.tick + 1) return null;
    if (!isOrdered && ack.tick > newestSent) return null;
    if (ack.tick >= previous.ack.tick) this.previous = header;
    const fresh = this.admitAll(input, header, tick);
    for (let i = 0; i < count; i++) if (fresh & (1 << i)) this.waiting.get(first + i)!.addAll(standing);
    return ack;
  }

  /** The client has set its clock back, as after a pause of the server's. What it sent ahead is out of date. */
  private restartFrom(first: number): void {
    this.mayRestart = false;
    this.waiting.clearFrom(first);
    this.taps?.bringForward(first);
    for (const [index, tick] of this.seen.entries()) if (tick >= first) this.seen[index] = -1;
    this.newestSeen = Math.min(this.newestSeen, first - 1);
  }

  /** Reads the views, and opens an input for each tick that needs one. Returns a bit for each of those ticks. */
  private admitAll(input: BitReader, { ack, first, count }: InputHeader, now: number): number {
    const { hasRewinds, sendEvery, maxLeadTicks } = this.settings;
    if (first + count - 1 > now + maxLeadTicks) {
      throw new WireError("an input is too far in the future (limits.maxInputLeadMs)");
    }
    if (hasRewinds) readViews(input, views, count, ack.tick, sendEvery);
    let fresh = 0;
    for (let i = 0; i < count; i++) {
      if (!this.admit(first + i, now)) continue;
      const opened = this.waiting.open(first + i);
      if (hasRewinds) copyView(views[i]!, opened);
      fresh |= 1 << i;
    }
    return fresh;
  }

  /** Returns false for an input that is late or has come before. */
  private admit(tick: number, now: number): boolean {
    const index = tick & (REMEMBERED_TICKS - 1);
    if (this.seen[index] === tick || this.waiting.get(tick) || tick <= this.newestSeen - REMEMBERED_TICKS) return false;
    this.seen[index] = tick;
    this.newestSeen = Math.max(this.newestSeen, tick);
    if (tick > now) return true;
    this.lateCount++;
    this.counters.lateInputs++;
    return false;
  }

  /** Returns whether the controller is the player's, and any of its inputs was kept. */
  private readController(input: BitReader, { first, count }: InputHeader, fresh: number, isNewest: boolean): boolean {
    const { rows } = this;
    const { id, typeIndex } = readControllerHeader(input);
    const found = this.replicas.get(id);
    const kind = this.kinds.all[typeIndex];
    const codec: RowCodec | undefined = kind?.type.input?.codec;
    if (!codec) throw new WireError("an input is for a class that takes none");
    // An honest client may still send for a controller that it has just lost, and may get it back.
    const controller = found?.kind === kind ? found : undefined;
    const isAccepted = controller?.ownerId === this.player.id;
    const pair = rows.allocate(2 * codec.size);
    let hasKept = false;
    let row = -1;
    for (let i = 0; i < count; i++) {
      const previous = row;
      row = pair + (i & 1) * codec.size;
      readInput(input, codec, rows, row, previous);
      if (isAccepted && fresh & (1 << i) && this.waiting.get(first + i)!.add(controller, row)) hasKept = true;
    }
    if (isNewest && controller && this.standing.add(controller, row)) hasKept ||= isAccepted;
    rows.free(pair, 2 * codec.size);
    return hasKept;
  }
}

/** Datagrams overtake each other. A client's stamp wraps at 16 bits. */
function isNewer(ack: Ack, other: Ack): boolean {
  return ack.tick === other.tick ? (ack.stampMs - other.stampMs) << 16 > 0 : ack.tick > other.tick;
}
