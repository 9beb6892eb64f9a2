import type { ViewTime } from "../../wire/messages/view-time.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { VisibleSet } from "./visible-set.js";

/** A time for which a client has held an entity. */
export interface Sighting {
  /** It is 0 if that is longer ago than any rewind reaches. */
  readonly shownAt: number;
  leftAt: number;
}

/** When the entities that can be rewound have lately come to one client and left it, for the shots that are on their way. */
export class Sightings {
  /** Oldest first. */
  private readonly byReplica: WeakMap<ServerReplica, Sighting[]> = new WeakMap();

  constructor(private readonly historyTicks: number) {}

  /** Follows a tick in which the set has changed. */
  follow(visible: VisibleSet, tick: number): void {
    for (const [replica, before] of visible.changes) {
      if (!replica.kind.type.rewind || (before && visible.accessOf(replica))) continue;
      const recent = this.byReplica.get(replica)?.filter(({ leftAt }) => leftAt >= tick - this.historyTicks) ?? [];
      const last = recent.at(-1);
      if (!before) recent.push({ shownAt: tick, leftAt: Infinity });
      else if (last?.leftAt === Infinity) last.leftAt = tick;
      else recent.push({ shownAt: 0, leftAt: tick });
      this.byReplica.set(replica, recent);
    }
  }

  /** The sighting that a view is of, if the entity has come or left lately. */
  at(replica: ServerReplica, view: ViewTime): Sighting | undefined {
    return this.byReplica.get(replica)?.find(({ shownAt, leftAt }) => shownAt <= view.to && leftAt > view.from);
  }
}
