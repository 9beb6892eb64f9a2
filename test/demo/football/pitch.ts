/** Set-up for the tests of the football demo. */
import type { TestGame } from "netgen/testing";
import { TICK_RATE, addPlayer, startMatch } from "../../../bench/football/match.js";
import type { Schema } from "../../../demo/football/generated/index.js";
import { Car } from "../../../demo/football/schema/car.js";
import { Bot, Driver } from "../../../demo/football/schema/drivers.js";
import { Match, type Team } from "../../../demo/football/schema/match.js";
import { HALF_LENGTH } from "../../../demo/football/schema/pitch.js";
import { Ball, Prop } from "../../../demo/football/schema/props.js";
import type { FootballClient } from "../../../demo/football/sharing.js";

export function openPitch() {
  const game: TestGame<Schema> = startMatch(1);
  const { server } = game;
  const match = server.singleton(Match)!;

  function wait(seconds: number) {
    game.step(Math.round(seconds * TICK_RATE));
  }

  function until(isDone: () => boolean) {
    for (let ticks = 0; !isDone(); ticks++) {
      if (ticks > 20 * TICK_RATE) throw new Error(`Still not so after 20 seconds: ${isDone}`);
      game.step();
    }
  }

  function untilPhase(phase: Match["phase"]) {
    until(() => match.phase === phase);
  }

  /** A player who touches no key. */
  function visit(onFrame: (client: FootballClient) => void = () => {}) {
    const connection = addPlayer(game, { isIdle: true, onFrame });
    const seat = () => server.entities(Driver).find(({ ownerId }) => ownerId === connection.player.id)?.pawn?.seat;
    return Object.assign(connection, { seat });
  }

  /** Puts the ball in the net, and returns the tick of the goal. */
  function score(team: Team) {
    untilPhase("play");
    Object.assign(server.entities(Ball)[0]!.position, { x: (team === "blue" ? 1 : -1) * (HALF_LENGTH + 2), z: 0 });
    untilPhase("goal");
    return server.tick;
  }

  const botSeats = () => server.entities(Bot).map(({ pawn }) => pawn?.seat);
  const removeBots = () => [...server.entities(Bot)].forEach((bot) => bot.destroy());

  /** Rapier never leaves a body quite still, so the links go quiet only when all sleep. */
  function rest() {
    removeBots();
    for (const body of [...server.entities(Car), ...server.entities(Prop)]) body.sleep();
  }
  return { game, server, match, wait, until, untilPhase, visit, score, botSeats, removeBots, rest };
}
