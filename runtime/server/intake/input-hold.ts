import { Rows } from "../../store/rows.js";
import { renewalGap } from "../../wire/messages/quiet.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { Player } from "../../world/authority.js";
import type { HumanController } from "../../world/controllers.js";
import type { GameRunner } from "../../world/reporter.js";
import type { ServerReplica } from "../entities/server-replica.js";

/** A longer limit is announced as this, which fits in a message. */
const MAX_ANNOUNCED_TICKS = 0xffff;

/**
 * By how much the gaps between renewals can make an outage seem longer than it is. It may start just before a renewal.
 * With datagrams it may also end just after one, whereas a stream then delivers what it has held up.
 */
function unheardTicks(holdTicks: number): number {
  const announced = Math.min(holdTicks, MAX_ANNOUNCED_TICKS);
  return Math.max(renewalGap(announced, false) - 1, 2 * (renewalGap(announced, true) - 1));
}

/** Returns a player's inputs to their defaults when no new one has been applied for `limits.inputHoldMs`. */
export class InputHold {
  /** The last tick for which each controller keeps its input. */
  private readonly heldUntil: Map<ServerReplica, number> = new Map();
  /** Whether an input has been reset, which a silent client would never send again by itself. */
  private hasReset: boolean = false;
  /** Whether a renewal has come after that, and no tick has run since. */
  private isRenewedLate: boolean = false;
  private readonly rows: Rows = new Rows(16);

  constructor(
    private readonly player: Player<unknown>,
    private readonly holdTicks: number,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
  ) {}

  get isIdle(): boolean {
    return this.heldUntil.size === 0 && !this.isRenewedLate;
  }

  /** A renewal for a later tick may have come while the input of this one waited. */
  renew(controller: ServerReplica, tick: number): void {
    this.heldUntil.set(controller, Math.max(this.heldUntil.get(controller) ?? -Infinity, tick + this.holdTicks));
    this.hasReset = false;
  }

  /** How soon a silent client must renew its inputs. It is 0 if a reset would change nothing. */
  get ticksToRenewIn(): number {
    const matters = this.hasReset || [...this.heldUntil.keys()].some((controller) => !this.hasDefaults(controller));
    return matters ? Math.min(this.holdTicks, MAX_ANNOUNCED_TICKS) : 0;
  }

  /** A silent client still holds its inputs at `tick`. Returns false if that comes too late for one of them. */
  renewAll(tick: number): boolean {
    const { hasReset } = this;
    for (const controller of this.heldUntil.keys()) this.renew(controller, tick + unheardTicks(this.holdTicks));
    this.hasReset = false;
    this.isRenewedLate ||= hasReset;
    return !hasReset;
  }

  /** Returns true once after a renewal that came too late. The last input is then due again. */
  takeLateRenewal(): boolean {
    const { isRenewedLate } = this;
    this.isRenewedLate = false;
    return isRenewedLate;
  }

  /** The tick of the input that a controller still holds. */
  renewedAt(controller: ServerReplica): number | undefined {
    const lastTick = this.heldUntil.get(controller);
    return lastTick === undefined ? undefined : lastTick - this.holdTicks;
  }

  /** Runs before the inputs of `tick` are applied. */
  expire(tick: number): void {
    for (const [controller, lastTick] of this.heldUntil) {
      if (tick <= lastTick) continue;
      this.heldUntil.delete(controller);
      if (!controller.alive || controller.ownerId !== this.player.id) continue;
      this.hasReset ||= !this.hasDefaults(controller);
      this.applyDefaults(controller);
    }
  }

  private hasDefaults(controller: ServerReplica): boolean {
    const { rows } = this;
    const { codec } = controller.kind.type.input!;
    const { currentInput } = controller.entity as HumanController<object>;
    const [defaults, held] = [rows.allocate(codec.size), rows.allocate(codec.size)];
    codec.fillDefaults(rows, defaults);
    try {
      return !codec.capture(currentInput, rows, defaults, held, SILENT_GUARD);
    } catch {
      // Game code has broken the input's shape, which is reported where the input is applied.
      return false;
    } finally {
      rows.free(defaults, codec.size);
      rows.free(held, codec.size);
    }
  }

  private applyDefaults(controller: ServerReplica): void {
    const { rows } = this;
    const { codec } = controller.kind.type.input!;
    const { currentInput } = controller.entity as HumanController<object>;
    const row = rows.allocate(codec.size);
    codec.fillDefaults(rows, row);
    const apply = (): void => codec.apply(currentInput, rows, row, this.resolver);
    this.runner.attempt("Applying the input", controller, apply, this.player);
    rows.free(row, codec.size);
  }
}
