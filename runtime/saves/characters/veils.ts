/** Makes `controller.pawn` a getter while a pawn is away. Nothing else can tell a "join" listener after an `await`. */
import type { Entity } from "../../world/entity.js";

interface Veil {
  present: Entity | null;
  /** The controller may take another pawn, which goes away too. The last is shown. */
  readonly away: Entity[];
}

const VEILS: WeakMap<Entity, Veil> = new WeakMap();

/** The controller has no other pawn at this call. */
export function veilPawn(controller: Entity, pawn: Entity, showsAway: () => boolean): void {
  const veil = VEILS.get(controller) ?? { present: null, away: [] };
  veil.away.push(pawn);
  VEILS.set(controller, veil);
  Object.defineProperty(controller, "pawn", {
    get: (): Entity | null => veil.present ?? (showsAway() ? veil.away.at(-1)! : null),
    set: (present: Entity | null): void => void (veil.present = present),
  });
}

export function unveilPawn(controller: Entity, pawn: Entity): void {
  const { present, away } = VEILS.get(controller)!;
  away.splice(away.indexOf(pawn), 1);
  if (away.length > 0) return;
  VEILS.delete(controller);
  Object.defineProperty(controller, "pawn", { value: present, writable: true });
}
