import { type GameOptions, RandomGame } from "./random-game.js";

/** Plays a game twice, with other hidden entities behind its references. Each player must be sent the same states. */
export async function playTwins(seed: number, options: GameOptions = {}): Promise<string[]> {
  const first = new RandomGame(seed, { ...options, twin: 0 });
  let disagreements = await first.play();
  if (disagreements.length > 0) return disagreements;
  const second = new RandomGame(seed, { ...options, twin: 1, twinStates: first.states });
  disagreements = await second.play();
  options.counts?.add("checked: states of twins", second.states.length);
  const missing = first.states[second.states.length];
  return disagreements.length === 0 && missing ? [`Only one twin has a state: ${missing}`] : disagreements;
}
