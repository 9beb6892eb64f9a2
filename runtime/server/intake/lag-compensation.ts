import type { ViewTime } from "../../wire/messages/view-time.js";
import { timelineAt } from "../../world/simulation/held-timeline.js";
import { type Blend, blendAt } from "../../world/simulation/rewind.js";
import type { Feed } from "../encode/feed.js";
import { blendTwins } from "../encode/held-twin.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { PlayerSwitches } from "./switches.js";

/** For each entity, what a player had on screen at `view`. Null for one that a rewind leaves where it is. */
export function pastAsSeenBy(
  { visible, budget, sightings }: Feed,
  switches: PlayerSwitches,
  view: ViewTime,
  lastState: number,
  sendEvery: number,
): (replica: ServerReplica) => Blend | null {
  const blend: Blend = { from: 0, to: 0, fraction: 0 };
  const { entries, viewpoint } = visible;
  return (replica) => {
    const { history, jumpedAt, bornAt } = replica;
    if (replica.ownerId === viewpoint.id || switches.predicts(replica) || jumpedAt > lastState) return null;
    const entry = entries.of(replica);
    const sighting = sightings?.at(replica, view);
    // A teleport shows in the first state after it that the player got.
    const nextState = Math.ceil(jumpedAt / sendEvery) * sendEvery;
    const landing = jumpedAt > view.from ? Math.max(view.to, nextState) : nextState;
    const floor = jumpedAt === bornAt ? bornAt : landing;
    const shownAt = entry?.access && entry.shownAt <= view.to ? entry.shownAt : (sighting?.shownAt ?? 0);
    const since = Math.max(floor, shownAt);
    const twins = budget?.timelinesOf(replica);
    if (!twins || !timelineAt(twins, view.from)) {
      blendAt(history, since, view, blend);
      // The state that hides an entity has no values of it, so the client has drawn it at rest.
      if (sighting && shownAt < sighting.leftAt && sighting.leftAt <= view.to) blend.to = blend.from;
      return blend;
    }
    blendTwins(twins, history, since, view, blend);
    const first = history.rowAt(floor);
    if (history.stampOf(blend.to) < history.stampOf(first)) blend.to = first;
    if (history.stampOf(blend.from) < history.stampOf(first)) blend.from = blend.to;
    return blend;
  };
}
