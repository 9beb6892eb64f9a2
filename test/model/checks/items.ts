import { type Item, type Loot, Thing } from "../../fixtures/games/schema/index.js";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

const stampOf = (loot: Loot) => (loot.kind === "coin" ? loot.stamp : loot.marks.at(-1)!);

/** Each item of a bag has one object on a client, which never stands for another item. A stamp says which item it is. */
export class ItemCheck implements Check {
  private readonly itemsByStamp = new Map<number, Loot>();
  /** For each entity on the client, the twin of each of its items and of each of the server's. */
  private readonly twins = new WeakMap<Thing, Map<Loot, Loot>>();

  private readonly listedByStamp = new Map<number, Item>();
  /** The server's item that each of the client's objects in a `SyncList` has stood for. */
  private readonly originals = new WeakMap<Item, Item>();

  constructor(private readonly subject: Subject) {}

  frame(): void {
    const { client, history, counts, disagree } = this.subject;
    for (const thing of client.entities(Thing)) {
      const original = history.at(history.openTick - 1).get(thing.id)?.entity as Thing | undefined;
      for (const item of original?.bag ?? []) this.itemsByStamp.set(stampOf(item), item);
      this.checkList(thing, original);
      const twins = this.twins.get(thing) ?? new Map<Loot, Loot>();
      this.twins.set(thing, twins);
      for (const copy of thing.bag) {
        const item = this.itemsByStamp.get(stampOf(copy));
        if (!item) continue;
        counts.add("checked: an item's object");
        const where = `in the bag of ${show(thing)}, item ${stampOf(copy)}`;
        if ((twins.get(copy) ?? item) !== item) disagree(`${where} has the object of another item`);
        if ((twins.get(item) ?? copy) !== copy) disagree(`${where} has not kept its object`);
        twins.set(copy, item).set(item, copy);
      }
    }
  }

  /** A masked list gets new objects, so only this half of the rule holds for every list. */
  private checkList(thing: Thing, original: Thing | undefined): void {
    for (const item of original?.items ?? []) this.listedByStamp.set(item.stamp, item);
    for (const copy of thing.items) {
      const item = this.listedByStamp.get(copy.stamp);
      if (!item) continue;
      if ((this.originals.get(copy) ?? item) !== item) {
        this.subject.disagree(`in the list of ${show(thing)}, item ${copy.stamp} has the object of another item`);
      }
      this.originals.set(copy, item);
    }
  }
}
