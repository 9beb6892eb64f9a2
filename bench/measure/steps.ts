/** A measurement that pauses after each tick, so that two of them can take turns. */
export type Steps<Outcome> = Generator<void, Outcome, void>;

/** Long enough that the caches are warm for nearly all of a turn, and shorter than the machine's slow spells. */
const STEPS_IN_A_TURN = 20;

/** Runs measurements to their ends, by turns. */
export function runSteps<Outcome>(...measurements: Steps<Outcome>[]): Outcome[] {
  const outcomes = new Map<Steps<Outcome>, Outcome>();
  while (outcomes.size < measurements.length) {
    for (const steps of measurements) {
      for (let left = STEPS_IN_A_TURN; left > 0 && !outcomes.has(steps); left--) {
        const step = steps.next();
        if (step.done) outcomes.set(steps, step.value);
      }
    }
  }
  return measurements.map((steps) => outcomes.get(steps)!);
}
