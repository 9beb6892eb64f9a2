import type { Welcome } from "../../wire/messages/welcome.js";
import type { LocalClock } from "./local-clock.js";
import { PlaybackClock } from "./playback-clock.js";
import { PredictionClock } from "./prediction-clock.js";

/** How far prediction has come. `Predictor` writes it. */
export interface PredictedTime {
  /** The tick that is running, or the last that ran. */
  tick: number;
  /** How far the screen is from the tick before the newest predicted one to that one. */
  fraction: number;
  /** Whether game logic is running, for the first time or in a replay. */
  running: boolean;
  replaying: boolean;
}

/** The times that one player lives in. */
export interface Clocks {
  readonly clock: LocalClock;
  readonly playbackClock: PlaybackClock;
  readonly predictionClock: PredictionClock;
  readonly predictedTime: PredictedTime;
}

export function buildClocks(clock: LocalClock, welcome: Welcome, roundTripMs: number): Clocks {
  const { tickRate } = welcome;
  const playbackClock = new PlaybackClock(clock, welcome);
  const roundTrip = (Math.max(0, roundTripMs) * tickRate) / 1000;
  const predictionClock = new PredictionClock(clock, tickRate, playbackClock, roundTrip);
  const predictedTime = { tick: 0, fraction: 0, running: false, replaying: false };
  return { clock, playbackClock, predictionClock, predictedTime };
}
