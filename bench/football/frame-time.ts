import { SEATS } from "../../demo/football/schema/car.js";
import { Bot } from "../../demo/football/schema/drivers.js";
import { COUNTDOWN_SECONDS } from "../../demo/football/schema/match.js";
import { mean } from "../statistics.js";
import { TICK_RATE, addPlayer, startMatch } from "./match.js";

/** Who else is on the pitch. Nobody drives in a `"parked"` match. */
export type Company = "players" | "bots" | "parked";

export interface FrameCost {
  /** The mean CPU time of `client.update()`, in each round. */
  readonly frameMs: number[];
  readonly replayedTicksPerSecond: number;
}

/** One match, timed on one player's client. */
class TimedMatch {
  readonly step: () => void;
  private readonly rounds: number[] = [];
  private times: number[] = [];
  private replayed: number = 0;

  constructor(company: Company, skipReplays: boolean) {
    const game = startMatch(1);
    const { client } = addPlayer(game, {
      skipReplays,
      isIdle: company === "parked",
      observer: (world) => ({ update: () => void (this.replayed += Number(world.isReplaying)) }),
    });
    if (company === "players") for (let seat = 1; seat < SEATS; seat++) addPlayer(game, {});
    if (company === "parked") for (const bot of game.server.entities(Bot)) bot.destroy();
    const update = client.update.bind(client);
    client.update = () => {
      const start = process.cpuUsage();
      update();
      const { user, system } = process.cpuUsage(start);
      this.times.push((user + system) / 1000);
    };
    this.step = () => game.step(TICK_RATE);
    game.step((COUNTDOWN_SECONDS + 1) * TICK_RATE);
    [this.times, this.replayed] = [[], 0];
  }

  endRound(): void {
    this.rounds.push(mean(this.times.splice(0)));
  }

  cost(seconds: number): FrameCost {
    return { frameMs: this.rounds, replayedTicksPerSecond: this.replayed / seconds };
  }
}

/**
 * The cost of a frame without `skipReplays` and with it. The two take turns, so a slow spell falls on both. The rounds
 * are stretches of one match.
 */
export function measureFrames(company: Company, rounds: number, seconds: number): FrameCost[] {
  const matches = [new TimedMatch(company, false), new TimedMatch(company, true)];
  for (let round = 0; round < rounds; round++) {
    for (let second = 0; second < seconds; second++) for (const match of matches) match.step();
    for (const match of matches) match.endRound();
  }
  return matches.map((match) => match.cost(rounds * seconds));
}
