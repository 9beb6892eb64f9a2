import type { Vector, World } from "@dimforge/rapier3d-compat";
import type { EntityReporter } from "../world/replica.js";
import type { Quantity } from "./dimension.js";

/** Warns of a change of gravity that outlasts its step. A game that sets gravity anew for each step is in step everywhere. */
export class GravityWatch {
  /** As of the last step with a body. Until the first, the game is still setting up. */
  private last: unknown = null;
  private hasChanged: boolean = false;
  private isRenewed: boolean = false;
  private gravity: Vector;

  /** Only a trap can tell a write of the same value from no write. */
  constructor(
    engine: World,
    private readonly vector: Quantity,
  ) {
    const trapped = (gravity: Vector): Vector =>
      new Proxy(gravity, { set: (_, key, value) => (this.isRenewed = Reflect.set(gravity, key, value)) });
    let shown = trapped((this.gravity = engine.gravity));
    Object.defineProperty(engine, "gravity", {
      get: () => shown,
      set: (gravity: Vector) => {
        this.isRenewed = true;
        if (gravity !== shown) shown = trapped((this.gravity = gravity));
      },
    });
  }

  beforeStep(reporter: EntityReporter | null): void {
    const { gravity, vector } = this;
    // A game that writes to the vector which it gave to Rapier passes the trap by, and may well do so in each tick.
    if (this.last && !vector.equals(gravity, this.last)) this.hasChanged = this.isRenewed;
    this.last = vector.copy(gravity, this.last ?? {});
    if (this.hasChanged && !this.isRenewed) {
      reporter?.warn(
        "engine.gravity",
        "engine.gravity has changed in this world alone. Other players, rollbacks and saves do not get the change. " +
          "Keep gravity in a synced field, and copy that to engine.gravity in each tick, in the update() of a local.",
      );
    }
    this.isRenewed = false;
  }
}
