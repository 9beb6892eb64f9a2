/** Hears of each value that did not fit its declared type and was replaced on its way to the wire. */
export interface Guard {
  /** `place` names the member, as in `Soldier.x`. `expected` completes "must be", as in `from 0 to 1000`. */
  misfit(place: string, value: unknown, expected: string): void;
  /** Whether an entity belongs to another world, so that its id would name a different entity. It is sent as null. */
  isForeign?(place: string, entity: object): boolean;
  /** Set for a client's requests and inputs, which are bounded even where the game has declared no limit. */
  readonly isToServer?: boolean;
  /** Set where snapshots are taken to be sent, so that the objects in their lists get ids. */
  readonly followsItems?: boolean;
  /** A guard that makes the same replacements and reports none. */
  readonly silent?: Guard;
}

export const SILENT_GUARD: Guard = { misfit: () => {} };

/** For what a client sends. */
export function toServer(guard: Guard): Guard {
  return {
    misfit: (place, value, expected) => guard.misfit(place, value, expected),
    isForeign: (place, entity) => guard.isForeign?.(place, entity) ?? false,
    isToServer: true,
  };
}
