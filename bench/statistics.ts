export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)] ?? 0;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1));
}

/** Round by round, since the two figures of a round were taken closest in time. */
export function ratiosOf(ours: readonly number[], theirs: readonly number[]): number[] {
  return ours.map((value, round) => value / theirs[round]!);
}

/** Runs the rounds one after another. */
export async function repeat<Outcome>(rounds: number, run: (round: number) => Promise<Outcome>): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  while (outcomes.length < rounds) outcomes.push(await run(outcomes.length));
  return outcomes;
}

/**
 * Returns each entrant's outcomes. They take turns, and each round has another go first, so a slow spell of the machine
 * falls on all.
 */
export async function takeTurns<Entrant, Outcome>(
  rounds: number,
  entrants: readonly Entrant[],
  run: (entrant: Entrant) => Promise<Outcome>,
): Promise<Outcome[][]> {
  const outcomes = entrants.map((): Outcome[] => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      const index = (round + turn) % entrants.length;
      outcomes[index]!.push(await run(entrants[index]!));
    }
  }
  return outcomes;
}
