import type { Correction, Entity, ServerOptions } from "netgen";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { protocol } from "../fixtures/prediction/generated/index.js";
import { Bullet, Hero, HeroController, type Logic, Rules, Target } from "../fixtures/prediction/schema/index.js";
import { copyIn } from "../game.js";

export const TICK_RATE = 30;
export const SEND_RATES = [1, 2, 3];
export const MATRIX = SEND_RATES.flatMap((sendEvery) => [30, 60, 144].map((frameRate) => ({ sendEvery, frameRate })));
export const BAD_LINK = { kind: "datagram", loss: 0.05, jitterMs: 20 } as const;

export interface ArenaOptions extends Logic, Pick<ServerOptions, "sendEvery" | "seed" | "lagCompensation" | "limits"> {
  readonly frameRate?: number;
  readonly link?: Omit<ConnectOptions, "onFrame">;
}

export type Arena = ReturnType<typeof arena>;

/** One player with a hero, and a target that nobody owns, on a round trip of 150 ms once the clocks have settled. */
export function arena(options: ArenaOptions = {}) {
  const { sendEvery = 1, seed = 1, frameRate = 60, lagCompensation = {}, limits = {} } = options;
  const game = createTestGame(protocol, {
    sendEvery,
    seed,
    lagCompensation,
    limits,
    locals: () => [new Rules(options)],
  });
  const { server } = game;
  let draw = (): void => {};
  const connection = game.connect({ latencyMs: 75, frameRate, ...options.link, onFrame: () => draw() });
  const { client, player, link } = connection;
  const hero = server.spawn(Hero);
  const controller = server.spawnController(HeroController, player, hero);
  const target = server.spawn(Target);
  game.step(3 * TICK_RATE);

  const seen = <E extends Entity>(entity: E) => copyIn(client, entity)!;
  const input = seen(controller).pendingInput;
  const corrections: Correction[] = [];
  client.on("correction", (correction) => corrections.push(correction));
  /** What the client's game is told about bullets. */
  const news: string[] = [];
  const bullets: Bullet[] = [];
  client.onSpawn(Bullet, (bullet, reason) => void (news.push(reason), bullets.push(bullet)));
  client.onDespawn(Bullet, (_bullet, reason) => void news.push(reason));

  /** Steps the game, and calls `onFrame` after each of the client's frames. */
  function play(ticks: number, onFrame: () => void): void {
    draw = onFrame;
    game.step(ticks);
    draw = () => {};
  }

  /** What `read` gives on each frame of the next ticks. */
  function film<T>(ticks: number, read: () => T): T[] {
    const frames: T[] = [];
    play(ticks, () => frames.push(read()));
    return frames;
  }

  /** Holds `fire` for exactly one predicted tick, and returns that tick. */
  function tap(): number {
    const tick = client.tick + 1;
    input.fire = true;
    while (client.tick < tick) play(1, () => (input.fire = client.tick < tick));
    return tick;
  }

  /** Loses all that either side sends during `action` and the next ticks. It needs a datagram link. */
  function unheard(action: () => void, ticks: number = 4): void {
    link.configure({ loss: 1 });
    action();
    game.step(ticks);
    link.configure({ loss: 0 });
  }

  const parts = { game, server, connection, client, player, link, hero, controller, target, input };
  const records = { corrections, news, bullets };
  return { ...parts, ...records, mine: seen(hero), theirs: seen(target), seen, play, film, tap, unheard };
}

/** The change from each frame to the next. */
export function stepsOf(values: readonly number[]): number[] {
  return values.slice(1).map((value, i) => value - values[i]!);
}

export function shareOf<T>(values: readonly T[], matches: (value: T) => boolean): number {
  return values.filter(matches).length / values.length;
}

export function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}
