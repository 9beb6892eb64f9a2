/** Ids and ticks go on from save to save, and are 31-bit numbers. A load starts them lower when they run low. */
import { MAX_ID } from "../server/entities/lifecycle.js";
import { LAST_TICK } from "../server/tick-clock.js";

/** Ids up to this stay as they are for good, so those of a world's fixtures never change. */
const LASTING_IDS = 2 ** 28;

export interface Ids {
  /** The id that a saved one has after the load. The order stays the same. */
  idOf(saved: number): number;
  readonly last: number;
  /** Whether any id has changed. */
  readonly hasMoved: boolean;
}

/** At least half of all ids are free afterwards. */
export function roomForIds(inUse: readonly { readonly id: number }[], lastUsed: number): Ids {
  const highest = (ids: readonly number[], least: number): number => ids.reduce((a, b) => Math.max(a, b), least);
  const ids = inUse.map(({ id }) => id);
  const last = highest(ids, lastUsed);
  if (last <= MAX_ID / 2) return { idOf: (id) => id, last, hasMoved: false };
  const late = ids.filter((id) => id > LASTING_IDS).sort((a, b) => a - b);
  const moved = new Map(late.map((id, index) => [id, LASTING_IDS + 1 + index]));
  return {
    idOf: (id) => (id > LASTING_IDS ? (moved.get(id) ?? 0) : id),
    last: LASTING_IDS + late.length,
    hasMoved: late.some((id) => moved.get(id) !== id),
  };
}

/** At least a quarter of all ticks are left afterwards. */
export function roomForTicks(tick: number): number {
  return tick > LAST_TICK * 0.75 ? 0 : tick;
}
