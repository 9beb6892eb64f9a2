import { Thing } from "../../fixtures/games/schema/index.js";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

/** A teleport shows together with its fields, and no view blends across it. */
export class TeleportCheck implements Check {
  /** The lanes that each entity has had, the newest last. */
  private readonly lanes = new WeakMap<Thing, number[]>();

  constructor(private readonly subject: Subject) {}

  frame(): void {
    const { client, view, counts, disagree } = this.subject;
    for (const thing of client.entities(Thing)) {
      const lanes = this.lanes.get(thing) ?? [thing.lane];
      this.lanes.set(thing, lanes);
      if (lanes.at(-1) !== thing.lane) {
        lanes.push(thing.lane);
        counts.add(thing.isMine ? "seen: a teleport of an owned entity" : "seen: a teleport");
      }
      const drawn = client.view(thing).lane;
      // A view runs late under a budget, and takes some time to catch up after it.
      const isRight = drawn === thing.lane || (view.budgetTicks.size > 0 && this.wasLane(thing, drawn));
      if (!isRight) disagree(`${show(thing)} is drawn in lane ${drawn}, and has teleported to ${thing.lane}`);
    }
  }

  private wasLane({ id }: Thing, lane: number): boolean {
    const { history } = this.subject;
    const tick = history.stampTicks.get(lane) ?? Infinity;
    return lane === 0 || (tick <= this.subject.shownTick && history.at(tick).has(id));
  }
}
