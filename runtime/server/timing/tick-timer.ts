import type { Clock } from "../../wire/link.js";
import type { Emitter } from "../../world/listeners.js";
import { CodeMeter, type SlowTickCause } from "./code-meter.js";

/** How long a tick took, by the server's `clock`. */
export interface TickTiming {
  readonly tick: number;
  readonly durationMs: number;
  /** The milliseconds of each step, which add up to `durationMs`. docs/tick-order.md says what runs in each. */
  readonly steps: {
    readonly locals: number;
    readonly requests: number;
    readonly inputs: number;
    readonly updates: number;
    readonly bookkeeping: number;
    readonly routing: number;
    /** Baselines and deltas. */
    readonly states: number;
    readonly flush: number;
  };
}

/** A tick that took longer than the time between two ticks. */
export interface SlowTick extends TickTiming {
  /** The game's code that took time in it, slowest first. */
  readonly causes: readonly SlowTickCause[];
}

/** The events that tell how long ticks take. Nothing is timed while they have no listener. */
export interface TimingEvents {
  /** A tick has ended. */
  tick: [timing: TickTiming];
  /** A tick has taken longer than `deltaTime`. */
  slowTick: [slow: SlowTick];
}

type Step = keyof TickTiming["steps"];

/** Times one tick. */
export class TickTimer {
  /** Null unless somebody listens for slow ticks, since it reads the clock far more often than the steps do. */
  readonly meter: CodeMeter | null;
  private readonly steps: Record<Step, number> =
    // prettier-ignore
    { locals: 0, requests: 0, inputs: 0, updates: 0, bookkeeping: 0, routing: 0, states: 0, flush: 0 };
  private readonly startMs: number;
  private step: Step = "bookkeeping";
  private stepStartMs: number;

  private constructor(
    private readonly clock: Clock,
    private readonly events: Events,
  ) {
    this.meter = events.has("slowTick") ? new CodeMeter(clock) : null;
    this.startMs = this.stepStartMs = clock.now();
  }

  /** Null if nobody listens. */
  static start(clock: Clock, events: Events): TickTimer | null {
    return events.has("tick") || events.has("slowTick") ? new TickTimer(clock, events) : null;
  }

  /** Ends the step that is running. */
  begin(step: Step): void {
    this.meter?.charge(null);
    const nowMs = this.clock.now();
    this.steps[this.step] += Math.max(0, nowMs - this.stepStartMs);
    this.step = step;
    this.stepStartMs = Math.max(nowMs, this.stepStartMs);
  }

  finish(tick: number, periodMs: number): void {
    this.begin(this.step);
    const timing = { tick, durationMs: this.stepStartMs - this.startMs, steps: this.steps };
    const causes = timing.durationMs > periodMs ? this.meter?.causes() : undefined;
    this.events.emit("tick", timing);
    if (causes) this.events.emit("slowTick", { ...timing, causes });
  }
}

type Events = Pick<Emitter<TimingEvents>, "has" | "emit">;
