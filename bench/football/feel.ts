/** What four players see in a match. It runs on the virtual clock, so no figure depends on the machine's speed. */
import type { LocalHooks, World } from "netgen";
import type { TestGame } from "netgen/testing";
import type { Schema } from "../../demo/football/generated/index.js";
import { FootballPhysics } from "../../demo/football/physics.js";
import { Car, SEATS } from "../../demo/football/schema/car.js";
import { Driver } from "../../demo/football/schema/drivers.js";
import { Match } from "../../demo/football/schema/match.js";
import { Vector, distance } from "../../demo/football/schema/motion.js";
import { Ball } from "../../demo/football/schema/props.js";
import type { FootballClient } from "../../demo/football/sharing.js";
import { percentile } from "../statistics.js";
import { TICK_RATE, addPlayer, startMatch } from "./match.js";
import { type Picture, touchDelays } from "./touches.js";

/** In metres. */
const VISIBLE_SHIFT = 0.05;

/** Rates are for one player, while the ball is in play. */
export interface Feel {
  readonly touches: number;
  readonly touchMs: number;
  readonly shiftsPerSecond: number;
  readonly worstShift: number;
  /** The furthest that a player's car was drawn from where the server had it at that time. */
  readonly worstDrawnError: number;
  readonly bytesPerSecond: number;
  readonly bumpsPerSecond: number;
  readonly goals: number;
}

/** Where a car is at the end of each tick. */
class Trail implements LocalHooks {
  private readonly latest: Vector[] = [];
  /** What the ticks held before this frame's replays. */
  private readonly replaced: Map<number, Vector> = new Map();

  constructor(
    private readonly world: World,
    private readonly seat: number,
  ) {}

  lateUpdate(): void {
    const { tick, isReplaying } = this.world;
    const car = this.world.entities(Car)[this.seat];
    const old = this.latest[tick];
    if (isReplaying && old && !this.replaced.has(tick)) this.replaced.set(tick, old);
    if (car) this.latest[tick] = { ...car.position };
  }

  at(time: number): Vector | null {
    return between(time, (tick) => this.latest[tick]);
  }

  /** How far this frame's replays have moved the car at `time`, with a correction event or without one. */
  takeShift(time: number): number {
    const [before, after] = [between(time, (tick) => this.replaced.get(tick) ?? this.latest[tick]), this.at(time)];
    this.replaced.clear();
    return before && after ? distance(before, after) : 0;
  }
}

function between(time: number, placeAt: (tick: number) => Vector | undefined): Vector | null {
  const tick = Math.ceil(time);
  const [from, to] = [placeAt(tick - 1), placeAt(tick)];
  if (!from || !to) return null;
  const mix = (axis: keyof Vector): number => to[axis] + (from[axis] - to[axis]) * (tick - time);
  return new Vector(mix("x"), mix("y"), mix("z"));
}

interface Frame extends Picture {
  readonly time: number;
  readonly shift: number;
  readonly bytes: number;
}

/** Adds a player, and returns their frames: one list for each spell of play. */
function watchPlayer(game: TestGame<Schema>, seat: number, isSharing: boolean): Frame[][] {
  const spells: Frame[][] = [[]];
  let bytesBefore = 0;
  function onFrame(client: FootballClient): void {
    const time = client.tick - 1 + client.tickFraction;
    const shift = client.local(Trail).takeShift(time);
    const bytes = client.stats.bytesReceived - bytesBefore;
    bytesBefore += bytes;
    const [car, ball] = [client.controller(Driver)?.pawn, client.entities(Ball)[0]];
    if (!car || !ball || client.singleton(Match)?.phase !== "play") {
      if (spells.at(-1)!.length > 0) spells.push([]);
      return;
    }
    const { position, rotation } = client.view(car);
    const drawn = { car: { ...position }, rotation: { ...rotation }, ball: { ...client.view(ball).position } };
    spells.at(-1)!.push({ ...drawn, timeMs: game.clock.now(), time, shift, bytes });
  }
  addPlayer(game, { isSharing, onFrame, observer: (world) => new Trail(world, seat) });
  // Cars go to players in the order of their first inputs, and an input can be lost.
  while (game.server.entities(Car)[seat]!.ownerId === 0) game.step();
  return spells;
}

/** Counts how often two cars come into contact on the server, once for each of them. */
class Bumps implements LocalHooks {
  count: number = 0;
  private readonly lastTicks: number[] = [];

  constructor(private readonly world: World) {}

  lateUpdate(): void {
    const { world } = this;
    if (world.singleton(Match)?.phase !== "play") return;
    const physics = world.local(FootballPhysics);
    const colliders = world.entities(Car).map((car) => physics.bodyOf(car).collider(0));
    for (const [seat, own] of colliders.entries()) {
      if (!colliders.some((other) => other !== own && own.contactCollider(other, 0.01))) continue;
      if (world.tick - (this.lastTicks[seat] ?? 0) > TICK_RATE / 4) this.count++;
      this.lastTicks[seat] = world.tick;
    }
  }
}

/** Plays a match of `seconds` for each seed. Rapier's `init()` must have finished. */
export function measureFeel(seeds: readonly number[], seconds: number, isSharing: boolean): Feel {
  const [frames, delays, errors]: [Frame[], number[], number[]] = [[], [], []];
  let [bumps, goals] = [0, 0];
  for (const seed of seeds) {
    const game = startMatch(seed);
    const { server } = game;
    const counter = server.addLocal(new Bumps(server));
    const players = Array.from({ length: SEATS }, (_, seat) => {
      const truth = new Trail(server, seat);
      server.addLocal({ lateUpdate: () => truth.lateUpdate() });
      return { truth, spells: watchPlayer(game, seat, isSharing) };
    });
    game.step(seconds * TICK_RATE);
    for (const { truth, spells } of players) {
      delays.push(...spells.flatMap(touchDelays));
      for (const frame of spells.flat()) {
        frames.push(frame);
        errors.push(distance(frame.car, truth.at(frame.time) ?? frame.car));
      }
    }
    const { blue, orange } = server.singleton(Match)!;
    goals += blue + orange;
    bumps += counter.count;
  }
  const played = frames.length / 60;
  const shifts = frames.map(({ shift }) => shift);
  return {
    touches: delays.length,
    touchMs: percentile(delays, 0.5),
    shiftsPerSecond: shifts.filter((shift) => shift > VISIBLE_SHIFT).length / played,
    worstShift: percentile(shifts, 1),
    worstDrawnError: percentile(errors, 1),
    bytesPerSecond: frames.reduce((sum, { bytes }) => sum + bytes, 0) / played,
    bumpsPerSecond: bumps / played,
    goals,
  };
}
