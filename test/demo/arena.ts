import type { Point } from "netgen";
import { createTestGame } from "netgen/testing";
import type { ConnectOptions } from "netgen/testing";
import { SERVER_OPTIONS, hostGame } from "../../demo/server/game.js";
import { type Schema, protocol } from "../../generated/index.js";
import type { Command } from "../../schema/command.js";
import { Fighter } from "../../schema/fighter.js";
import { Match } from "../../schema/match.js";
import { Pilot } from "../../schema/pilot.js";

export const SECOND = SERVER_OPTIONS.tickRate;

/** A strip along the top of the arena with no walls and no pickups. */
export const OPEN_Y = 80;

/** The sample game on the test harness. */
export function openArena(bots = 0) {
  const game = createTestGame(protocol, { ...SERVER_OPTIONS, seed: 7 });
  hostGame(game.server, bots);

  /** Connects a player, and puts their fighter at a place. `fighter` is the server's, and `own` the client's. */
  function join(place: Point, options: ConnectOptions<Schema> = {}) {
    const connection = game.connect(options);
    const { client, player } = connection;
    const fighter = game.server.entities(Fighter).find(({ ownerId }) => ownerId === player.id)!;
    Object.assign(fighter, place).teleport();
    game.step(SECOND);
    const pilot = client.controller(Pilot)!;
    const steer = (command: Partial<Command>) => Object.assign(pilot.pendingInput, command);
    return {
      ...connection,
      fighter,
      pilot,
      own: pilot.pawn!,
      steer,
      /** This player's copy of another's fighter, or null. */
      sees: (other: { fighter: Fighter }) => client.entity(other.fighter.id) as Fighter | null,
      /** Holds a trigger for two ticks, since a client whose clock is stretched may run no tick in one. */
      fire(trigger: "fireBolt" | "fireRail", aim = 0) {
        steer({ [trigger]: true, aim });
        game.step(2);
        steer({ [trigger]: false });
      },
    };
  }

  return { game, join, match: game.server.singleton(Match)! };
}
