import { type Blend, allowedView, blendAt } from "../world/simulation/rewind.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ServerReplica } from "./server-replica.js";

/** Calls `action` with the world as `player` had it on screen. */
export function compensate<T>(core: ServerCore, player: ServerPlayer | undefined, action: () => T): T {
  if (!player?.inputs.view) return action();
  const view = allowedView(player.inputs.view, core.tick, core.replicator.lastTick, core.settings);
  const { scope } = player.viewer;
  const { sendEvery } = core.settings;
  const blend: Blend = { from: 0, to: 0, fraction: 0 };
  const pastOf = (replica: ServerReplica): Blend | null => {
    const { history, jumpedAt, bornAt } = replica;
    if (replica.ownerId === player.id || jumpedAt > core.replicator.lastTick) return null;
    const sighting = scope.sightings.of(replica);
    // A teleport shows in the first state after it that the player got.
    const nextState = Math.ceil(jumpedAt / sendEvery) * sendEvery;
    const landing = jumpedAt > view.from ? Math.max(view.to, nextState) : nextState;
    const floor = jumpedAt === bornAt ? bornAt : landing;
    const shownAt = sighting && sighting.since <= view.to ? sighting.since : 0;
    const since = Math.max(floor, shownAt);
    if (!sighting?.hold) return blendAt(history, since, view, blend);
    sighting.hold.pace.blendAt(history, since, view, blend);
    const first = history.rowAt(floor);
    if (history.stampOf(blend.to) < history.stampOf(first)) blend.to = first;
    if (history.stampOf(blend.from) < history.stampOf(first)) blend.from = blend.to;
    return blend;
  };
  return core.rewinder.run(core.recorder.rewindable.settle(), pastOf, action);
}
