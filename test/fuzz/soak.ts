import { RequestError } from "netgen";
import { Hero } from "../fixtures/hostile/schema/index.js";
import { act, below, changeWorld, pick } from "./traffic.js";
import { letHandlersReply } from "../game.js";
import { type Game, type Seat, boardOf, startGame } from "../scenes/hostile.js";

const TICK_RATE = 10;
/** How often each mishap befalls one client. */
const SECONDS_BETWEEN_MISHAPS = 600;
const LOSS = 0.05;
/** Replays are most of what a client costs. */
const SHARE_THAT_PREDICTS = 0.2;

/** A crowd that joins, leaves, hides and loses packets. Each player sees the few who are near. */
export class Soak {
  joins = 0;
  private readonly game: Game;
  private seats: Seat[] = [];
  /** The tick at which each client that is hidden or offline comes back. */
  private readonly absences = new Map<Seat, number>();
  /** The newest numbered RPC that each client has run. */
  private readonly newestHeard = new WeakMap<Seat, number>();
  private readonly errors: Error[] = [];
  private serial = 0;

  constructor(
    private readonly size: number,
    seed: number,
  ) {
    const game = (this.game = startGame({ seed, tickRate: TICK_RATE }));
    const { server, roll } = game;
    game.everyTick(() => {
      for (let i = 0; i < 3; i++) changeWorld(game);
      if (server.tick % TICK_RATE === 0) game.board.announce(++this.serial, "");
    });
    server.on("join", (player) => {
      const hero = [...server.entities(Hero)].at(-1)!;
      Object.assign(hero, { x: 1000 * roll(), y: 1000 * roll() });
      player.setInterest({ around: hero, radius: 60 });
    });
  }

  get summary() {
    const { baselines, bytesSent } = this.game.server.stats;
    return `${this.joins} joins, ${baselines} baselines, ${(bytesSent / 2 ** 20).toFixed(0)} MB sent`;
  }

  async play(seconds: number) {
    const { game } = this;
    for (const end = game.server.tick + seconds * TICK_RATE; game.server.tick < end; await letHandlersReply()) {
      this.seats = this.seats.filter(({ client }) => client.status !== "closed");
      if (this.seats.length < this.size) this.admit();
      this.causeMishap();
      for (const [seat, tick] of this.absences) if (game.server.tick >= tick) this.bringBack(seat);
      for (let i = 0; i < this.size / TICK_RATE; i++) act(pick(game.roll, this.seats)!.client, game.roll, 0.1);
      game.step();
    }
  }

  /** Throws if a client that is present has diverged, has missed or repeated an RPC, or if any has met a fault. */
  check() {
    const { game } = this;
    const present = this.seats.filter((seat) => !this.absences.has(seat) && seat.client.status !== "closed");
    // All must have the very same state to be compared, and with loss some of 200 always lack the newest.
    for (const { link } of present) link.configure({ loss: 0 });
    game.settle();
    for (const { link } of present) link.configure({ loss: LOSS });
    for (const seat of present) {
      const problems = seat.client.status === "closed" ? [] : game.differences(seat.client);
      for (const serial of boardOf(seat.client).heard.splice(0)) {
        const expected = (this.newestHeard.get(seat) ?? serial - 1) + 1;
        if (serial !== expected) problems.push(`RPC ${serial} ran in place of ${expected}`);
        this.newestHeard.set(seat, serial);
      }
      if (problems.length > 0) throw new Error(`Player ${seat.player.id} has diverged: ${problems.join("; ")}`);
    }
    for (const [id, { code, message }] of game.leaves) {
      if (code === "protocol" || code === "limit") throw new Error(`Player ${id} was dropped: ${message}`);
    }
    game.leaves.clear();
    if (this.errors.length > 0) throw this.errors[0];
  }

  private admit() {
    const { roll, join } = this.game;
    const kind = roll() < 0.7 ? "datagram" : "stream";
    // Joining steps the game until it is done, so the latency comes afterwards.
    const seat = join({ kind });
    seat.link.configure({ latencyMs: 20 + below(roll, 100), jitterMs: below(roll, 30), loss: LOSS, duplicates: 0.01 });
    seat.client.predicts = roll() < SHARE_THAT_PREDICTS;
    seat.client.on("error", (error) => {
      // A client whose game ends is told of each request that may not have arrived.
      const isCutOff = error.cause instanceof RequestError && error.cause.code === "disconnected";
      if (!isCutOff || seat.client.status !== "closed") this.errors.push(error);
    });
    this.seats.push(seat);
    this.joins++;
  }

  private causeMishap() {
    const { roll, server } = this.game;
    const seat = pick(roll, this.seats)!;
    const awayFor = (seconds: number) => this.absences.set(seat, server.tick + below(roll, seconds * TICK_RATE));
    const mishaps = [
      () => seat.client.close(),
      () => seat.player.kick(),
      () => seat.link.cut(),
      () => seat.link.configure({ kind: roll() < 0.7 ? "datagram" : "stream" }),
      () => awayFor(40) && seat.link.configure({ loss: 1 }),
      () => awayFor(120) && (seat.hidden = true),
    ];
    const chance = (mishaps.length * this.size) / SECONDS_BETWEEN_MISHAPS / TICK_RATE;
    if (roll() < chance && !this.absences.has(seat)) pick(roll, mishaps)!();
  }

  private bringBack(seat: Seat) {
    seat.hidden = false;
    seat.link.configure({ loss: LOSS });
    this.absences.delete(seat);
  }
}
