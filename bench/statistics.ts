const BLOCK_TICKS = 60;

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)] ?? 0;
}

/**
 * The median, over all rounds, of the means of blocks of samples. A median of single ticks would leave out garbage
 * collection and all other work that comes only every few ticks.
 */
export function typical(rounds: readonly (readonly number[])[], blockSize: number = BLOCK_TICKS): number {
  const means = rounds.flatMap((samples) => {
    const blocks = Math.max(Math.floor(samples.length / blockSize), Math.min(samples.length, 1));
    return Array.from({ length: blocks }, (_, i) => mean(samples.slice(i * blockSize, (i + 1) * blockSize)));
  });
  return percentile(means, 0.5);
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
