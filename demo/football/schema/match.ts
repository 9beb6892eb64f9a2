import { Singleton, SyncTimer, entity, rpc, serverOnly, sync } from "netgen";
import type { World, u16, u32 } from "netgen";

export type Team = "blue" | "orange";

/** Of play. The clock stands still for goals and kickoffs. */
export const MATCH_SECONDS = 120;
export const COUNTDOWN_SECONDS = 3;
/** Long enough for the cheer and the replay. */
export const GOAL_SECONDS = 6;
export const RESULT_SECONDS = 8;

/** It is predicted, so that each client's cars start on the same tick as the server's. */
@entity({ predict: "all" })
export class Match extends Singleton {
  @sync() phase: "kickoff" | "play" | "goal" | "result" = "kickoff";
  /** The time until the whistle. */
  @sync() readonly clock: SyncTimer = new SyncTimer();
  /** The time until a kickoff, a goal or a result is over. */
  @sync() readonly timer: SyncTimer = new SyncTimer();
  @sync() blue: u16 = 0;
  @sync() orange: u16 = 0;
  /** When the last goal was scored. */
  @sync() goalTick: u32 = 0;

  /** Null for a draw. */
  get leader(): Team | null {
    if (this.blue === this.orange) return null;
    return this.blue > this.orange ? "blue" : "orange";
  }

  override update(): void {
    if (this.phase === "play") {
      if (this.world.server && this.clock.isDone) this.end();
    } else if (this.timer.isDone) {
      if (this.phase === "kickoff") this.startPlay();
      else if (this.phase === "goal") this.startCountdown();
      else this.restart();
    }
  }

  /** Starts a new match. */
  restart(): void {
    this.blue = this.orange = 0;
    this.clock.start(MATCH_SECONDS);
    this.startCountdown();
  }

  startCountdown(): void {
    this.phase = "kickoff";
    this.clock.pause();
    this.timer.start(COUNTDOWN_SECONDS);
  }

  /** Only the server calls it: a goal that was predicted wrongly could not be taken back. */
  @serverOnly()
  score(team: Team): void {
    this[team]++;
    this.phase = "goal";
    this.goalTick = this.world.tick;
    this.clock.pause();
    this.timer.start(GOAL_SECONDS);
    this.cheer(team);
  }

  @rpc() cheer(_team: Team): void {}

  private startPlay(): void {
    this.phase = "play";
    this.clock.resume();
  }

  /** A client could not tell the result, since a last goal may be on its way. */
  @serverOnly()
  private end(): void {
    this.phase = "result";
    this.timer.start(RESULT_SECONDS);
  }
}

export function isKickoff(world: World): boolean {
  return world.singleton(Match)?.phase === "kickoff";
}
