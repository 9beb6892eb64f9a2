import { History } from "../../store/history.js";
import type { Rows } from "../../store/rows.js";
import { BitReader } from "../../wire/bits/bit-reader.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { readInput, writeInput } from "../../wire/messages/input.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import { type Guard, toServer } from "../../wire/values/guard.js";
import { HumanController } from "../../world/controllers.js";
import { type Replica, replicaOf } from "../../world/replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { TapQueue } from "./tap-queue.js";
import type { Uplink } from "./uplink.js";

/** The inputs of the ticks that the server has not confirmed, kept for replays and for sending. */
export class InputHistory {
  readonly byController: Map<Replica, History> = new Map();
  /** The first tick that has been captured since `markSent`. */
  firstUnsent: number = Infinity;
  /** The last tick whose inputs or controllers differ from those of the tick before, and how many such there were. */
  changedAt: number = 0;
  changeCount: number = 0;
  private hasNewController: boolean = false;
  /** What was on screen for each of them, in order of tick. */
  private readonly views: Map<number, ViewTime> = new Map();
  private readonly out: BitWriter = new BitWriter();
  private readonly guard: Guard;
  readonly rows: Rows;

  constructor(
    private readonly entities: EntityParts,
    /** It empties the `once` fields first, so the histories hold only their defaults. */
    readonly taps: TapQueue | undefined,
    readonly uplink: Uplink,
  ) {
    this.guard = toServer(entities.reporter);
    this.rows = entities.store.rows;
  }

  get hasCaptured(): boolean {
    return this.views.size > 0 && this.byController.size > 0;
  }

  /** Whether the ticks after `tick` have no new input and no tap. */
  isStillAfter(tick: number): boolean {
    return this.changedAt <= tick && (this.taps?.isStillAfter(tick) ?? true);
  }

  has(tick: number): boolean {
    return this.views.has(tick);
  }

  /** What was on screen when a tick's input was taken. */
  viewAt(tick: number): ViewTime {
    return this.views.get(tick) ?? this.entities.position.view;
  }

  /**
   * Takes each controller's `pendingInput`, as the wire rounds it, for the tick that is about to run. A tick that the
   * uplink has no room for keeps the previous input, as it will on the server.
   */
  capture(tick: number): void {
    const { applied, view } = this.entities.position;
    const { hasRoom } = this.uplink;
    if (hasRoom) this.firstUnsent = Math.min(this.firstUnsent, tick);
    const tapView = hasRoom ? this.taps?.capture(tick) : undefined;
    this.views.set(tick, tapView ?? { from: view.from, to: view.to, fraction: view.fraction });
    for (const old of this.views.keys()) {
      if (old > applied) break;
      this.views.delete(old);
    }
    if (this.byController.size === 0 && this.entities.registry.entities(HumanController).length === 0) return;
    for (const [controller, history] of this.byController) {
      if (controller.alive && controller.entity.isMine) continue;
      history.free();
      this.byController.delete(controller);
      this.noteChange(tick);
    }
    if (!hasRoom) return;
    this.readPending((history) => {
      history.commit(tick, applied);
      this.noteChange(tick);
    });
    if (this.hasNewController) this.noteChange(tick);
    this.hasNewController = false;
  }

  /** Whether any `pendingInput` differs from the last that was captured. */
  hasPendingChange(): boolean {
    this.taps?.collect();
    let hasChanged = this.taps?.hasWaiting ?? false;
    this.readPending(() => (hasChanged = true));
    return hasChanged;
  }

  apply(tick: number): void {
    if (this.byController.size === 0) return;
    const { registry, reporter } = this.entities;
    for (const [controller, history] of this.byController) {
      const { currentInput } = controller.entity as HumanController<object>;
      reporter.attempt("Applying the input", controller, () =>
        controller.kind.type.input!.codec.apply(currentInput, this.rows, history.rowAt(tick), registry),
      );
    }
    this.taps?.apply(tick);
  }

  markSent(): void {
    this.firstUnsent = Infinity;
  }

  dropAfter(tick: number): void {
    for (const each of this.views.keys()) if (each > tick) this.views.delete(each);
    for (const history of this.byController.values()) history.dropAfter(tick);
    this.taps?.dropAfter(tick);
    this.noteChange(tick + 1);
  }

  private noteChange(tick: number): void {
    this.changedAt = tick;
    this.changeCount++;
  }

  /** Calls `onChanged` for each controller whose `pendingInput` is new. That is in its history's spare row then. */
  private readPending(onChanged: (history: History) => void): void {
    const { rows } = this;
    const { registry, reporter } = this.entities;
    for (const entity of registry.entities<HumanController<object>>(HumanController)) {
      const controller = replicaOf(entity);
      const codec = controller.kind.type.input?.codec;
      if (!codec || !entity.isMine || !controller.kind.onServer.type.input) continue;
      const history = this.historyOf(controller);
      reporter.attempt("Reading pendingInput", controller, () => {
        if (!codec.capture(entity.pendingInput, rows, history.latest, history.spare, this.guard)) return;
        if (this.isAcceptable(controller, history.spare)) onChanged(history);
      });
    }
  }

  private historyOf(controller: Replica): History {
    let history = this.byController.get(controller);
    if (history) return history;
    this.hasNewController = true;
    const { codec } = controller.kind.type.input!;
    this.byController.set(controller, (history = new History(this.rows, codec)));
    codec.fillDefaults(this.rows, history.spare);
    history.commit(0, 0);
    return history;
  }

  /** The server drops a client that sends NaN or an infinity, so the previous input stays in place of such a one. */
  private isAcceptable({ kind }: Replica, row: number): boolean {
    const { rows } = this;
    const { codec, name } = kind.type.input!;
    writeInput(this.out.reset(), codec, rows, row, -1);
    const input = BitReader.fromPayload(this.out);
    input.untrusted = true;
    try {
      readInput(input, codec, rows, row, -1);
      return true;
    } catch {
      this.entities.reporter.misfit(name, {}, "free of NaN and infinities");
      return false;
    }
  }
}
