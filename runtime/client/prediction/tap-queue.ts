import { Rows } from "../../store/rows.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { readInput, writeInput } from "../../wire/messages/input.js";
import { TAP, startMessage } from "../../wire/messages/message-type.js";
import { type TapHeader, writeTapHeader } from "../../wire/messages/tap.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import { HumanController } from "../../world/controllers.js";
import { type Replica, replicaOf } from "../../world/replica.js";
import type { GameRunner } from "../../world/reporter.js";
import type { InputType } from "../../world/schema/protocol.js";
import { type OnceFields, onceFieldsByType } from "../../world/simulation/once-fields.js";
import type { Registry } from "../../world/simulation/registry.js";
import type { PlaybackPosition } from "../entities/track.js";

/** For one controller. A game that sets a field on every frame would otherwise fall ever further behind. */
const MAX_WAITING = 8;

/** The values that a controller's `once` fields were given between two frames. */
interface Tap {
  readonly owner: Replica;
  readonly row: number;
  readonly view: ViewTime;
}

interface TakenTap extends Tap, TapHeader {
  isSent: boolean;
  /** False once the clock has been set back past its tick, which must not see it a second time. */
  isPredicted: boolean;
}

/** Takes `once` fields out of `pendingInput`, gives each tap to one tick, and sends it. Generated code brings this in. */
export class TapQueue {
  private waiting: Tap[] = [];
  private taken: TakenTap[] = [];
  private count: number = 0;
  private readonly rows: Rows = new Rows(16);
  private readonly out: BitWriter = new BitWriter();
  private readonly fieldsOf: (type: InputType) => OnceFields;

  constructor(
    private readonly registry: Registry,
    private readonly position: PlaybackPosition,
    private readonly runner: GameRunner,
    private readonly sendEvery: number,
  ) {
    this.fieldsOf = onceFieldsByType(registry);
  }

  get hasWaiting(): boolean {
    return this.waiting.length > 0;
  }

  /** Runs before playback moves on, so that a tap keeps the view of the frame that the player was looking at. */
  collect(): void {
    for (const entity of this.registry.entities<HumanController<object>>(HumanController)) {
      const owner = replicaOf(entity);
      const { input } = owner.kind.type;
      if (!input?.once || !entity.isMine) continue;
      this.runner.attempt("Reading pendingInput", owner, () =>
        this.fieldsOf(input).take(entity.pendingInput, this.runner, (rows, row) => this.add(owner, rows, row)),
      );
    }
  }

  /** Gives a new tick the oldest tap of each controller. Returns the view of the first, if there is one. */
  capture(tick: number): ViewTime | undefined {
    this.collect();
    this.taken = this.taken.filter((tap) => !tap.isSent || tap.tick > this.position.applied || this.free(tap));
    const first = this.taken.length;
    this.waiting = this.waiting.filter((tap) => {
      const { owner } = tap;
      if (!owner.alive || !owner.entity.isMine) return this.free(tap);
      if (this.taken.some((other, index) => index >= first && other.owner === owner)) return true;
      const controller = { id: owner.id, typeIndex: owner.kind.index };
      this.taken.push({ ...tap, number: ++this.count, tick, controller, isSent: false, isPredicted: true });
      return false;
    });
    return this.taken[first]?.view;
  }

  /** Follows the tick's other input, which has put the `once` fields at their defaults. */
  apply(tick: number): void {
    for (const { owner, row, ...tap } of this.taken) {
      if (tap.tick !== tick || !tap.isPredicted || !owner.entity.isMine) continue;
      const { currentInput } = owner.entity as HumanController<object>;
      const fields = this.fieldsOf(owner.kind.type.input!);
      this.runner.attempt("Applying the input", owner, () => fields.apply(currentInput, this.rows, row));
    }
  }

  dropAfter(tick: number): void {
    for (const tap of this.taken) if (tap.tick > tick) tap.isPredicted = false;
  }

  /** Each tap goes once on the stream. Copies go as datagrams from `repeatFrom` on, in case the stream is held up. */
  send(datagramBytes: number, repeatFrom: number, send: (message: Uint8Array, isDatagram: boolean) => void): void {
    for (const tap of this.taken) {
      const wasSent = tap.isSent;
      tap.isSent = true;
      if (!wasSent) send(this.write(tap, true), false);
      if (datagramBytes === 0 || !tap.isPredicted || (wasSent && tap.tick < repeatFrom)) continue;
      const copy = this.write(tap, false);
      if (copy.length <= datagramBytes) send(copy, true);
    }
  }

  private write(tap: TakenTap, isReliable: boolean): Uint8Array {
    const out = startMessage(this.out, TAP);
    writeTapHeader(out, tap, isReliable, this.sendEvery);
    writeInput(out, tap.owner.kind.type.input!.codec, this.rows, tap.row, -1);
    return out.toBytes();
  }

  /** Copies the row through the wire's check, since the server drops a client that sends NaN or an infinity. */
  private add(owner: Replica, rows: Rows, row: number): void {
    if (this.waiting.filter((tap) => tap.owner === owner).length >= MAX_WAITING) return;
    const { codec, name } = owner.kind.type.input!;
    const tap = { owner, row: this.rows.allocate(codec.size), view: { ...this.position.view } };
    writeInput(this.out.reset(), codec, rows, row, -1);
    const input = BitReader.fromPayload(this.out);
    input.untrusted = true;
    try {
      readInput(input, codec, this.rows, tap.row, -1);
      this.waiting.push(tap);
    } catch {
      this.free(tap);
      this.runner.misfit(name, {}, "free of NaN and infinities");
    }
  }

  private free({ owner, row }: Tap): false {
    this.rows.free(row, owner.kind.type.input!.codec.size);
    return false;
  }
}
