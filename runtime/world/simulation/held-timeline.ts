import type { History } from "../../store/history.js";
import type { Blend } from "./rewind.js";

/** How far back the delta of a paced entity may reach. */
export const HELD_WINDOW_SECONDS = 2;

interface Update {
  readonly tick: number;
  /** The entity held its previous values until this tick. */
  readonly restedUntil: number;
  /** From playback time `start` on, the shown time runs from `from` to `tick`, and takes `duration` to get there. */
  readonly start: number;
  readonly from: number;
  readonly duration: number;
}

/**
 * How an entity is shown once a budget has held it back. Its next update is unknown until playback is upon it, so it
 * is shown late, by about the time between its updates. The server keeps a twin, to rewind to what the client drew.
 */
export class HeldTimeline {
  readonly updates: Update[] = [];
  /** The tick of the record that brought the entity up to date. Views before it still follow this timeline. */
  endedAt: number = Infinity;

  constructor(
    /** The last tick at which the client was in step before the first update. */
    public inStepAt: number,
  ) {}

  end(tick: number): void {
    this.endedAt = Math.min(this.endedAt, tick);
  }

  /** The tick of an update, counting back from the newest. */
  tickBack(steps: number): number {
    return this.updates.at(-1 - steps)?.tick ?? this.inStepAt;
  }

  /** Notes an update in the state of `tick`, which the client got after that of `previousState`. */
  add(tick: number, previousState: number, heldFor: number, sendEvery: number, horizon: number): void {
    const last = this.updates.at(-1);
    const lastTick = this.tickBack(0);
    const restedUntil = Math.max(lastTick, Math.min(tick - sendEvery - heldFor, previousState));
    const shown = last ? shownAt(last, previousState) : lastTick;
    const from = shown < lastTick ? shown : restedUntil;
    // The quarter to spare keeps it moving if the next update is late. With no hold, a quarter of the delay goes.
    const pace = heldFor > 0 ? 1.25 * (tick - restedUntil) : 0.75 * (tick - from);
    const duration = Math.max(pace, tick - previousState);
    this.keep({ tick, restedUntil, start: previousState, from, duration }, horizon);
  }

  keep(update: Update, horizon: number): void {
    this.updates.push(update);
    while (this.updates.length > 2 && this.updates[1]!.tick < horizon) this.inStepAt = this.updates.shift()!.tick;
  }

  /** Returns false if the first update starts after `time`. */
  blendUpdates(history: History, time: number, out: Blend): boolean {
    const { updates, inStepAt } = this;
    let index = updates.findLastIndex((update) => update.start <= time);
    if (index < 0) return false;
    const shown = shownAt(updates[index]!, time);
    while (index > 0 && updates[index - 1]!.tick >= shown) index--;
    const { tick, restedUntil } = updates[index]!;
    out.from = history.rowAt(updates[index - 1]?.tick ?? inStepAt);
    out.to = history.rowAt(tick);
    out.fraction = Math.max(0, (shown - restedUntil) / (tick - restedUntil));
    return true;
  }
}

/** Of an entity's timelines, oldest first, the one that holds at `tick`. There is none once it is in step again. */
export function timelineAt<T extends HeldTimeline>(timelines: readonly T[], tick: number): T | undefined {
  for (const timeline of timelines) if (tick < timeline.endedAt) return timeline;
  return undefined;
}

function shownAt(update: Update, time: number): number {
  return update.from + (update.tick - update.from) * Math.min(1, (time - update.start) / update.duration);
}
