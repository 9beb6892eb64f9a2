import { Singleton, SyncMap, SyncTimer, entity, rpc, struct, sync } from "netgen";
import type { u16, u32 } from "netgen";
import { Supplies } from "./supplies.js";

/** How long a round lasts. */
export const ROUND_SECONDS = 180;

/** How a line of chat is sent. The length is in bytes of UTF-8. */
export const CHAT_TEXT = { maxLength: 360 } as const;

/** One row of the scoreboard. */
@struct()
export class Score {
  @sync({ maxLength: 24 }) name = "";
  @sync() hue: u16 = 0;
  @sync() frags: u16 = 0;
  @sync() deaths: u16 = 0;
}

/** What everyone knows, wherever they are. It has no `position`, so interest never hides it. */
@entity()
export class Match extends Singleton {
  /** By the fighter's id, since a reference would vanish whenever its fighter is out of view. */
  @sync() readonly scores = new SyncMap<u32, Score>();
  @sync() readonly supplies = new Supplies();
  @sync() readonly round = new SyncTimer();

  override update(): void {
    if (this.round.isRunning) return;
    const [winner] = this.ranking();
    if (winner?.frags) this.showWinner(winner);
    for (const id of this.scores.keys()) this.scores.edit(id, (score) => (score.frags = score.deaths = 0));
    this.round.start(ROUND_SECONDS);
  }

  /** The scores, best first. */
  ranking(): Score[] {
    return [...this.scores.values()].sort((a, b) => b.frags - a.frags || a.deaths - b.deaths);
  }

  /** Counts a frag. Call it on the server. */
  recordFrag(shooterId: number, victimId: number): void {
    const victim = this.scores.edit(victimId, (score) => score.deaths++);
    const shooter = this.scores.edit(shooterId, (score) => score.frags++);
    if (shooter && victim) this.showFrag(shooter, victim);
  }

  // These have no bodies, because shared code knows nothing of the page. The page listens with `client.onRpc`.
  @rpc({ args: { _text: CHAT_TEXT } }) showChat(_speaker: Score, _text: string): void {}
  @rpc() showFrag(_shooter: Score, _victim: Score): void {}
  @rpc() showWinner(_winner: Score): void {}
}
