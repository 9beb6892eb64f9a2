import type { History } from "../../store/history.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import { HeldTimeline, timelineAt } from "../../world/simulation/held-timeline.js";
import { type Blend, blendAt, timeOf } from "../../world/simulation/rewind.js";

/** The server's twin of a client's timeline. The server's history also has the versions that the client never got. */
export class HeldTwin extends HeldTimeline {
  /** Whether it has ended because the entity left the client, which then got no record. */
  hasLeft: boolean = false;

  leave(tick: number): void {
    this.hasLeft ||= this.endedAt === Infinity;
    this.end(tick);
  }
}

/** Finds what a view shows of an entity that has had these timelines. */
export function blendTwins(
  twins: readonly HeldTwin[],
  history: History,
  since: number,
  view: ViewTime,
  out: Blend,
): Blend {
  const to = timelineAt(twins, view.from)?.hasLeft ? view.from : view.to;
  if (timelineAt(twins, to)?.blendUpdates(history, timeOf(view), out)) return out;
  blendAt(history, since, view, out);
  out.from = history.rowAt(Math.max(since, receivedBy(twins, view.from)));
  out.to = history.rowAt(Math.max(since, receivedBy(twins, to)));
  return out;
}

/** The newest tick up to `tick` whose values the client has. */
function receivedBy(twins: readonly HeldTwin[], tick: number): number {
  const twin = timelineAt(twins, tick);
  if (!twin) return tick;
  return twin.updates.findLast((update) => update.tick <= tick)?.tick ?? Math.min(tick, twin.inStepAt);
}
