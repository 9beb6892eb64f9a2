import type { Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { messageOf } from "../world/errors.js";
import { Listeners } from "../world/listeners.js";
import type { LastingParts } from "./lasting-parts.js";
import { type PlayerParts, buildPlayerParts } from "./player-parts.js";
import { LimitError } from "./settings.js";
import type { Translation } from "./translation.js";

/** What stands for a welcome until the first one. */
// prettier-ignore
const NO_WELCOME: Welcome = {
  playerId: 0, tickRate: 30, sendEvery: 1, seed: 0, maxLeadTicks: 0, maxRewindTicks: 0, graceMs: 0, heldMs: 0,
  token: new Uint8Array(0), groups: [],
};

/** A recording, which takes the place of the server and of the clocks. */
export interface StateSource {
  /** In the server's ticks. */
  readonly time: number;
  readonly bytesRead: number;
  /** Moves time on, and predicts and plays up to it. */
  runFrame(seconds: number): void;
}

/** Holds the present player's parts, and runs the work on them that a frame, a message or a tool brings. */
export class Driver {
  parts: PlayerParts;
  source: StateSource | null = null;
  /** They run when a live state has been queued, before it is played. */
  readonly stateListeners: Listeners<() => void> = new Listeners();
  private wantsPrediction: boolean = true;

  constructor(readonly lasting: LastingParts) {
    this.parts = buildPlayerParts(lasting, NO_WELCOME, 0, true);
  }

  get predicts(): boolean {
    return this.wantsPrediction && !this.source;
  }

  set predicts(predicts: boolean) {
    if (predicts === this.wantsPrediction) return;
    this.wantsPrediction = predicts;
    this.lasting.guard.whenIdle(() => this.run(() => this.parts.prediction.setEnabled(this.predicts)));
  }

  /** Runs a piece of work that calls game code. Nothing that it throws leaves the client. */
  run(action: () => void): void {
    const { guard, subscribers } = this.lasting;
    guard.run(() => {
      try {
        action();
      } catch (error) {
        this.fail(error);
      }
    });
    subscribers.publish();
  }

  /** Game code's errors are caught where it is called, so what comes here is a state that cannot be played. */
  fail(error: unknown): void {
    const { reporter, session } = this.lasting;
    if (!(error instanceof WireError)) reporter.report("Applying a state", null, error);
    this.parts.queue.clear();
    const code = error instanceof LimitError ? "limit" : "protocol";
    session.close({ code, message: `Could not read the server's state: ${messageOf(error)}.` });
  }

  /** Empties the world for a new player. */
  begin(welcome: Welcome, roundTripMs: number, translation?: Translation): PlayerParts {
    this.parts.host.formerSeed = this.parts.welcome.seed;
    this.parts.serverEntities.dismissAll();
    this.lasting.simulation.seed = welcome.seed;
    for (const kind of this.lasting.kinds.all) kind.onServer = translation?.kinds[kind.index] ?? kind;
    return (this.parts = buildPlayerParts(
      this.lasting,
      translation?.welcome ?? welcome,
      roundTripMs,
      this.predicts,
      translation,
    ));
  }

  /** Takes states from a recording until the client closes. `load` plays the first one. */
  playFrom(source: StateSource, load: () => void): void {
    this.source = source;
    this.run(load);
  }

  /** Applies every state that has arrived, without waiting for its time. */
  playAll(): void {
    const { playback, clocks, reader } = this.parts;
    this.run(() => playback.playTo(clocks.playbackClock.jumpTo(reader.newest)));
  }

  /** Leaves the world, and its views, as the server last had it. What was predicted beyond that will never happen. */
  showResult(): void {
    const { prediction, views } = this.parts;
    this.playAll();
    this.run(() => {
      prediction.setEnabled(false);
      prediction.finishSwitches();
      views?.advanceHandovers(0);
      views?.advanceHandovers(Infinity);
    });
  }

  /** Plays what has arrived, since nothing more will. What a recording has read ahead is its future, and is dropped. */
  finish(): void {
    if (this.source) this.parts.queue.clear();
    this.source = null;
    if (!this.lasting.guard.busy) this.playAll();
  }
}
