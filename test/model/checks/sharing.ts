import { Entity } from "netgen";
import { SharedDriver, SharedRover } from "../../fixtures/games/schema/index.js";
import { kindOf } from "../rules/schema.js";
import { show } from "../rules/values.js";
import type { Check, Subject } from "./check.js";

/** A client predicts what it owns or shares and has not switched off, and no further than its own tick. */
export class SharingCheck implements Check {
  private readonly switchedOff = new WeakSet<Entity>();

  constructor(private readonly subject: Subject) {}

  switchOne(): void {
    const { client } = this.subject;
    const rovers = client.entities(SharedRover);
    const rover = rovers[client.tick % rovers.length];
    if (!rover) return;
    const on = this.switchedOff.delete(rover);
    if (!on) this.switchedOff.add(rover);
    client.setPredicted(rover, on);
  }

  frame(): void {
    const { client, counts, disagree } = this.subject;
    for (const entity of client.entities(Entity)) {
      const isPredicted = (entity.isMine || kindOf(entity).isShared === true) && !this.switchedOff.has(entity);
      if (client.isPredicted(entity) !== isPredicted) disagree(`isPredicted of ${show(entity)} is not ${isPredicted}`);
      if (entity instanceof SharedRover) this.checkHeat(entity, isPredicted);
      if (entity instanceof SharedDriver && !entity.isMine && entity.currentInput.trigger > 0) {
        counts.add("seen: another player's input");
      }
    }
  }

  /** It may have cooled less, because it sleeps or because the client has left ticks to the next replay. */
  private checkHeat(rover: SharedRover, isPredicted: boolean): void {
    const { client, history, counts, disagree } = this.subject;
    const snapshot = history.at(this.subject.shownTick).get(rover.id);
    if (!snapshot) return;
    const confirmed = snapshot.values[snapshot.kind.members.findIndex(({ name }) => name === "heat")] as number;
    const coolest = isPredicted ? confirmed - (client.tick - this.subject.shownTick) : confirmed;
    if (rover.heat > confirmed || rover.heat < coolest) {
      disagree(`${show(rover)}.heat is ${rover.heat}, not from ${coolest} to ${confirmed}`);
    }
    if (!isPredicted) counts.add("seen: a shared entity that is switched off");
    else if (!rover.isMine && rover.heat === coolest && coolest < confirmed) {
      counts.add("seen: a shared entity ahead of the server");
    }
  }
}
