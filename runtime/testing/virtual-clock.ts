import type { Clock } from "../wire/link.js";

interface Appointment {
  readonly atMs: number;
  readonly action: () => void;
}

/** Time that moves only when it is told to, and runs what is due on the way. */
export class VirtualClock implements Clock {
  private nowMs: number = 0;
  /** Latest first. Of two at one time, the one that was made first runs first. */
  private readonly appointments: Appointment[] = [];

  now(): number {
    return this.nowMs;
  }

  at(atMs: number, action: () => void): void {
    const { appointments } = this;
    let low = 0;
    let high = appointments.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (appointments[middle]!.atMs > atMs) low = middle + 1;
      else high = middle;
    }
    appointments.splice(low, 0, { atMs, action });
  }

  advanceTo(atMs: number): void {
    const { appointments } = this;
    while (appointments.length > 0 && appointments.at(-1)!.atMs <= atMs) {
      const next = appointments.pop()!;
      this.nowMs = Math.max(this.nowMs, next.atMs);
      next.action();
    }
    this.nowMs = Math.max(this.nowMs, atMs);
  }
}

/** Numbers from 0 up to 1 that depend on the seed alone. */
export function seededRandom(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let x = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return ((x ^ (x >>> 15)) >>> 0) / 2 ** 32;
  };
}
