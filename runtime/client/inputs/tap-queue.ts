import { Rows } from "../../store/rows.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { readInput, writeInput } from "../../wire/messages/input.js";
import { TAP, startMessage } from "../../wire/messages/message-type.js";
import type { Receipt } from "../../wire/messages/receipt.js";
import { type TapHeader, writeTapHeader } from "../../wire/messages/tap.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import { type Guard, toServer } from "../../wire/values/guard.js";
import { HumanController } from "../../world/controllers.js";
import { type Replica, replicaOf } from "../../world/replica.js";
import type { GameRunner } from "../../world/reporter.js";
import type { InputType } from "../../world/schema/protocol.js";
import { type OnceFields, onceFieldsByType } from "../../world/simulation/once-fields.js";
import type { Registry } from "../../world/simulation/registry.js";
import { Sums } from "../../world/simulation/sums.js";
import type { PlaybackPosition } from "../entities/track.js";

/** For one controller. A game that sets a field on every frame would otherwise fall ever further behind. */
const MAX_WAITING = 8;

const FINITE = "free of NaN and infinities";
const TOO_MANY =
  `more than ${MAX_WAITING} waited, and a tick takes only one. For a number that changes in each frame, such as mouse ` +
  'movement, use once: "sum". For a key that is held, use a field without once.';

/** A controller's whole input, in a frame that has set a `once` field. */
interface Tap {
  readonly owner: Replica;
  readonly row: number;
  readonly view: ViewTime;
  /** It only carries a tick's sums, and leaves the tick's other fields and its view alone. */
  readonly isOnlySums: boolean;
}

interface TakenTap extends Tap, TapHeader {
  isSent: boolean;
  /** False once the clock has been set back past its tick, which must not see it a second time. */
  isPredicted: boolean;
}

/** Takes `once` fields out of `pendingInput`, gives each tap to one tick, and sends it. */
export class TapQueue {
  /** The taps that will never run, whichever side has dropped them. */
  droppedCount: number = 0;
  private waiting: Tap[] = [];
  /** Each stays until the server has it, and no replay needs it. */
  private taken: TakenTap[] = [];
  private readonly sums: Map<Replica, Sums> = new Map();
  private count: number = 0;
  private receipt: Pick<Receipt, "lastTap" | "droppedTaps"> = { lastTap: 0, droppedTaps: 0 };
  private readonly rows: Rows = new Rows(16);
  private readonly out: BitWriter = new BitWriter();
  private readonly guard: Guard;
  private readonly fieldsOf: (type: InputType) => OnceFields;

  constructor(
    private readonly registry: Registry,
    private readonly position: PlaybackPosition,
    private readonly runner: GameRunner,
    private readonly sendEvery: number,
  ) {
    this.guard = toServer(runner);
    this.fieldsOf = onceFieldsByType(registry);
  }

  get hasWaiting(): boolean {
    return this.waiting.length > 0 || [...this.sums.values()].some((sums) => sums.isDue);
  }

  /** Whether every tap has been sent, and none is for a tick after `tick`. */
  isStillAfter(tick: number): boolean {
    return this.taken.every((tap) => tap.tick <= tick && (tap.isSent || tap.number <= this.receipt.lastTap));
  }

  /** Runs before playback moves on, so that a tap keeps the view of the frame that the player was looking at. */
  collect(): void {
    for (const entity of this.registry.entities<HumanController<object>>(HumanController)) {
      const owner = replicaOf(entity);
      const { input } = owner.kind.type;
      if (!input?.once || !entity.isMine) continue;
      this.runner.attempt("Reading pendingInput", owner, () => this.collectFrom(owner, entity.pendingInput));
    }
  }

  /** Gives a new tick the oldest tap of each controller, or else its sums. Returns the view of the first tap. */
  capture(tick: number): ViewTime | undefined {
    const { lastTap } = this.receipt;
    const served = new Set<Replica>();
    let view: ViewTime | undefined;
    this.collect();
    this.taken = this.taken.filter((tap) => tap.number > lastTap || tap.tick > this.position.applied || this.free(tap));
    this.waiting = this.waiting.filter((tap) => {
      const { owner } = tap;
      if (!isOwned(owner)) {
        this.drop("its controller is no longer this player's.");
        return this.free(tap);
      }
      if (served.has(owner)) return true;
      served.add(owner);
      view ??= tap.view;
      this.take(tap, tick);
      return false;
    });
    for (const owner of this.sums.keys()) {
      if (!isOwned(owner)) this.sums.delete(owner);
      else if (!served.has(owner)) this.runner.attempt("Reading pendingInput", owner, () => this.takeSums(owner, tick));
    }
    return view;
  }

  /** Follows the tick's other input, which has put the `once` fields at their defaults. */
  apply(tick: number): void {
    for (const tap of this.taken) {
      if (tap.tick !== tick || !tap.isPredicted || !tap.owner.entity.isMine) continue;
      this.runner.attempt("Applying the input", tap.owner, () => this.applyOne(tap));
    }
  }

  hearReceipt(receipt: Receipt): void {
    const count = receipt.droppedTaps - this.receipt.droppedTaps;
    this.receipt = receipt;
    if (count > 0) this.drop("it reached the server over 2 s late, or after its controller had gone.", count);
  }

  /** The link has ended. The next one's first receipt says which taps it has to carry. */
  sendAgain(): void {
    for (const tap of this.taken) tap.isSent = false;
  }

  dropAfter(tick: number): void {
    for (const tap of this.taken) if (tap.tick > tick) tap.isPredicted = false;
  }

  /** Each tap goes once on the stream. Copies go as datagrams from `repeatFrom` on, in case the stream is held up. */
  send(datagramBytes: number, repeatFrom: number, send: (message: Uint8Array, isDatagram: boolean) => void): void {
    for (const tap of this.taken) {
      if (tap.number <= this.receipt.lastTap) continue;
      const wasSent = tap.isSent;
      tap.isSent = true;
      if (!wasSent) send(this.write(tap, true), false);
      if (datagramBytes === 0 || !tap.isPredicted || repeatFrom === Infinity) continue;
      // Each tick has sums, so repeating them all would multiply the datagrams.
      if (wasSent && (tap.tick < repeatFrom || (tap.isOnlySums && tap.number < this.count - 1))) continue;
      const copy = this.write(tap, false);
      if (copy.length <= datagramBytes) send(copy, true);
    }
  }

  private write(tap: TakenTap, isReliable: boolean): Uint8Array {
    const out = startMessage(this.out, TAP);
    writeTapHeader(out, tap, isReliable, this.sendEvery);
    writeInput(out, tap.owner.kind.onServer.type.input!.codec, this.rows, tap.row, -1);
    return out.toBytes();
  }

  private collectFrom(owner: Replica, input: object): void {
    const type = owner.kind.type.input!;
    const fields = this.fieldsOf(type);
    const sums = this.sums.get(owner) ?? this.sums.set(owner, new Sums(fields)).get(owner)!;
    if (!sums.collect(input)) this.runner.misfit(type.name, {}, FINITE);
    if (!fields.isSet(input, this.guard)) return;
    // The tap takes the movement up to its own frame, and none that follows.
    sums.give(input);
    const isFull = this.waiting.filter((tap) => tap.owner === owner).length >= MAX_WAITING;
    const tap = isFull ? null : this.create(owner, input, false);
    if (tap) this.waiting.push(tap);
    else sums.collect(input);
    fields.reset(input);
    if (!tap) this.drop(isFull ? TOO_MANY : `its ${type.name} must be ${FINITE}.`);
  }

  private takeSums(owner: Replica, tick: number): void {
    const sums = this.sums.get(owner)!;
    if (!sums.isDue) return;
    const shares = {};
    sums.give(shares);
    const tap = this.create(owner, Object.assign(this.fieldsOf(owner.kind.type.input!).read(), shares), true);
    if (tap) this.take(tap, tick);
  }

  private take(tap: Tap, tick: number): void {
    const { index, type } = tap.owner.kind.onServer;
    const once = type.input?.once;
    // A server of another schema may have no field for it. With the number 0, it counts as delivered.
    const number = once && (!tap.isOnlySums || once.sums.length > 0) ? ++this.count : 0;
    const controller = { id: tap.owner.id, typeIndex: index };
    this.taken.push({ ...tap, number, tick, controller, isSent: false, isPredicted: true });
  }

  private applyOne({ owner, row, isOnlySums }: Tap): void {
    const { currentInput } = owner.entity as HumanController<object>;
    const type = owner.kind.type.input!;
    if (!isOnlySums) return type.codec.apply(currentInput, this.rows, row, this.registry);
    const shares = this.fieldsOf(type).read(this.rows, row);
    for (const name of type.once!.sums) (currentInput as Record<string, unknown>)[name] = shares[name];
  }

  /** Returns null for an input that fails the wire's check, since the server drops a client that sends NaN or an infinity. */
  private create(owner: Replica, source: object, isOnlySums: boolean): Tap | null {
    const type = owner.kind.type.input!;
    const tap = { owner, row: this.rows.allocate(type.codec.size), view: { ...this.position.view }, isOnlySums };
    this.fieldsOf(type).save(source, this.rows, tap.row, this.guard);
    writeInput(this.out.reset(), type.codec, this.rows, tap.row, -1);
    const input = BitReader.fromPayload(this.out);
    input.untrusted = true;
    try {
      readInput(input, type.codec, this.rows, tap.row, -1);
      return tap;
    } catch {
      this.free(tap);
      return null;
    }
  }

  private drop(cause: string, count: number = 1): void {
    this.droppedCount += count;
    this.runner.warn(cause, `A tap was dropped: ${cause} client.stats.droppedTaps counts them all.`);
  }

  private free({ owner, row }: Tap): false {
    this.rows.free(row, owner.kind.type.input!.codec.size);
    return false;
  }
}

function isOwned({ alive, entity }: Replica): boolean {
  return alive && entity.isMine;
}
