import { Rows } from "../../store/rows.js";
import type { BitReader } from "../../wire/bits/bit-reader.js";
import { type Ack, type ViewTime, readControllerHeader, readInput, readInputTicks } from "../../wire/messages/input.js";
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

/** An input takes a bit to send and far more to decode, so only so many a tick are read for controllers that take none. */
const MAX_STRAY_CONTROLLERS = 256;
const REMEMBERED_TICKS = 128;

interface Input {
  readonly view: ViewTime | null;
  /** A row for each controller. */
  readonly rows: Map<ServerReplica, number>;
}

/** Step 2: one player's inputs, which wait for their ticks. The limit on their lead bounds their number. */
export class Inputs {
  lateCount: number = 0;
  /** What the player had on screen for the input that is being simulated. */
  view: ViewTime | null = null;
  private readonly rows: Rows = new Rows(64);
  private readonly byTick: Map<number, Input> = new Map();
  /** The recent ticks for which an input has come, so that a repeat is not counted as late. */
  private readonly seen: Int32Array = new Int32Array(REMEMBERED_TICKS).fill(-1);
  private newestSeen: number = 0;
  /** That of the newest packet with inputs. */
  private newestAck: Ack = { tick: 0, mask: 0, stampMs: 0 };
  private mayRestart: boolean = true;
  private strayCount: number = 0;
  private readonly hold: InputHold | null;

  constructor(
    private readonly player: Player<unknown>,
    private readonly settings: Settings,
    private readonly kinds: Kinds,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
    private readonly counters: Pick<Counters, "lateInputs">,
  ) {
    const holdTicks = settings.ticksIn(settings.limits.inputHoldMs);
    this.hold = holdTicks < Infinity ? new InputHold(player, holdTicks, resolver, runner) : null;
  }

  /** `tick` is the last that has run. */
  receive(input: BitReader, ack: Ack, tick: number): void {
    const ticks = readInputTicks(input, ack.tick, this.settings.hasRewinds);
    if (!ticks) return;
    const { first, count, views } = ticks;
    const last = first + count - 1;
    if (last > tick + this.settings.maxLeadTicks) {
      throw new WireError("an input is too far in the future (limits.maxInputLeadMs)");
    }
    if (isNewer(ack, this.newestAck)) {
      this.newestAck = ack;
      if (last < this.newestSeen && this.mayRestart) this.restartFrom(Math.max(first, tick + 1));
    }
    const fresh: (Input | null)[] = [];
    for (let i = 0; i < count; i++) fresh.push(this.admit(first + i, views[i] ?? null, tick));
    if (!fresh.some(Boolean)) return;
    for (let left = input.readCount(input.bitsLeft); left > 0; left--) {
      if (!this.readController(input, fresh) && ++this.strayCount >= MAX_STRAY_CONTROLLERS) return;
    }
  }

  /** With no input for this tick, the previous one stays for as long as it is held. */
  applyFor(tick: number): void {
    this.mayRestart = true;
    this.strayCount = 0;
    this.hold?.expire(tick);
    const input = tick <= this.newestSeen ? this.byTick.get(tick) : undefined;
    if (!input) return;
    this.view = input.view;
    for (const [controller, row] of input.rows) {
      if (controller.ownerId !== this.player.id || !controller.alive) continue;
      this.hold?.renew(controller, tick);
      try {
        const { currentInput } = controller.entity as HumanController<object>;
        controller.kind.type.input!.codec.apply(currentInput, this.rows, row, this.resolver);
      } catch (error) {
        this.runner.report("Applying the input", controller, error, this.player);
      }
    }
    this.discard(tick, input);
  }

  /** The client has set its clock back, as after a pause of the server's. What it sent ahead is out of date. */
  private restartFrom(first: number): void {
    this.mayRestart = false;
    for (const [tick, input] of this.byTick) if (tick >= first) this.discard(tick, input);
    for (const [index, tick] of this.seen.entries()) if (tick >= first) this.seen[index] = -1;
    this.newestSeen = Math.min(this.newestSeen, first - 1);
  }

  private discard(tick: number, input: Input): void {
    this.byTick.delete(tick);
    for (const [controller, row] of input.rows) this.rows.free(row, controller.kind.type.input!.codec.size);
  }

  /** Returns null for an input that is late or has come before. */
  private admit(tick: number, view: ViewTime | null, now: number): Input | null {
    const index = tick & (REMEMBERED_TICKS - 1);
    if (this.seen[index] === tick || this.byTick.has(tick) || tick <= this.newestSeen - REMEMBERED_TICKS) return null;
    this.seen[index] = tick;
    this.newestSeen = Math.max(this.newestSeen, tick);
    if (tick <= now) {
      this.lateCount++;
      this.counters.lateInputs++;
      return null;
    }
    const input = { view, rows: new Map() };
    this.byTick.set(tick, input);
    return input;
  }

  /** Returns whether any input was kept. */
  private readController(input: BitReader, fresh: readonly (Input | null)[]): boolean {
    const { rows } = this;
    const { id, typeIndex } = readControllerHeader(input);
    const controller = this.replicas.get(id);
    const kind = this.kinds.all[typeIndex];
    const codec: RowCodec | undefined = kind?.type.input?.codec;
    if (!codec) throw new WireError("an input is for a class that takes none");
    // An honest client may still send for a controller that it has just lost.
    const isAccepted = controller?.kind === kind && controller?.ownerId === this.player.id;
    let hasKept = false;
    let previous = rows.allocate(codec.size);
    let row = rows.allocate(codec.size);
    for (let i = 0; i < fresh.length; i++, [previous, row] = [row, previous]) {
      readInput(input, codec, rows, row, i === 0 ? -1 : previous);
      if (!isAccepted || !fresh[i] || fresh[i]!.rows.has(controller)) continue;
      const kept = rows.allocate(codec.size);
      rows.copy(codec, row, kept);
      fresh[i]!.rows.set(controller, kept);
      hasKept = true;
    }
    rows.free(previous, codec.size);
    rows.free(row, codec.size);
    return hasKept;
  }
}

/** Datagrams overtake each other. A client's stamp wraps at 16 bits. */
function isNewer(ack: Ack, other: Ack): boolean {
  return ack.tick === other.tick ? (ack.stampMs - other.stampMs) << 16 > 0 : ack.tick > other.tick;
}
