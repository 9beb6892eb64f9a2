import type { BitWriter } from "../../wire/bits/bit-writer.js";
import type { InputHeader } from "../../wire/messages/input.js";
import type { Welcome } from "../../wire/messages/welcome.js";
import { type Blend, Rewinder, allowedView } from "../../world/simulation/rewind.js";
import type { PredictedTime } from "../clocks/clocks.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { InputHistory } from "../inputs/input-history.js";
import type { ViewWriter } from "../inputs/input-sender.js";
import { writeInputViews } from "../inputs/input-views.js";
import { blendOf, crossesJump } from "./views.js";

/** Moves the entities that are played back to where the input that is being simulated saw them, as the server will. */
export class LagCompensation implements ViewWriter {
  private readonly blend: Blend = { from: 0, to: 0, fraction: 0.5 };
  private readonly rewinder: Rewinder;

  constructor(
    private readonly welcome: Welcome,
    private readonly entities: EntityParts,
    private readonly predictedTime: PredictedTime,
    private readonly inputs: InputHistory,
  ) {
    this.rewinder = new Rewinder(entities.store.rows, entities.registry, entities.reporter);
  }

  run<T>(newestState: number, action: () => T): T {
    const { position, registry } = this.entities;
    const { tick, running } = this.predictedTime;
    const view = allowedView(running ? this.inputs.viewAt(tick) : position.view, tick, newestState, this.welcome);
    const pastOf = ({ track, kind, ownerId, predicted }: ClientReplica): Blend | null => {
      if (!track || !kind.type.rewind || predicted === "updates" || ownerId === this.welcome.playerId) return null;
      const blend = blendOf(track, view, this.blend);
      if (crossesJump(track, view.from, view.to)) blend.from = blend.to;
      return blend;
    };
    return this.rewinder.run(registry.byId.values(), pastOf, action);
  }

  writeViews(out: BitWriter, header: InputHeader): void {
    writeInputViews(out, header, this.inputs, this.welcome.sendEvery);
  }
}
