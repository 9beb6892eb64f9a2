import { Handlers } from "../../server/intake/handlers.js";
import type { JoinScope } from "../../server/sessions/session.js";
import type { Entity, EntityClass } from "../../world/entity.js";
import type { Absence } from "./absence.js";

/** Lists the entities that are away for "join" listeners alone, which must say what a new player may see of them. */
export class Joins implements JoinScope {
  private readonly listeners: Handlers = new Handlers();

  constructor(private readonly lenders: ReadonlyMap<string, { readonly absence: Absence | null }>) {}

  run(call: () => unknown): void {
    const ignore = (): void => {};
    this.listeners.run(call, ignore, ignore);
    this.listeners.rest();
  }

  list<E extends Entity>(type: EntityClass<E>, present: readonly E[]): readonly E[] {
    if (this.lenders.size === 0 || this.listeners.waiterFinder()()?.hasReturned !== false) return present;
    const away = [...this.lenders.values()].flatMap(({ absence }) => absence?.family ?? []).map(({ entity }) => entity);
    return [...present, ...away.filter((entity): entity is E => entity instanceof type)].sort((a, b) => a.id - b.id);
  }
}
