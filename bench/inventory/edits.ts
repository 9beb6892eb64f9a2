/** The bags of the inventory benchmark, and the seeded edits that both sides make to them. */
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import type { Gem, Item } from "../schema/inventory/hero.js";

export const PLAYERS = 200;
export const ITEMS = 40;
export const COLOURS = ["red", "green", "blue"] as const;

export type Sword = Extract<Item, { kind: "sword" }>;
export type Audience = "all" | "owner";

/** One library's server, with a player for each bag. The first player is a real client. */
export interface Inventories {
  readonly bags: readonly Item[][];
  /** Turn plain data into what the library's bags hold. */
  item(item: Item): Item;
  gem(gem: Gem): Gem;
  /** Returns the bytes that all players were sent. */
  tick(): number;
  /** The bags that the first player holds, as plain data. */
  decoded(): unknown[];
}

export class Edits {
  private readonly random: () => number = seededRandom(1);

  fill(side: Pick<Inventories, "bags" | "item">): void {
    for (const bag of side.bags) for (let n = 0; n < ITEMS; n++) bag.push(side.item(this.newItem()));
  }

  /** Half change a number, a fifth change a nested list or a number in it, and the rest add or remove an item. */
  editEach(side: Omit<Inventories, "tick" | "decoded">): void {
    for (const bag of side.bags) {
      const index = this.below(bag.length);
      const item = bag[index]!;
      const choice = this.below(10);
      if (choice >= 7) {
        if (bag.length > ITEMS) bag.splice(index, 1);
        else bag.push(side.item(this.newItem()));
      } else if (item.kind === "potion") {
        if (choice < 5) item.count = (item.count + 1) % 100;
        else if (item.effects.length > 2) item.effects.pop();
        else item.effects.push(this.below(50));
      } else if (choice < 5) item.durability--;
      else if (choice === 5) item.gems[0]!.power++;
      else if (item.gems.length > 2) item.gems.pop();
      else item.gems.push(side.gem(this.newGem()));
    }
  }

  private below(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  private newGem(): Gem {
    return { colour: COLOURS[this.below(3)]!, power: this.below(100) };
  }

  private newItem(): Item {
    const [model, length] = [this.below(2000), 1 + this.below(3)];
    if (this.below(2) === 0) {
      return { kind: "potion", model, count: this.below(20), effects: Array.from({ length }, () => this.below(50)) };
    }
    const gems = Array.from({ length }, () => this.newGem());
    return { kind: "sword", model, durability: 500 + this.below(500), weight: 1 + this.below(30), gems };
  }
}
