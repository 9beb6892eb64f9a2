import type { Link } from "../wire/link.js";
import { Emitter, type Unsubscribe } from "../world/listeners.js";
import { type LinkConditions, type Medium, Pipe } from "./pipe.js";
import type { VirtualClock } from "./virtual-clock.js";

/** The way that a packet goes. */
export type Direction = "toClient" | "toServer";

/** The simulated network between the server and one client. It carries that client's reconnections too. */
export interface TestLink {
  /** All payload bytes so far, lost ones included. */
  readonly bytesToClient: number;
  /** All payload bytes so far, lost ones included. */
  readonly bytesToServer: number;
  /** Changes the conditions that are given, from now on. */
  configure(conditions: LinkConditions): void;
  /** Sees each packet as it is sent. */
  on(direction: Direction, listener: (bytes: Uint8Array) => void): Unsubscribe;
  /** Breaks the connection, as a dropped socket does. The client will try to reconnect. */
  cut(): void;
  /** Sends bytes on the reliable channel as if the client or the server had, to test what malformed ones do. */
  inject(direction: Direction, bytes: Uint8Array): void;
}

const DEFAULTS: Required<LinkConditions> = {
  kind: "stream",
  latencyMs: 0,
  jitterMs: 0,
  loss: 0,
  lossBurstMs: 0,
  duplicates: 0,
  datagramBytes: 1200,
  bytesPerSecond: Infinity,
  bottleneckBytesPerSecond: Infinity,
  bottleneckQueueBytes: Infinity,
};

function isValid(name: string, value: number | string): boolean {
  if (name === "kind") return value === "stream" || value === "datagram";
  const amount = Number(value);
  if (name === "bottleneckBytesPerSecond") return amount > 0;
  if (name === "lossBurstMs") return amount === 0 || (amount >= 1 && amount < Infinity);
  return amount >= 0 && amount <= (name === "loss" || name === "duplicates" ? 1 : Infinity);
}

export class SimulatedLink implements TestLink, Medium {
  bytesToClient: number = 0;
  bytesToServer: number = 0;
  conditions: Required<LinkConditions> = DEFAULTS;
  /** In order of opening. A client that is moving has two. */
  private connections: Record<Direction, Pipe>[] = [];
  private readonly events: Emitter<Record<Direction, [Uint8Array]>> = new Emitter(["toClient", "toServer"], (error) => {
    this.onError(error);
  });

  constructor(
    readonly clock: VirtualClock,
    readonly random: () => number,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** The ends of the newest connection that the client has open, or else of the newest, named by where each sends. */
  get pipes(): Record<Direction, Pipe> | null {
    return this.inUse.at(-1) ?? null;
  }

  private get inUse(): Record<Direction, Pipe>[] {
    const open = this.connections.filter(({ toServer }) => toServer.isOpen);
    return open.length > 0 ? open : this.connections.slice(-1);
  }

  configure(conditions: LinkConditions): void {
    for (const [name, value] of Object.entries(conditions)) {
      if (!Object.hasOwn(DEFAULTS, name)) {
        throw new Error(`A link has no "${name}". Its conditions are ${Object.keys(DEFAULTS).join(", ")}.`);
      }
      if (value !== undefined && !isValid(name, value)) throw new RangeError(`A link's ${name} cannot be ${value}.`);
      if (value !== undefined) this.conditions = { ...this.conditions, [name]: value };
    }
    const pipes = this.inUse.flatMap((ends) => Object.values(ends));
    this.clock.at(this.clock.now(), () => pipes.forEach((pipe) => pipe.pump(this.clock.now())));
  }

  on(direction: Direction, listener: (bytes: Uint8Array) => void): Unsubscribe {
    return this.events.on(direction, listener);
  }

  cut(): void {
    for (const pipe of this.inUse.flatMap((ends) => Object.values(ends))) pipe.cut();
  }

  /** Closes the client's sockets, as the end of its page does. What it has sent still arrives. */
  hangUp(): void {
    for (const { toServer } of this.inUse) toServer.close();
  }

  inject(direction: Direction, bytes: Uint8Array): void {
    this.pipes?.[direction].send(bytes);
  }

  /** Opens a connection, gives `accept` the server's end, and returns the client's. */
  open(accept: (link: Link) => void): Link {
    if (this.conditions.loss >= 1) throw new Error("The link loses everything.");
    const toClient = new Pipe(this, (bytes) => {
      this.bytesToClient += bytes.length;
      this.events.emit("toClient", bytes);
    });
    const toServer = new Pipe(this, (bytes) => {
      this.bytesToServer += bytes.length;
      this.events.emit("toServer", bytes);
    });
    toClient.peer = toServer;
    toServer.peer = toClient;
    this.connections = [...this.connections.filter((ends) => ends.toServer.isOpen), { toClient, toServer }];
    accept(toClient);
    return toServer;
  }
}
