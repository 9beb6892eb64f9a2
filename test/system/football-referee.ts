import type { Demo } from "../../demo/server/serve.js";
import { Match, type Team } from "../../demo/football/schema/match.js";
import { Vector, hold } from "../../demo/football/schema/motion.js";
import { Ball } from "../../demo/football/schema/props.js";
import { serverToolsOf } from "../../runtime/server/tools.js";

/** Longer than any test. */
export const ENDLESS_SECONDS = 500;
/** More than a round trip, and far less than the two seconds after which the server gives up on deltas. */
const MAX_UNACKED_TICKS = 20;

/** Decides when goals fall and when time passes, so that a slow page misses nothing. */
export class Referee {
  readonly match: Match;
  /** While this is true, the server runs no ticks and sends nothing. */
  isStopped = () => false;
  holdsKickoff = false;
  private waitsForPages = false;
  private shot: Team | null = null;

  constructor(private readonly server: Demo["football"]) {
    this.match = server.singleton(Match)!;
    server.addLocal(this);
    const update = server.update.bind(server);
    server.update = () => (this.isStopped() || this.isAheadOfPage() ? 10 : update());
  }

  /** The goal falls as soon as the ball is in play. */
  shoot(team: Team) {
    this.shot = team;
  }

  /** A page that stalls is sent fewer states, or none until a new baseline, and its replay lacks those. So wait for it. */
  sendEveryState() {
    for (const { parts } of serverToolsOf(this.server).sessions.all) parts.sender.isPaced = false;
    this.waitsForPages = true;
  }

  private isAheadOfPage() {
    const acks = serverToolsOf(this.server).sessions.all.map(({ parts }) => parts.sender.feed.acks);
    return this.waitsForPages && acks.some(({ sent, acked }) => sent - acked > MAX_UNACKED_TICKS);
  }

  lateUpdate() {
    const { match, shot } = this;
    if (match.phase === "kickoff" && this.holdsKickoff) match.timer.pause();
    // A page predicts the timer, also while the server is stopped, and would end a replay that it was slow to start.
    if (match.phase === "goal" && match.timer.duration < ENDLESS_SECONDS) match.timer.start(ENDLESS_SECONDS);
    if (match.phase !== "play") return;
    // Above the bots' reach, or in a net.
    const place = shot ? new Vector(shot === "blue" ? 32 : -32, 2, 0) : new Vector(0, 10, 0);
    hold(this.server.entities(Ball)[0]!, place);
    this.shot = null;
  }

  release() {
    this.isStopped = () => false;
    this.holdsKickoff = false;
    this.match.timer.resume();
  }
}
