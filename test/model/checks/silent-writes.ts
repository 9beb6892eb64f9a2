import { Thing } from "../../fixtures/games/schema/index.js";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

/** A write inside an item, or to an entity that may be asleep, arrives within a second though nothing announces it. */
export class SilentWriteCheck implements Check {
  constructor(private readonly subject: Subject) {}

  frame(): void {
    const { client, view, disagree } = this.subject;
    const fault = this.findFault(
      this.subject.shownTick - Math.round(1 / client.deltaTime),
      view.budgetTicks.size === 0,
    );
    if (fault) disagree(`${fault} after a second`);
  }

  unfinished(): string | null {
    return this.findFault(Infinity, true);
  }

  /** A budget may hold a field back for longer, but no edit. */
  private findFault(dueTick: number, checksField: boolean): string | null {
    const { client, history, counts } = this.subject;
    for (const thing of client.entities(Thing)) {
      const due = history.silentWrites.get(thing.id)?.findLast((stamp) => history.stampTicks.get(stamp)! <= dueTick);
      if (!due) continue;
      counts.add("checked: a silent write");
      if (thing.crates.at(0)!.stamp < due) return `${show(thing)} lacks the write inside its item`;
      if (checksField && thing.silent < due) return `${show(thing)} lacks the write that did not wake it`;
    }
    return null;
  }
}
