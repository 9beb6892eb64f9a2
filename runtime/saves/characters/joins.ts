import { Handlers } from "../../server/intake/handlers.js";
import type { JoinScope } from "../../server/sessions/session.js";
import type { Entity, EntityClass } from "../../world/entity.js";
import type { Absence } from "./absence.js";

/** Shows the entities that are away to "join" listeners alone, which must say what a new player may see of them. */
export class Joins implements JoinScope {
  private readonly listeners: Handlers = new Handlers();
  readonly showsAway = (): boolean => this.lenders.size > 0 && this.isListening;

  constructor(private readonly lenders: ReadonlyMap<string, { readonly absence: Absence | null }>) {}

  run(call: () => unknown): void {
    const ignore = (): void => {};
    this.listeners.run(call, ignore, ignore);
    this.listeners.rest();
  }

  runsOutside(action: () => void): boolean {
    if (!this.isListening) return false;
    this.listeners.runOutside(action);
    return true;
  }

  find(id: number): Entity | null {
    return this.showsAway() ? (this.away().find((entity) => entity.id === id) ?? null) : null;
  }

  list<E extends Entity>(type: EntityClass<E>, present: readonly E[]): readonly E[] {
    if (!this.showsAway()) return present;
    const away = this.away().filter((entity): entity is E => entity instanceof type);
    return [...present, ...away].sort((a, b) => a.id - b.id);
  }

  /** Whether the present code belongs to a listener that has not returned. */
  private get isListening(): boolean {
    return this.listeners.waiterFinder()()?.hasReturned === false;
  }

  private away(): Entity[] {
    return [...this.lenders.values()].flatMap(({ absence }) => absence?.family ?? []).map(({ entity }) => entity);
  }
}
