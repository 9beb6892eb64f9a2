/** Hears of each value that did not fit its declared type and was replaced on its way to the wire. */
export interface Guard {
  /** `place` names the member, as in `Soldier.x`. `expected` completes "must be", as in `from 0 to 1000`. */
  misfit(place: string, value: unknown, expected: string): void;
}

export const SILENT_GUARD: Guard = { misfit: () => {} };
