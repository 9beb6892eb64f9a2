import { Rows } from "../store/rows.js";
import type { BitReader } from "../wire/bits/bit-reader.js";
import { INPUT_ACCESS, MAX_INPUTS_A_PACKET, type ViewTime, readViewTime } from "../wire/messages/input.js";
import type { AnyClass, Resolver, RowCodec } from "../wire/values/codecs.js";
import { WireError } from "../wire/wire-error.js";
import type { HumanController } from "../world/controllers.js";
import { type Entity, replicaOf } from "../world/entity.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

/** An input takes a bit to send and far more to decode, so only so many are read for controllers that take none. */
const MAX_STRAY_CONTROLLERS = 256;

interface Input {
  readonly view: ViewTime | null;
  /** A row for each controller. */
  readonly rows: Map<ServerReplica, number>;
}

/** One player's inputs that wait for their ticks. The limit on their lead bounds their number. */
export class Inputs implements Resolver {
  lateCount: number = 0;
  /** What the player had on screen for the input that is being simulated. */
  view: ViewTime | null = null;
  private readonly rows: Rows = new Rows(64);
  private readonly byTick: Map<number, Input> = new Map();
  /** The recent ticks for which an input has come, so that a repeat is not counted as late. */
  private readonly seen: Int32Array = new Int32Array(128).fill(-1);
  private newestSeen: number = 0;

  constructor(
    private readonly core: ServerCore,
    private readonly player: ServerPlayer,
  ) {}

  receive(input: BitReader, ackTick: number): void {
    const count = input.readCount(MAX_INPUTS_A_PACKET);
    if (count === 0) return;
    const first = ackTick + input.readSigned();
    if (first + count - 1 > this.core.tick + this.core.settings.maxLeadTicks) {
      throw new WireError("an input is too far in the future (limits.maxInputLeadMs)");
    }
    const fresh: (Input | null)[] = [];
    for (let i = 0, from = ackTick; i < count; i++) {
      const view: ViewTime | null = this.core.rewinds ? readViewTime(input, from) : null;
      from = view?.from ?? from;
      fresh.push(this.admit(first + i, view));
    }
    if (!fresh.some(Boolean)) return;
    for (let left = input.readCount(input.bitsLeft), strays = 0; left > 0 && strays < MAX_STRAY_CONTROLLERS; left--) {
      if (!this.readController(input, fresh)) strays++;
    }
  }

  /** With no input for this tick, the previous one stays. */
  applyFor(tick: number): void {
    const input = tick <= this.newestSeen ? this.byTick.get(tick) : undefined;
    if (!input) return;
    const { reporter } = this.core;
    this.byTick.delete(tick);
    this.view = input.view;
    for (const [controller, row] of input.rows) {
      const { codec } = controller.kind.type.input!;
      const { currentInput } = controller.entity as HumanController<object>;
      if (controller.ownerId === this.player.id) {
        reporter.attempt("Applying the input", controller, () => codec.apply(currentInput, this.rows, row, this));
      }
      this.rows.free(row, codec.size);
    }
  }

  /** Ids are easy to guess, so an input can name only what its player may see. */
  resolve(id: number, classes: readonly AnyClass[]): Entity | null {
    const { core, player } = this;
    const entity = core.registry.resolve(id, classes);
    if (!entity) return null;
    const replica = replicaOf(entity) as ServerReplica;
    return player.viewer.scope.accessOf(replica) && core.visibility.accessOf(player, replica, null) ? entity : null;
  }

  require(id: number, classes: readonly AnyClass[]): Entity | null {
    return this.resolve(id, classes);
  }

  /** Returns null for an input that is late or has come before. */
  private admit(tick: number, view: ViewTime | null): Input | null {
    const { seen } = this;
    const repeat = seen[tick & (seen.length - 1)] === tick || this.byTick.has(tick);
    if (repeat || tick <= this.newestSeen - seen.length) return null;
    seen[tick & (seen.length - 1)] = tick;
    this.newestSeen = Math.max(this.newestSeen, tick);
    if (tick <= this.core.tick) {
      this.lateCount++;
      this.core.stats.lateInputs++;
      return null;
    }
    const input = { view, rows: new Map() };
    this.byTick.set(tick, input);
    return input;
  }

  /** Returns whether any input was kept. */
  private readController(input: BitReader, fresh: readonly (Input | null)[]): boolean {
    const { rows } = this;
    const { registry, kinds } = this.core;
    const controller = registry.byId.get(input.readCount());
    const kind = kinds.all[input.readCount()];
    const codec: RowCodec | undefined = kind?.type.input?.codec;
    if (!codec) throw new WireError("an input is for a class that takes none");
    // An honest client may still send for a controller that it has just lost.
    const accepted = controller?.kind === kind && controller?.ownerId === this.player.id;
    let keptAny = false;
    let previous = rows.allocate(codec.size);
    let row = rows.allocate(codec.size);
    for (let i = 0; i < fresh.length; i++, [previous, row] = [row, previous]) {
      if (i === 0) codec.readWhole(input, rows, row, INPUT_ACCESS);
      else codec.readDelta(input, rows, row, previous, previous, 0, INPUT_ACCESS);
      if (!accepted || !fresh[i] || fresh[i]!.rows.has(controller)) continue;
      const kept = rows.allocate(codec.size);
      rows.copy(codec, row, kept);
      fresh[i]!.rows.set(controller, kept);
      keptAny = true;
    }
    rows.free(previous, codec.size);
    rows.free(row, codec.size);
    return keptAny;
  }
}
