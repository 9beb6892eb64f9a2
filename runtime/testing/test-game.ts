import type { Client } from "../client/client.js";
import { playAll, testPortOf } from "../client/tool-access.js";
import { Moves } from "../moves/moves.js";
import { Server } from "../server/server.js";
import type { ServerOptions } from "../server/settings.js";
import { serverToolsOf } from "../server/tools.js";
import type { Clock } from "../wire/link.js";
import type { Player } from "../world/authority.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { type Differences, findDifferences } from "./differences.js";
import { PATIENCE_SECONDS, Stage } from "./stage.js";
import { type ConnectOptions, type OtherBuildOptions, type TestConnection, TestPage, type Venue } from "./test-page.js";

/** A server, its clients and the links between them, on a virtual clock. Make one with `createTestGame`. */
export class TestGame<S extends SchemaTypes = SchemaTypes, Data = S["data"]> {
  /** The game's server. */
  readonly server: Server<S, Data>;
  private readonly stage: Stage;
  private readonly world: Venue<S>;
  private readonly moves: Moves;

  constructor(
    private readonly protocol: Protocol<S>,
    options: Omit<ServerOptions<S, Data>, "clock">,
    beside: object | null = null,
  ) {
    const stage = (this.stage = beside ? (beside as TestGame).stage : new Stage(options.seed ?? 0));
    const server = new Server(protocol, { ...options, seed: options.seed ?? stage.nextSeed, clock: stage.time });
    serverToolsOf(server).reporter.unheard = stage.fail;
    this.server = server;
    this.moves = new Moves(server);
    this.world = {
      server,
      protocol,
      locals: options.locals,
      pages: new Set(),
      members: new WeakSet([server]),
      accept: (link) => this.moves.accept(link),
      afterTick: () => this.runFrames(),
    };
    stage.add(this.world);
  }

  /** The virtual clock. */
  get clock(): Clock {
    return this.stage.time;
  }

  /**
   * While this is true, the async methods run no faster than real time as long as `admit`, a listener, a handler or a
   * store is busy. Set it to false if those wait for ticks, or to test a timeout. It holds for all worlds of the test.
   */
  get waitsForIo(): boolean {
    return this.stage.waitsForIo;
  }

  set waitsForIo(waits: boolean) {
    this.stage.waitsForIo = waits;
  }

  /** Starts another world on the same clock, as `createTestGame` would. Whichever world steps, all do. */
  addWorld<T extends SchemaTypes, Given extends T["data"] = T["data"], Result = unknown>(
    protocol: Protocol<T>,
    options: Omit<ServerOptions<T, Given, Result>, "clock"> = {},
  ): TestGame<T, Given> {
    return new TestGame(protocol, options, this);
  }

  /** Connects a client, and steps until it has the world. It gets the server's `locals` unless it is given its own. */
  connect(options?: ConnectOptions<S>): TestConnection<S, Data>;
  /** Connects a client of another build of the game. */
  connect<Other extends SchemaTypes>(options: OtherBuildOptions<Other>): TestConnection<Other, Data>;
  connect(options: ConnectOptions<S> = {}): TestConnection<S, Data> {
    const page = new TestPage(this.stage, this.world, options);
    this.stepUntil(() => page.client.status !== "connecting");
    return joined(page, " If `admit` is async, use connectAsync().");
  }

  /** The same for a server whose `admit` or `"join"` listener is async, or that has `characters`. */
  connectAsync(options?: ConnectOptions<S>): Promise<TestConnection<S, Data>>;
  /** The same for a client of another build. */
  connectAsync<Other extends SchemaTypes>(options: OtherBuildOptions<Other>): Promise<TestConnection<Other, Data>>;
  async connectAsync(options: ConnectOptions<S> = {}): Promise<TestConnection<S, Data>> {
    const page = new TestPage(this.stage, this.world, options);
    await this.until(page.connected);
    return joined(page);
  }

  /**
   * Reloads a client's page: the old client ends, and a new one connects with the same storage, options and link
   * conditions, apart from `changes`. It steps until the new one has the world.
   */
  async reload(connection: TestConnection<S, Data>, changes: ConnectOptions<S> = {}): Promise<TestConnection<S, Data>> {
    if (!(connection instanceof TestPage)) throw new TypeError("reload takes the whole object that connect returned.");
    const page = (connection as TestPage<S>).reload(changes);
    await this.until(page.connected);
    return joined(page);
  }

  /**
   * Moves a player of this world to another, as a room's `transfer` does: the same client follows, and if the move fails
   * the promise rejects and they stay. It does not step, so a handler can await it. A test passes it to `until`.
   */
  async move<T extends SchemaTypes, Other>(player: Player<unknown>, destination: TestGame<T, Other>): Promise<void> {
    const number = this.stage.numberOf(destination.world);
    if (number < 0 || destination.server === (this.server as unknown)) {
      throw new Error("move: the destination must be another world on the same clock. Make it with addWorld().");
    }
    await this.moves.move(player, number);
  }

  /** Runs ticks of the server, the links and the clients. It throws an error of game code that nobody listens for. */
  step(ticks: number = 1): void {
    for (let i = 0; i < ticks; i++) this.stage.step(this.world);
  }

  /**
   * Steps until what is in flight has been applied: the inputs and requests on the server, and their effects on the
   * clients. If the world is still changing then, its newest state is rushed to the clients, so that they can be
   * compared with it. Clients that are hidden or whose links lose everything are not waited for.
   */
  settle(): void {
    const { server } = this;
    const live = (): TestPage<S>[] =>
      [...this.world.pages].filter(
        ({ client, link, hidden }) => !hidden && link.conditions.loss < 1 && client.status !== "closed",
      );
    const sentBy = Math.max(0, ...live().map(({ link }) => link.pipes?.toServer.lastDueMs ?? 0));
    const predicted = Math.max(server.tick, ...live().map(({ client }) => client.tick));
    this.stepUntil(() => this.clock.now() >= sentBy && server.tick >= predicted);
    const { sessions } = serverToolsOf(server);
    this.stepUntil(() => sessions.all.every(({ parts }) => parts.requestQueue.fitsInTick));
    const target = server.tick + 1;
    this.stepUntil(() => live().every(({ client }) => client.status === "connected" && this.shows(client, target)));
    if (live().some(({ isBridged }) => isBridged)) this.rushNextState(live());
    // A client of another schema cannot be compared, but the server knows if a budget still holds something back.
    const isHeldBack = (client: Client<S>): boolean =>
      (sessions.byId.get(client.playerId)?.parts.sender.feed.budget?.busyUntil ?? 0) >= server.tick;
    const behind = (): TestPage<S>[] =>
      live().filter(({ client, isBridged }) =>
        isBridged ? isHeldBack(client) : this.compare(client).found.length > 0,
      );
    for (let tries = 0; tries < 100 && behind().length > 0; tries++) {
      this.rushNextState(live());
    }
  }

  /** The same as `settle`, and also waits for async handlers, listeners and saves, and for what those change. */
  async settleAsync(): Promise<void> {
    const { stage, world } = this;
    const untilIdle = (): Promise<void> => stage.stepUntil(world, () => !stage.isBusy, "The game");
    // `settle` lets no promise run, so a login or a save that is under way comes first.
    await untilIdle();
    this.settle();
    await untilIdle();
    this.settle();
  }

  /** Steps until a promise settles, and lets async handlers run between the ticks. */
  async until<T>(promise: PromiseLike<T>): Promise<T> {
    let settled = false;
    const done = (): void => void (settled = true);
    promise.then(done, done);
    await this.stage.stepUntil(this.world, () => settled, "The promise");
    return promise;
  }

  /** How a client's entities differ from what its player may see of the server's now. Empty if they do not. */
  differences(client: Client<S>): string[] {
    if ([...this.world.pages].some((page) => page.client === client && page.isBridged)) {
      throw new Error("differences: this client has another schema than the server. Compare their fields yourself.");
    }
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

  private runFrames(): void {
    const { pages } = this.world;
    for (const page of pages) if (!page.options.frameRate) page.frame();
    for (const page of pages) if (page.client.status === "closed") pages.delete(page);
  }

  /** No state is lost or skipped meanwhile, or many lossy clients would never all have the same state. */
  private rushNextState(pages: readonly TestPage<S>[]): void {
    const { settings, sessions } = serverToolsOf(this.server);
    const { sendEvery } = settings;
    const senders = pages.flatMap(({ client }) => sessions.byId.get(client.playerId)?.parts.sender ?? []);
    const pipes = pages.flatMap(({ link }) => link.pipes?.toClient ?? []);
    for (const pipe of pipes) pipe.sparesDatagrams = true;
    for (const sender of senders) sender.isPaced = false;
    try {
      this.step(sendEvery - (this.server.tick % sendEvery));
    } finally {
      for (const pipe of pipes) pipe.sparesDatagrams = false;
      for (const sender of senders) sender.isPaced = true;
    }
    for (const { client, link } of pages) {
      link.pipes?.toClient.rush();
      playAll(client);
    }
  }

  /** `serverTick` runs on in a silence, even while the state that has ended it is held up. So the server must agree. */
  private shows(client: Client<S>, tick: number): boolean {
    const { applied } = testPortOf(client).queue;
    const silence = serverToolsOf(this.server).sessions.byId.get(client.playerId)?.parts.sender.silence;
    return applied >= tick || (client.serverTick >= tick && (silence?.isKnownAt(applied) ?? true));
  }

  private stepUntil(isDone: () => boolean): void {
    for (let left = PATIENCE_SECONDS / this.server.deltaTime; !isDone(); left--) {
      if (left <= 0) throw new Error(`The game had not settled after ${PATIENCE_SECONDS} simulated seconds.`);
      this.step();
    }
  }
}

function joined<S extends SchemaTypes, Data>(page: TestPage<S>, timeoutHint: string = ""): TestConnection<S, Data> {
  if (page.player && page.client.status === "connected") return page as TestPage<S> & TestConnection<S, Data>;
  const reason = page.client.disconnectReason;
  const hint = reason?.code === "timeout" ? timeoutHint : "";
  throw new Error(`Could not connect: ${reason?.message}${hint}`, { cause: reason });
}

/** Starts a game for a test. It takes the options of `createServer`, and `seed` seeds the links too. */
export function createTestGame<S extends SchemaTypes, Data extends S["data"] = S["data"], Result = unknown>(
  protocol: Protocol<S>,
  options: Omit<ServerOptions<S, Data, Result>, "clock"> = {},
): TestGame<S, Data> {
  return new TestGame(protocol, options);
}
