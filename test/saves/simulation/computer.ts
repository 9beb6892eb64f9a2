/** Processes and a database on a virtual clock. */
import { setImmediate } from "node:timers/promises";
import type { SaveStore } from "netgen/saves";
import type { Machine, ProcessId } from "../../../runtime/saves/machine.js";
import { VirtualClock } from "../../../runtime/testing/virtual-clock.js";

/** What becomes of one call of the store. `Infinity` is never. */
export interface Fate {
  /** From the call until it takes effect. */
  readonly arrivalMs: number;
  /** From the call until its answer. */
  readonly answerMs: number;
  readonly fails?: boolean;
}

export const BEAT_MS = 20;

export class Site {
  readonly clock = new VirtualClock();
  readonly data = new Map<string, string>();
  readonly processes: SimulatedProcess[] = [];
  fate: (process: SimulatedProcess, method: string, key: string) => Fate = () => ({ arrivalMs: 0, answerMs: 0 });

  /** Processes with one `place` can see each other end. */
  spawn(place = `machine-${this.processes.length}`, clockErrorMs = 0) {
    const process = new SimulatedProcess(this, { place, pid: this.processes.length }, clockErrorMs);
    this.processes.push(process);
    return process;
  }

  /** A short time passes, and every promise that can settle does. */
  async beat() {
    this.clock.advanceTo(this.clock.now() + BEAT_MS);
    await setImmediate();
  }
}

export class SimulatedProcess implements Machine {
  isDead = false;
  private sleepsUntilMs = 0;
  private ids = 0;

  readonly store = {
    get: (key) => this.call("get", key, (data) => data.get(key)),
    set: (key, text) => this.call("set", key, (data) => void data.set(key, text)),
    swap: (key, expected, text) =>
      this.call("swap", key, (data) => (data.get(key) ?? null) === expected && data.set(key, text).has(key)),
    delete: (key) => this.call("delete", key, (data) => data.delete(key)),
  } satisfies SaveStore;

  constructor(
    private readonly site: Site,
    readonly process: ProcessId,
    private readonly clockErrorMs: number,
  ) {}

  get isAwake() {
    return !this.isDead && this.now() >= this.sleepsUntilMs;
  }

  pause(ms: number) {
    this.sleepsUntilMs = this.now() + ms;
  }

  now() {
    return this.site.clock.now();
  }

  date() {
    return this.now() + this.clockErrorMs;
  }

  after(ms: number, action: () => void) {
    let isCancelled = false;
    const run = () => {
      if (isCancelled || this.isDead) return;
      if (this.isAwake) action();
      else this.site.clock.at(this.sleepsUntilMs, run);
    };
    if (ms < Infinity) this.site.clock.at(this.now() + ms, run);
    return () => void (isCancelled = true);
  }

  newId() {
    return `<${this.process.pid}-${++this.ids}>`;
  }

  hasEnded({ place, pid }: ProcessId) {
    return place === this.process.place && this.site.processes[pid]!.isDead;
  }

  /** A call that is on its way takes effect even if the process dies. */
  private call<T>(method: string, key: string, action: (data: Map<string, string>) => T) {
    return new Promise<T>((resolve, reject) => {
      if (this.isDead) return;
      const { arrivalMs, answerMs, fails } = this.site.fate(this, method, key);
      let result: T;
      if (arrivalMs < Infinity) this.site.clock.at(this.now() + arrivalMs, () => (result = action(this.site.data)));
      this.after(answerMs, () => (fails ? reject(new Error("The database is down.")) : resolve(result)));
    });
  }
}
