/** For a command that collects repeated options: of this one the last counts, as in the other commands. */
export function lastOf(given: string | string[]): string {
  return [given].flat().at(-1)!;
}
