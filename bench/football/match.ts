import type { LocalHooks, World } from "netgen";
import { type LinkConditions, type TestConnection, type TestGame, createTestGame } from "netgen/testing";
import { type Schema, protocol } from "../../demo/football/generated/index.js";
import { FOOTBALL_OPTIONS, hostFootball } from "../../demo/football/host.js";
import { FootballPhysics } from "../../demo/football/physics.js";
import { Driver, THINK_TICKS } from "../../demo/football/schema/drivers.js";
import { choosePedals } from "../../demo/football/schema/tactics.js";
import { type FootballClient, setSharing } from "../../demo/football/sharing.js";

export const LINK = { kind: "datagram", latencyMs: 50, loss: 0.03 } as const satisfies LinkConditions;
export const { tickRate: TICK_RATE } = FOOTBALL_OPTIONS;

export interface PlayerOptions {
  readonly isSharing?: boolean;
  readonly skipReplays?: boolean;
  /** A player who touches no key. */
  readonly isIdle?: boolean;
  /** A local that runs after the physics. */
  readonly observer?: (world: World) => LocalHooks;
  readonly onFrame?: (client: FootballClient) => void;
}

export function startMatch(seed: number): TestGame<Schema> {
  const game = createTestGame(protocol, { ...FOOTBALL_OPTIONS, seed });
  hostFootball(game.server);
  return game;
}

/** Adds a player who presses keys as a bot would, from what their own client shows. No other client can foresee them. */
export function addPlayer(game: TestGame<Schema>, options: PlayerOptions): TestConnection<Schema> {
  const { isSharing = true, skipReplays = false, isIdle = false, observer, onFrame } = options;
  let frames = 0;
  return game.connect({
    ...LINK,
    skipReplays,
    frameRate: 60,
    locals: (world) => [new FootballPhysics(world), observer?.(world) ?? {}],
    onFrame(client) {
      setSharing(client, isSharing);
      const driver = client.controller(Driver);
      if (driver) driver.pendingInput.isPresent = true;
      if (!isIdle && driver?.pawn && frames++ % THINK_TICKS === 0) {
        Object.assign(driver.pendingInput, choosePedals(driver.pawn));
      }
      onFrame?.(client);
    },
  });
}
