import { Rows } from "../../store/rows.js";
import type { BitReader } from "../../wire/bits/bit-reader.js";
import { readInput } from "../../wire/messages/input.js";
import { readTapHeader } from "../../wire/messages/tap.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { WireError } from "../../wire/wire-error.js";
import type { Player } from "../../world/authority.js";
import type { HumanController } from "../../world/controllers.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Kinds } from "../../world/schema/kinds.js";
import type { InputType } from "../../world/schema/protocol.js";
import { type OnceFields, onceFieldsByType } from "../../world/simulation/once-fields.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Settings } from "../settings.js";

const MAX_LATE_MS = 2000;
const MAX_WAITING = 256;

interface Tap {
  readonly number: number;
  tick: number;
  readonly view: ViewTime;
  readonly controller: ServerReplica;
  readonly row: number;
}

/** The `once` fields that are set in this tick. They are reset even if their player leaves during it. */
export class RunningTaps {
  private readonly resets: (() => void)[] = [];

  add(reset: () => void): void {
    this.resets.push(reset);
  }

  finishTick(): void {
    while (this.resets.length > 0) this.resets.pop()!();
  }
}

/** Step 2: the values that one player has given to `once` fields. Each waits for one tick. */
export class PlayerTaps {
  /** What the player had on screen when it made this tick's tap. */
  view: ViewTime | null = null;
  /** In the order of their numbers. */
  private waiting: Tap[] = [];
  private lastReliable: number = 0;
  /** The tick of each tap whose datagram has come before its reliable copy, by its number. */
  private readonly early: Map<number, number> = new Map();
  private readonly rows: Rows = new Rows(16);
  private readonly fieldsOf: (type: InputType) => OnceFields;

  constructor(
    private readonly player: Player<unknown>,
    private readonly settings: Settings,
    private readonly kinds: Kinds,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    resolver: Resolver,
    private readonly runner: GameRunner,
    private readonly running: RunningTaps,
  ) {
    this.fieldsOf = onceFieldsByType(resolver);
  }

  /** `now` is the last tick that has run. */
  receive(input: BitReader, now: number): void {
    const { rows, settings, waiting } = this;
    const { isReliable, number, tick, view, controller: named } = readTapHeader(input, settings.sendEvery);
    const kind = this.kinds.all[named.typeIndex];
    if (!kind?.type.input?.once) throw new WireError("a tap is for a class whose input has no once field");
    if (tick > now + settings.maxLeadTicks)
      throw new WireError("a tap is too far in the future (limits.maxInputLeadMs)");
    const controller = this.replicas.get(named.id);
    if (!this.admit(number, tick, isReliable) || waiting.length >= MAX_WAITING) return;
    if (controller?.kind !== kind || controller.ownerId !== this.player.id) return;
    const { codec } = kind.type.input;
    const row = rows.allocate(codec.size);
    readInput(input, codec, rows, row, -1);
    waiting.splice(waiting.findLastIndex((tap) => tap.number < number) + 1, 0, { number, tick, view, controller, row });
  }

  /** The client has set its clock back to `tick`. What it has tapped ahead of that need not wait. */
  bringForward(tick: number): void {
    for (const tap of this.waiting) tap.tick = Math.min(tap.tick, tick);
  }

  /** Runs the oldest tap that is due for each controller. */
  applyFor(tick: number): void {
    this.view = null;
    if (this.waiting.length === 0) return;
    const oldest = tick - this.settings.ticksIn(MAX_LATE_MS);
    const served = new Set<ServerReplica>();
    this.waiting = this.waiting.filter((tap) => {
      const { controller } = tap;
      if (tap.tick > tick || served.has(controller)) return true;
      if (tap.tick >= oldest && controller.alive && controller.ownerId === this.player.id) {
        served.add(controller);
        this.run(tap);
      }
      this.rows.free(tap.row, controller.kind.type.input!.codec.size);
      return false;
    });
  }

  private run({ controller, row, view }: Tap): void {
    const { currentInput } = controller.entity as HumanController<object>;
    const fields = this.fieldsOf(controller.kind.type.input!);
    const attempt = (action: () => void): void =>
      void this.runner.attempt("Applying the input", controller, action, this.player);
    this.view ??= view;
    attempt(() => fields.apply(currentInput, this.rows, row));
    this.running.add(() => attempt(() => fields.reset(currentInput)));
  }

  /** Returns false for a copy of a tap that has come before. Reliable copies come in order, and each comes once. */
  private admit(number: number, tick: number, isReliable: boolean): boolean {
    const { early } = this;
    if (!isReliable) {
      if (number <= this.lastReliable || early.has(number) || early.size >= MAX_WAITING) return false;
      early.set(number, tick);
      return true;
    }
    const isNew = early.get(number) !== tick;
    this.lastReliable = number;
    for (const each of early.keys()) if (each <= number) early.delete(each);
    return isNew;
  }
}
