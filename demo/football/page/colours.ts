import type { Team } from "../schema/match.js";

export const TEAM_COLOURS: Readonly<Record<Team, string>> = { blue: "#2f9bff", orange: "#ff8a2b" };
export const NIGHT = "#0a1230";

/** The colour of the team that defends this end of the pitch. */
export function colourAt(x: number): string {
  return TEAM_COLOURS[x < 0 ? "blue" : "orange"];
}
