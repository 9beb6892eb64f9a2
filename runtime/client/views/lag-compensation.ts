import type { Welcome } from "../../wire/messages/welcome.js";
import type { Registry } from "../../world/simulation/registry.js";
import { type Blend, type Rewinder, allowedView } from "../../world/simulation/rewind.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { PlaybackPosition } from "../entities/track.js";
import type { InputHistory } from "../prediction/input-history.js";
import { blendOf, crossesJump } from "./views.js";

/** Moves the entities that are played back to where the input that is being simulated saw them, as the server will. */
export class LagCompensation {
  private readonly blend: Blend = { from: 0, to: 0, fraction: 0.5 };

  constructor(
    private readonly welcome: Welcome,
    private readonly rewinder: Rewinder,
    private readonly registry: Registry<ClientReplica>,
    private readonly position: PlaybackPosition,
    private readonly inputs: InputHistory,
    private readonly prediction: { readonly tick: number; readonly running: boolean },
  ) {}

  run<T>(newestState: number, action: () => T): T {
    const { tick, running } = this.prediction;
    const view = allowedView(running ? this.inputs.viewAt(tick) : this.position.view, tick, newestState, this.welcome);
    const pastOf = ({ track, kind, ownerId, predicted }: ClientReplica): Blend | null => {
      if (!track || !kind.type.rewind || predicted === "updates" || ownerId === this.welcome.playerId) return null;
      const blend = blendOf(track, view, this.blend);
      if (crossesJump(track, view.from, view.to)) blend.from = blend.to;
      return blend;
    };
    return this.rewinder.run(this.registry.byId.values(), pastOf, action);
  }
}
