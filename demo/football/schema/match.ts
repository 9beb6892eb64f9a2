import { Singleton, SyncTimer, entity, rpc, serverOnly, sync } from "netgen";
import type { World, u16 } from "netgen";

export type Team = "blue" | "orange";

export const COUNTDOWN_SECONDS = 3;
/** Long enough for the cheer and the replay. */
export const GOAL_SECONDS = 6;

/** It is predicted, so that each client's cars start on the same tick as the server's. */
@entity({ predict: "all" })
export class Match extends Singleton {
  @sync() phase: "kickoff" | "play" | "goal" = "kickoff";
  @sync() readonly timer: SyncTimer = new SyncTimer();
  @sync() blue: u16 = 0;
  @sync() orange: u16 = 0;

  override update(): void {
    if (this.phase === "play" || !this.timer.isDone) return;
    if (this.phase === "kickoff") this.phase = "play";
    else this.startCountdown();
  }

  startCountdown(): void {
    this.phase = "kickoff";
    this.timer.start(COUNTDOWN_SECONDS);
  }

  /** Only the server calls it: a goal that was predicted wrongly could not be taken back. */
  @serverOnly()
  score(team: Team): void {
    this[team]++;
    this.phase = "goal";
    this.timer.start(GOAL_SECONDS);
    this.cheer(team);
  }

  @rpc() cheer(_team: Team): void {}
}

export function isKickoff(world: World): boolean {
  return world.singleton(Match)?.phase === "kickoff";
}
