import { type ClipRecorder, play, record } from "netgen/recording";
import { createClient } from "../generated/index.js";
import { GOAL_SECONDS, Match } from "../schema/match.js";
import type { FootballClient } from "../sharing.js";

/** How long the live game stays on screen after a goal. */
const CHEER_SECONDS = 1.5;
const CLIP_SECONDS = GOAL_SECONDS - CHEER_SECONDS;

/** Plays the seconds before a goal on a second client, while the live one goes on. */
export class GoalReplay {
  readonly client: FootballClient = createClient();
  private readonly recorder: ClipRecorder;
  private isPlaying: boolean = false;

  constructor(private readonly live: FootballClient) {
    this.recorder = record(live, { keepSeconds: CLIP_SECONDS });
  }

  /** Call it once a frame. Returns whether `client` has a replay to draw. */
  update(): boolean {
    const match = this.live.singleton(Match);
    const isDue = match?.phase === "goal" && match.timer.elapsed > CHEER_SECONDS;
    if (isDue && !this.isPlaying) play(this.client, this.recorder.clip());
    if (!isDue && this.isPlaying) this.client.close();
    this.isPlaying = isDue;
    if (isDue) this.client.update();
    return isDue;
  }
}
