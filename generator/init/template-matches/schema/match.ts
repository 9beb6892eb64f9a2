import { Singleton, SyncTimer, entity, request, sync } from "netgen";
import type { u16 } from "netgen";
import type { Team } from "./cave.js";
import type { Treasure } from "./profile.js";

export const CODE_LENGTH = 6;
export const GEMS_TO_WIN = 30;

/** A line of the scoreboard. Everybody has it, also while the fog hides its runner. */
export interface Seat {
  name: string;
  team: Team;
  /** 0 for a bot. */
  playerId: number;
  gems: u16;
  loot: Treasure[];
}

export function scoreOf(seats: readonly Pick<Seat, "team" | "gems">[], team: Team): number {
  return seats.reduce((sum, seat) => sum + (seat.team === team ? seat.gems : 0), 0);
}

@entity()
export class Match extends Singleton {
  @sync({ maxLength: CODE_LENGTH }) code = "";
  @sync() phase: "waiting" | "playing" | "over" = "waiting";
  @sync() seats: Seat[] = [];
  @sync() winner: Team | null = null;
  @sync() readonly clock = new SyncTimer();

  /** Any player may ask. A spectator's requests never run. */
  @request({ from: "anyone" }) start(): void {
    if (this.phase === "waiting") this.clock.start(Math.min(this.clock.isRunning ? this.clock.remaining : 3, 3));
  }
}
