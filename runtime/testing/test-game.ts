import type { Client } from "../client/client.js";
import { featuresFor } from "../client/features-for.js";
import type { ClientOptions } from "../client/settings.js";
import { playAll, testPortOf } from "../client/tool-access.js";
import { Server } from "../server/server.js";
import type { ServerOptions } from "../server/settings.js";
import { serverToolsOf } from "../server/tools.js";
import { WebClient } from "../transports/web-client.js";
import type { Clock } from "../wire/link.js";
import type { Player } from "../world/authority.js";
import { clientHalfOf } from "../world/schema/server-half.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { type Differences, findDifferences } from "./differences.js";
import type { LinkConditions } from "./pipe.js";
import { SimulatedLink, type TestLink } from "./test-link.js";
import { VirtualClock, seededRandom } from "./virtual-clock.js";

/** Options of `game.connect`: the link's conditions, the client's options, and these. */
export interface ConnectOptions<S extends SchemaTypes = SchemaTypes>
  extends LinkConditions, Omit<ClientOptions, "clock"> {
  /** What `admit` is given. */
  readonly data?: unknown;
  /** Calls of `client.update()` a second. By default there is one after each tick of the server. */
  readonly frameRate?: number;
  /** Runs after each `client.update()`, where a game would draw. */
  readonly onFrame?: (client: Client<S>) => void;
}

/** A client in a test game. */
export interface TestConnection<S extends SchemaTypes = SchemaTypes, Data = S["data"]> {
  readonly client: Client<S>;
  /** The server's side of it. */
  readonly player: Player<Data>;
  readonly link: TestLink;
  /** While this is true the client gets messages but no frames, like a hidden browser tab. */
  hidden: boolean;
}

interface Seat<S extends SchemaTypes> {
  readonly client: Client<S>;
  readonly link: SimulatedLink;
  readonly options: ConnectOptions<S>;
  hidden: boolean;
}

/** How long the harness waits for anything, in virtual time. */
const PATIENCE_SECONDS = 60;

/** A server, its clients and the links between them, on a virtual clock. Make one with `createTestGame`. */
export class TestGame<S extends SchemaTypes = SchemaTypes, Data = S["data"]> {
  /** The game's server. */
  readonly server: Server<S, Data>;
  private readonly time: VirtualClock = new VirtualClock();
  private readonly random: () => number;
  private seats: Seat<S>[] = [];
  private readonly clients: WeakSet<object> = new WeakSet();
  private steps: number = 0;
  private readonly failures: unknown[] = [];

  constructor(
    private readonly protocol: Protocol<S>,
    private readonly options: Omit<ServerOptions<S, Data>, "clock">,
  ) {
    const seed = options.seed ?? 0;
    this.random = seededRandom(seed);
    this.server = new Server(protocol, { ...options, seed, clock: this.time });
    serverToolsOf(this.server).reporter.unheard = this.fail;
  }

  /** The virtual clock. */
  get clock(): Clock {
    return this.time;
  }

  /** Connects a client, and steps until it has the world. It gets the server's `locals` unless it is given its own. */
  connect(options: ConnectOptions<S> = {}): TestConnection<S, Data> {
    const { seat } = this.seat(options);
    this.stepUntil(() => seat.client.status !== "connecting");
    return this.joined(seat);
  }

  /** The same for a server whose `admit` or `"join"` listener is async. */
  async connectAsync(options: ConnectOptions<S> = {}): Promise<TestConnection<S, Data>> {
    const { seat, connected } = this.seat(options);
    await this.until(connected);
    return this.joined(seat);
  }

  /** Runs ticks of the server, the links and the clients. It throws an error of game code that nobody listens for. */
  step(ticks: number = 1): void {
    const { time, server } = this;
    for (let i = 0; i < ticks; i++) {
      time.advanceTo(++this.steps * 1000 * server.deltaTime);
      server.step();
      time.advanceTo(time.now());
      for (const seat of this.seats) if (!seat.options.frameRate) this.frame(seat);
      time.advanceTo(time.now());
      this.seats = this.seats.filter((seat) => seat.client.status !== "closed");
      if (this.failures.length > 0) throw this.failures.splice(0)[0];
    }
  }

  /**
   * Steps until what is in flight has been applied: the inputs and requests on the server, and their effects on the
   * clients. If the world is still changing then, its newest state is rushed to the clients, so that they can be
   * compared with it. Clients that are hidden or whose links lose everything are not waited for.
   */
  settle(): void {
    const { server } = this;
    const live = (): Seat<S>[] =>
      this.seats.filter(
        ({ client, link, hidden }) => !hidden && link.conditions.loss < 1 && client.status !== "closed",
      );
    const sentBy = Math.max(0, ...live().map(({ link }) => link.pipes?.toServer.lastDueMs ?? 0));
    const predicted = Math.max(server.tick, ...live().map(({ client }) => client.tick));
    this.stepUntil(() => this.time.now() >= sentBy && server.tick >= predicted);
    const { sessions } = serverToolsOf(server);
    this.stepUntil(() => sessions.all.every(({ parts }) => parts.requestQueue.fitsInTick));
    const target = server.tick + 1;
    this.stepUntil(() => live().every(({ client }) => client.status === "connected" && client.serverTick >= target));
    const behind = (): Seat<S>[] => live().filter(({ client }) => this.compare(client).found.length > 0);
    for (let tries = 0; tries < 100 && behind().length > 0; tries++) {
      this.rushNextState(live());
    }
  }

  /** Steps until a promise settles, and lets async handlers run between the ticks. */
  async until<T>(promise: PromiseLike<T>): Promise<T> {
    let settled = false;
    const done = (): void => void (settled = true);
    promise.then(done, done);
    for (let left = PATIENCE_SECONDS / this.server.deltaTime; left > 0; left--) {
      await new Promise((resolve) => setImmediate(resolve));
      if (settled) return promise;
      this.step();
    }
    throw new Error(`The promise had not settled after ${PATIENCE_SECONDS} simulated seconds.`);
  }

  /** How a client's entities differ from what its player may see of the server's now. Empty if they do not. */
  differences(client: Client<S>): string[] {
    const { found, losses } = this.compare(client);
    return [...found, ...losses];
  }

  private compare(client: Client<S>): Differences {
    const server = serverToolsOf(this.server);
    const player = server.sessions.byId.get(client.playerId)?.parts;
    return player
      ? findDifferences(server, player.viewpoint, testPortOf(client), this.protocol)
      : { found: [`Player ${client.playerId} is not in the game.`], losses: [] };
  }

  private readonly fail = (error: unknown): void => void this.failures.push(error);

  private seat(options: ConnectOptions<S>): { seat: Seat<S>; connected: Promise<void> } {
    const {
      data,
      frameRate,
      onFrame: _onFrame,
      locals = this.options.locals,
      classes = [],
      limits = {},
      skipReplays = false,
      ...conditions
    } = options;
    const link = new SimulatedLink(this.time, seededRandom(this.random() * 2 ** 32), this.fail);
    link.configure(conditions);
    const clientOptions = {
      ...(locals && { locals }),
      classes,
      limits,
      skipReplays,
      clock: this.time,
    };
    const client = new WebClient(clientHalfOf(this.protocol), clientOptions, featuresFor(this.protocol));
    const { reporter } = testPortOf(client).entities;
    reporter.unheard = this.fail;
    // Most test games have the same seed, so that cannot tell them apart.
    reporter.sharesIdsWith = (world) => world === this.server || this.clients.has(world);
    this.clients.add(client);
    const seat = { client, link, options, hidden: false };
    this.seats.push(seat);
    const connected = client.connect(() => link.open((end) => this.server.accept(end)), { data });
    // `joined` reports the failure.
    connected.catch(() => {});
    const startMs = this.time.now();
    const schedule = (count: number): void =>
      this.time.at(startMs + (count * 1000) / frameRate!, () => {
        if (client.status !== "closed") schedule(count + 1);
        this.frame(seat);
      });
    if (frameRate) schedule(1);
    return { seat, connected };
  }

  private joined(seat: Seat<S>): TestConnection<S, Data> {
    const { client } = seat;
    const player = this.server.players.find(({ id }) => id === client.playerId);
    if (player && client.status === "connected") return Object.assign(seat, { player });
    const reason = client.disconnectReason;
    const hint = reason?.code === "timeout" ? " If `admit` is async, use connectAsync()." : "";
    throw new Error(`Could not connect: ${reason?.message}${hint}`, { cause: reason });
  }

  private frame({ client, options, hidden }: Seat<S>): void {
    // This is the timer that a client has on the system's clock.
    if (hidden) return testPortOf(client).pollWithoutFrame();
    client.update();
    if (client.status === "connected") options.onFrame?.(client);
  }

  /** No state is lost or skipped meanwhile, or many lossy clients would never all have the same state. */
  private rushNextState(seats: readonly Seat<S>[]): void {
    const { settings, sessions } = serverToolsOf(this.server);
    const { sendEvery } = settings;
    const senders = seats.flatMap(({ client }) => sessions.byId.get(client.playerId)?.parts.sender ?? []);
    const pipes = seats.flatMap(({ link }) => link.pipes?.toClient ?? []);
    for (const pipe of pipes) pipe.sparesDatagrams = true;
    for (const sender of senders) sender.isPaced = false;
    try {
      this.step(sendEvery - (this.server.tick % sendEvery));
    } finally {
      for (const pipe of pipes) pipe.sparesDatagrams = false;
      for (const sender of senders) sender.isPaced = true;
    }
    for (const { client, link } of seats) {
      link.pipes?.toClient.rush();
      playAll(client);
    }
  }

  private stepUntil(isDone: () => boolean): void {
    for (let left = PATIENCE_SECONDS / this.server.deltaTime; !isDone(); left--) {
      if (left <= 0) throw new Error(`The game had not settled after ${PATIENCE_SECONDS} simulated seconds.`);
      this.step();
    }
  }
}

/** Starts a game for a test. It takes the options of `createServer`, and `seed` seeds the links too. */
export function createTestGame<S extends SchemaTypes, Data extends S["data"] = S["data"], Result = unknown>(
  protocol: Protocol<S>,
  options: Omit<ServerOptions<S, Data, Result>, "clock"> = {},
): TestGame<S, Data> {
  return new TestGame(protocol, options);
}
