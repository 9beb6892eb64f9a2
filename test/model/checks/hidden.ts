import { Entity } from "netgen";
import { type Member, kindOf } from "../rules/schema.js";
import { show } from "../rules/values.js";
import { shows } from "../rules/visibility.js";
import type { Check, Subject } from "./check.js";

/** `isHidden` tells what the rule hides, and a member's version changes whenever its answer does. */
export class HiddenCheck implements Check {
  /** For each member, what the frame before had. */
  private readonly last = new WeakMap<Entity, { isHidden: boolean; version: number }[]>();

  constructor(private readonly subject: Subject) {
    subject.client.onDespawn(Entity, (entity, reason) => {
      if (reason === "hidden") this.check(entity, () => true);
    });
  }

  frame(): void {
    const { client, view } = this.subject;
    for (const entity of client.entities(Entity)) {
      const sight = view.sight(entity.id, this.subject.shownTick);
      if (sight) this.check(entity, (member) => !shows(sight, member));
    }
  }

  private check(entity: Entity, isExpected: (member: Member) => boolean): void {
    const { client, counts, disagree } = this.subject;
    const before = this.last.get(entity);
    const now = kindOf(entity).members.map((member, index) => {
      const isHidden = client.isHidden(
        entity,
        (member.shape === "built by RPCs" ? "journal" : member.name) as keyof Entity,
      );
      if (isHidden !== isExpected(member)) disagree(`isHidden of ${show(entity)}.${member.name} is ${isHidden}`);
      const old = before?.[index];
      const version = client.version(entity, member.name.split(".")[0] as keyof Entity);
      if (!old || old.isHidden === isHidden) return { isHidden, version };
      counts.add("checked: a change of isHidden");
      if (old.version === version) disagree(`isHidden of ${show(entity)}.${member.name} changed, and its version not`);
      return { isHidden, version };
    });
    this.last.set(entity, now);
  }
}
