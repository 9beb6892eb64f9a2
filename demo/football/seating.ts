import type { LocalHooks, Player, Server } from "netgen";
import type { Schema } from "./generated/index.js";
import { Car } from "./schema/car.js";
import { Bot, Driver } from "./schema/drivers.js";
import type { Match } from "./schema/match.js";

/** A player keeps their car through a stall of the link, or a few slow frames. */
export const AWAY_SECONDS = 1;

interface Visitor {
  readonly driver: Driver;
  /** The car that they drive, or drove last. */
  car: Car | null;
  /** When their page was last on screen. */
  presentTick: number;
}

/** Gives the cars to the players who are at their screens, in the order of joining. Bots drive the rest. */
export class Seating implements LocalHooks {
  private readonly visitors: Map<Player, Visitor> = new Map();

  constructor(
    private readonly server: Server<Schema>,
    private readonly match: Match,
  ) {}

  add(player: Player): void {
    this.visitors.set(player, { driver: this.server.spawnController(Driver, player), car: null, presentTick: 0 });
  }

  /** netgen would otherwise destroy the car with its owner. */
  remove(player: Player): void {
    this.handToBot(this.visitors.get(player)!);
    this.visitors.delete(player);
  }

  update(): void {
    const { tick, deltaTime } = this.server;
    for (const visitor of this.visitors.values()) {
      if (visitor.driver.currentInput.isPresent) {
        visitor.presentTick = tick;
        if (!visitor.driver.pawn) this.takeFromBot(visitor);
      } else if ((tick - visitor.presentTick) * deltaTime > AWAY_SECONDS) this.handToBot(visitor);
    }
  }

  private handToBot({ driver }: Visitor): void {
    if (driver.pawn) this.server.spawnController(Bot, null, driver.pawn);
  }

  private takeFromBot(visitor: Visitor): void {
    const { server } = this;
    const car = this.chooseCar(visitor);
    if (!car) return;
    // A newcomer does not inherit a score from a match that only bots are playing.
    if (!visitor.car && server.entities(Driver).every(({ pawn }) => !pawn)) this.match.restart();
    const bot = server.entities(Bot).find(({ pawn }) => pawn === car);
    visitor.driver.possess(car);
    visitor.car = car;
    bot?.destroy();
  }

  /** Their own if it is free, or else one that nobody will come back for, or else any that is free. */
  private chooseCar({ car: own }: Visitor): Car | undefined {
    const free = this.server.entities(Car).filter(({ ownerId }) => ownerId === 0);
    const claimed = Array.from(this.visitors.values(), ({ car }) => car);
    return free.find((car) => car === own) ?? free.find((car) => !claimed.includes(car)) ?? free[0];
  }
}
