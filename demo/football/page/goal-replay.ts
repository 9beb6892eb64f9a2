import { type ClipRecorder, type Replay, play, record } from "netgen/recording";
import { GOAL_SECONDS, Match } from "../schema/match.js";
import type { FootballClient } from "../sharing.js";

/** How long the live game stays on screen after a goal. */
const CHEER_SECONDS = 1.5;
const CLIP_SECONDS = GOAL_SECONDS - CHEER_SECONDS;
/** A replay has to show at least this much of what led to the goal. */
const BUILD_UP_SECONDS = 1;

/** Plays the seconds around a goal on a second client, while the live one goes on. */
export class GoalReplay {
  private readonly recorder: ClipRecorder;
  /** The goal whose replay is due. A tab that was hidden can go from one to the next with no frame between. */
  private goalTick: number | null = null;
  private replay: Replay | null = null;

  constructor(
    private readonly live: FootballClient,
    private readonly viewer: FootballClient,
  ) {
    this.recorder = record(live, { keepSeconds: CLIP_SECONDS });
  }

  /** Call it once a frame. Returns whether the viewer has a replay to draw. */
  update(): boolean {
    const match = this.live.singleton(Match);
    const goalTick = match?.phase === "goal" && match.timer.elapsed > CHEER_SECONDS ? match.goalTick : null;
    if (goalTick !== this.goalTick) {
      this.viewer.close();
      this.goalTick = goalTick;
      this.replay = goalTick === null ? null : this.start(goalTick);
    }
    if (!this.replay || this.replay.position >= this.replay.duration) return false;
    this.viewer.update();
    return true;
  }

  /** The clip begins too late for a player who has just joined, or who is back long after the goal. */
  private start(goalTick: number): Replay | null {
    const { viewer } = this;
    const replay = play(viewer, this.recorder.clip());
    return (goalTick - viewer.serverTick) * viewer.deltaTime >= BUILD_UP_SECONDS ? replay : null;
  }
}
