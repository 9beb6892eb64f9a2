import { type GameOptions, RandomGame } from "./random-game.js";

/** Plays a game twice, with other hidden entities behind its references. Each player must be sent the same states. */
export async function playTwins(seed: number, options: GameOptions = {}): Promise<string[]> {
  const twins = [0, 1].map((twin) => new RandomGame(seed, { ...options, twin }));
  for (const game of twins) {
    const disagreements = await game.play();
    if (disagreements.length > 0) return disagreements;
  }
  const [first, second] = [twins[0]!.states, twins[1]!.states];
  options.counts?.add("checked: states of twins", first.length);
  const differing = first.find((state, index) => state !== second[index]) ?? second[first.length];
  return differing ? [`A state tells which hidden entity is meant: ${differing}`] : [];
}
