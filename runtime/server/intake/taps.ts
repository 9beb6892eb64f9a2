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
import { Sums } from "../../world/simulation/sums.js";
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

/** What taps have set for this tick. It is put back even if their player leaves during it. */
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
  /** These two count for the present client, and go into its receipts. */
  lastReliable: number = 0;
  droppedCount: number = 0;
  /** In the order of their numbers. */
  private waiting: Tap[] = [];
  /** The numbers of the taps whose datagram has come before their reliable copy. */
  private readonly early: Set<number> = new Set();
  /** Late taps bring their sums all at once, and a tick takes only what fits the field. */
  private readonly sums: Map<ServerReplica, Sums> = new Map();
  private readonly rows: Rows = new Rows(16);
  private readonly fieldsOf: (type: InputType) => OnceFields;

  constructor(
    private readonly player: Player<unknown>,
    private readonly settings: Settings,
    private readonly kinds: Kinds,
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
    private readonly running: RunningTaps,
  ) {
    this.fieldsOf = onceFieldsByType(resolver);
  }

  get isIdle(): boolean {
    return this.waiting.length === 0 && this.sums.size === 0 && this.view === null;
  }

  /** No tap may be for a tick after `lastAllowed`. */
  receive(input: BitReader, lastAllowed: number): void {
    const { rows, settings, waiting } = this;
    const { isReliable, number, tick, view, controller: named } = readTapHeader(input, settings.sendEvery);
    const kind = this.kinds.all[named.typeIndex];
    if (!kind?.type.input?.once) throw new WireError("a tap is for a class whose input has no once field");
    if (tick > lastAllowed) throw new WireError("a tap is too far in the future (limits.maxInputLeadMs)");
    const controller = this.replicas.get(named.id);
    const { codec, once } = kind.type.input;
    if (!this.admit(number, isReliable)) return;
    // Sums make a tap for each tick, and a stall lets a whole lead of those arrive together.
    const isFull = waiting.length >= MAX_WAITING + (once.sums.length > 0 ? settings.maxLeadTicks : 0);
    if (isFull || controller?.kind !== kind || !this.owns(controller)) return void this.droppedCount++;
    const row = rows.allocate(codec.size);
    readInput(input, codec, rows, row, -1);
    waiting.splice(waiting.findLastIndex((tap) => tap.number < number) + 1, 0, { number, tick, view, controller, row });
  }

  /** Another client has the player, and numbers its taps from 1. What the old one tapped for later ticks never runs. */
  startAfresh(): void {
    for (const { row, controller } of this.waiting) this.rows.free(row, controller.kind.type.input!.codec.size);
    this.waiting = [];
    this.early.clear();
    this.lastReliable = this.droppedCount = 0;
  }

  /** The client has set its clock back to `tick`. What it has tapped ahead of that need not wait. */
  bringForward(tick: number): void {
    for (const tap of this.waiting) tap.tick = Math.min(tap.tick, tick);
  }

  /** Runs the oldest tap that is due for each controller, with the sums up to it. */
  applyFor(tick: number): void {
    this.view = null;
    if (this.waiting.length === 0 && this.sums.size === 0) return;
    const oldest = tick - this.settings.ticksIn(MAX_LATE_MS);
    const { firstMissing } = this;
    const served = new Set<ServerReplica>();
    this.waiting = this.waiting.filter((tap) => {
      const { controller } = tap;
      if (tap.tick > tick || served.has(controller)) return true;
      // It waits for one that it has overtaken, until that one would be too late to run.
      if (tap.number > firstMissing && tap.tick > oldest) return true;
      this.attempt(controller, () => {
        if (!this.collectSums(tap)) return;
        if (tap.tick < oldest || !this.owns(controller)) return void this.droppedCount++;
        served.add(controller);
        this.run(tap);
      });
      this.rows.free(tap.row, controller.kind.type.input!.codec.size);
      return false;
    });
    for (const [controller, sums] of this.sums) this.attempt(controller, () => this.runSums(controller, sums));
  }

  /** The number of the oldest tap that has come on neither channel. */
  private get firstMissing(): number {
    let number = this.lastReliable + 1;
    while (this.early.has(number)) number++;
    return number;
  }

  /** Returns whether the tap has set anything else. */
  private collectSums({ controller, row }: Tap): boolean {
    const fields = this.fieldsOf(controller.kind.type.input!);
    if (fields.sums.length === 0) return true;
    const input = fields.read(this.rows, row);
    const sums = this.sums.get(controller) ?? new Sums(fields);
    this.sums.set(controller, sums);
    sums.collect(input);
    return fields.isSet(input);
  }

  /** The tap's whole input stands in for this tick's, which comes back afterwards in case no other follows. */
  private run({ controller, row, view }: Tap): void {
    const { rows, resolver } = this;
    const { currentInput } = controller.entity as HumanController<object>;
    const type = controller.kind.type.input!;
    const { codec } = type;
    const fields = this.fieldsOf(type);
    const held = rows.allocate(codec.size);
    fields.save(currentInput, rows, held);
    this.running.add(() => {
      this.attempt(controller, () => codec.apply(currentInput, rows, held, resolver));
      rows.free(held, codec.size);
    });
    this.view ??= view;
    codec.apply(currentInput, rows, row, resolver);
    for (const name of fields.sums) (currentInput as Record<string, unknown>)[name] = 0;
  }

  private runSums(controller: ServerReplica, sums: Sums): void {
    if (!this.owns(controller) || !sums.isDue) return void this.sums.delete(controller);
    const { currentInput } = controller.entity as HumanController<object>;
    const fields = this.fieldsOf(controller.kind.type.input!);
    this.running.add(() => this.attempt(controller, () => fields.reset(currentInput)));
    sums.give(currentInput);
  }

  private owns({ alive, ownerId }: ServerReplica): boolean {
    return alive && ownerId === this.player.id;
  }

  private attempt(controller: ServerReplica, action: () => void): void {
    this.runner.attempt("Applying the input", controller, action, this.player);
  }

  /** Returns false for a copy of a tap that has come before. Reliable copies come in order. */
  private admit(number: number, isReliable: boolean): boolean {
    const { early } = this;
    const isNew = number > this.lastReliable && !early.has(number);
    if (!isReliable) {
      // With too many of them, or no room to wait, the reliable copy decides.
      if (!isNew || Math.max(early.size, this.waiting.length) >= MAX_WAITING) return false;
      early.add(number);
      return true;
    }
    this.lastReliable = Math.max(this.lastReliable, number);
    for (const each of early) if (each <= number) early.delete(each);
    return isNew;
  }
}
