import type { Client } from "../client/client.js";
import { featuresFor } from "../client/features-for.js";
import type { TokenStorage } from "../client/session/stored-token.js";
import type { ClientOptions } from "../client/settings.js";
import { testPortOf } from "../client/tool-access.js";
import { followMoves } from "../moves/follow-moves.js";
import { WebClient } from "../transports/web-client.js";
import type { Connector, Link } from "../wire/link.js";
import type { Player } from "../world/authority.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { clientHalfOf } from "../world/schema/server-half.js";
import type { LinkConditions } from "./pipe.js";
import type { Stage, StagedWorld } from "./stage.js";
import { SimulatedLink, type TestLink } from "./test-link.js";
import { seededRandom } from "./virtual-clock.js";

/** Options of `game.connect`: the link's conditions, the client's options, and these. */
export interface ConnectOptions<S extends SchemaTypes = SchemaTypes>
  extends LinkConditions, Omit<ClientOptions, "clock"> {
  /** What `admit` is given. */
  readonly data?: unknown;
  /** Where the page keeps its token over a reload. By default it has a storage of its own, and with null none. */
  readonly storage?: TokenStorage | null;
  /** Calls of `client.update()` a second. By default there is one after each tick of the server. */
  readonly frameRate?: number;
  /** Runs after each `client.update()`, where a game would draw. */
  readonly onFrame?: (client: Client<S>) => void;
}

/** Options of `game.connect` for a client of another build. Give it a `release` and the `bridge` too. */
export interface OtherBuildOptions<S extends SchemaTypes> extends ConnectOptions<S> {
  /** The `protocol` of that build's generated code. Such a client does not get the server's `locals`. */
  readonly protocol: Protocol<S>;
}

/** A client in a test game. */
export interface TestConnection<S extends SchemaTypes = SchemaTypes, Data = S["data"]> {
  readonly client: Client<S>;
  /** The server's side of it. After a move, it is the player in the new world. */
  readonly player: Player<Data>;
  readonly link: TestLink;
  /** While this is true the client gets messages but no frames, like a hidden browser tab. */
  hidden: boolean;
}

/** What a page needs of the world that it plays in. */
export interface Venue<S extends SchemaTypes> extends StagedWorld {
  readonly protocol: Protocol<S>;
  readonly locals: ClientOptions["locals"];
  readonly server: StagedWorld["server"] & { readonly players: readonly Player<unknown>[] };
  /** Those whose clients are open. */
  readonly pages: Set<TestPage<S>>;
  /** The server, and all clients that have been in it. */
  readonly members: WeakSet<object>;
  accept(link: Link): void;
}

/** One load of a page: its client, its frames and its link. */
export class TestPage<S extends SchemaTypes> {
  readonly client: Client<S>;
  readonly link: SimulatedLink;
  readonly connected: Promise<void>;
  /** Set from the client's first world on. */
  player: Player<unknown> | undefined;
  hidden: boolean = false;
  private readonly storage: TokenStorage | null;
  private readonly hash: string;
  private isUnloaded: boolean = false;

  constructor(
    private readonly stage: Stage,
    public venue: Venue<S>,
    readonly options: Partial<OtherBuildOptions<S>>,
    /** Names the world that the page first came to, in its storage. */
    private readonly address: string = `world ${stage.numberOf(venue)}`,
  ) {
    const {
      data,
      storage = createStorage(),
      frameRate,
      onFrame: _onFrame,
      protocol = venue.protocol,
      release,
      bridge,
      locals = protocol === venue.protocol ? venue.locals : undefined,
      classes = [],
      limits = {},
      skipReplays = false,
      ...conditions
    } = options;
    this.hash = protocol.hash;
    this.storage = storage;
    this.link = new SimulatedLink(stage.time, seededRandom(stage.random() * 2 ** 32), stage.fail);
    this.link.configure(conditions);
    const clientOptions = {
      ...(locals && { locals }),
      classes,
      limits,
      skipReplays,
      release,
      bridge,
      clock: stage.time,
    };
    const client = (this.client = new WebClient(clientHalfOf(protocol), clientOptions, featuresFor(protocol)));
    const { reporter } = testPortOf(client).entities;
    reporter.unheard = (error) => this.isUnloaded || stage.fail(error);
    // Most test games have the same seed, so that cannot tell them apart.
    reporter.sharesIdsWith = (world) => this.venue.members.has(world);
    this.enter(venue);
    client.on("status", (status) => {
      if (status === "connected") this.player = this.venue.server.players.find(({ id }) => id === client.playerId);
    });
    const connector = this.createConnector();
    this.connected = client.connect(connector, {
      data,
      storage: storage ? this.untilUnloaded(storage) : undefined,
    });
    // The game reports the failure.
    this.connected.catch(() => {});
    if (frameRate) this.scheduleFrame(stage.time.now(), 1);
  }

  /** Whether it has another schema than its server, so that their entities cannot be compared. */
  get isBridged(): boolean {
    return this.hash !== this.venue.protocol.hash;
  }

  frame(): void {
    const { client } = this;
    // This is the timer that a client has on the system's clock.
    if (this.hidden) return testPortOf(client).pollWithoutFrame();
    client.update();
    if (client.status === "connected") this.options.onFrame?.(client);
  }

  /** Ends the page as a browser does, and gives the next one. Only a page with no storage says goodbye. */
  reload(changes: ConnectOptions<S>): TestPage<S> {
    const { storage, link } = this;
    this.isUnloaded = true;
    if (storage) link.hangUp();
    this.client.close();
    return new TestPage(
      this.stage,
      this.venue,
      { ...this.options, ...link.conditions, storage, ...changes },
      this.address,
    );
  }

  private createConnector(): Connector {
    const venueOf = (number: number): Venue<S> => this.stage.worldNumbered(number) as Venue<S>;
    const dial = (venue: Venue<S>): Link => this.link.open((end) => venue.accept(end));
    return followMoves<number, Link>(
      {
        home: () => dial(this.venue),
        open: (number) => dial(venueOf(number)),
        arrived: (number) => this.enter(venueOf(number)),
      },
      this.address,
    );
  }

  private enter(venue: Venue<S>): void {
    this.venue.pages.delete(this);
    this.venue = venue;
    venue.pages.add(this);
    venue.members.add(this.client);
  }

  private untilUnloaded(storage: TokenStorage): TokenStorage {
    return {
      getItem: (key) => storage.getItem(key),
      setItem: (key, value) => this.isUnloaded || storage.setItem(key, value),
      ...(storage.removeItem && { removeItem: (key) => this.isUnloaded || storage.removeItem!(key) }),
    };
  }

  private scheduleFrame(startMs: number, count: number): void {
    this.stage.time.at(startMs + (count * 1000) / this.options.frameRate!, () => {
      if (this.client.status !== "closed") this.scheduleFrame(startMs, count + 1);
      this.frame();
    });
  }
}

function createStorage(): TokenStorage {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}
