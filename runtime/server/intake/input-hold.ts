import { Rows } from "../../store/rows.js";
import type { Resolver } from "../../wire/values/codecs.js";
import type { Player } from "../../world/authority.js";
import type { HumanController } from "../../world/controllers.js";
import type { GameRunner } from "../../world/reporter.js";
import type { ServerReplica } from "../entities/server-replica.js";

/** Returns a player's inputs to their defaults when no new one has been applied for `limits.inputHoldMs`. */
export class InputHold {
  /** The last tick for which each controller keeps its input. */
  private readonly heldUntil: Map<ServerReplica, number> = new Map();
  private readonly rows: Rows = new Rows(16);

  constructor(
    private readonly player: Player<unknown>,
    private readonly holdTicks: number,
    private readonly resolver: Resolver,
    private readonly runner: GameRunner,
  ) {}

  renew(controller: ServerReplica, tick: number): void {
    this.heldUntil.set(controller, tick + this.holdTicks);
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
      if (controller.alive && controller.ownerId === this.player.id) this.applyDefaults(controller);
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
