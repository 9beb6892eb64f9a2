import { Gunner, SharedGunner } from "../../fixtures/games/schema/index.js";
import type { World } from "netgen";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

/** A client predicts the draws of an update, and cannot foresee one that only the server makes there. */
export class DrawCheck implements Check {
  constructor(
    private readonly subject: Subject,
    private readonly server: World,
  ) {}

  frame(): void {
    const { subject } = this;
    const { client, counts } = subject;
    for (const gunner of client.entities(Gunner)) {
      const real = this.server.entity(gunner.id) as Gunner | null;
      for (const [tick, { spread, guess }] of gunner.draws) {
        if (tick > this.server.tick) continue;
        gunner.draws.delete(tick);
        const drawn = real?.draws.get(tick);
        if (!drawn || (drawn.ownerId !== client.playerId && !(gunner instanceof SharedGunner))) continue;
        counts.add("checked: a draw");
        if (spread !== drawn.spread) subject.disagree(`it predicted another draw for ${show(gunner)} in tick ${tick}`);
        if (guess === drawn.loot) subject.disagree(`it foresaw the loot of ${show(gunner)} in tick ${tick}`);
      }
    }
  }
}
