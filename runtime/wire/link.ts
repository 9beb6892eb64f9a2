import type { DisconnectReason } from "./messages/close.js";
import type { Hello } from "./messages/hello.js";

/**
 * One connection, as a transport offers it to a server or a client. Neither side writes to bytes that it has passed to
 * the other, so a link may keep them.
 */
export interface Link {
  /** The largest datagram that the link carries now, or 0 while it is only a stream. */
  readonly datagramBytes: number;
  /** How much has been sent and still waits in this process. */
  readonly bufferedBytes: number;
  /** Called once, before anything is sent. */
  listen(receiver: LinkReceiver): void;
  /** Sends one message, reliably and in order. */
  send(bytes: Uint8Array): void;
  /** Sends one message that may be lost, doubled or overtaken. It is not called while `datagramBytes` is 0. */
  sendDatagram?(bytes: Uint8Array): void;
  /** Ends a batch of messages. */
  flush?(): void;
  /** Closes the link once what has been sent is on its way. The receiver need not be told. */
  close(): void;
}

/** What a link reports to. */
export interface LinkReceiver {
  /** Takes one whole message, from either channel. */
  receive(bytes: Uint8Array): void;
  /** The link has ended. After `lost` or `timeout` the player may reconnect, and any other code is final. */
  closed(reason: DisconnectReason): void;
}

/** Opens a link to a server. A client calls it again for each attempt to reconnect, and closes a link that comes too late. */
export type Connector = () => Link | Promise<Link>;

/** What netgen's own connectors know of the client that calls them. */
export interface Caller {
  readonly build: Pick<Hello, "schemaHash" | "hasBridge">;
  readonly isOpen: boolean;
  /** Whether the client has had a player since `connect`. */
  readonly isResuming: boolean;
  /** A connector sets this if its next link leads to another world, in which the client has a new player. */
  isMoving: boolean;
  /** The connector's own note of where the player is. It is stored and removed with their token, and starts empty. */
  readonly place: string;
  moveTo(place: string): void;
  /** Stops the client's time, or lets it run again. */
  setPaused(isPaused: boolean): void;
  /** The stored token is for another server than the next link's, which must not see it. */
  forgetToken(): void;
  /** If an earlier client of this page stores its player in the same place, and no `key` says so, this one stores nothing. */
  yieldStorageTo(other: Caller): void;
  /** With null, the hello of a client that has never had a player. */
  writeHello(token: Uint8Array | null): Uint8Array;
}

/** The signal aborts if the client gives up the attempt before it has the link. */
export type AbortableConnector = (signal: AbortSignal, caller: Caller) => Link | Promise<Link>;

export const TAKES_SIGNAL: unique symbol = Symbol("netgen.takesSignal");

/**
 * Marks netgen's own connectors. A game's connector gets no argument, since it may have an optional one of its own.
 * `address` names the server, so that a stored token goes to no other.
 */
export function abortable(connector: AbortableConnector, address?: string): Connector {
  return Object.assign(connector as Connector, { [TAKES_SIGNAL]: address });
}

export function addressOf(connector: Connector): string | undefined {
  return (connector as { [TAKES_SIGNAL]?: string })[TAKES_SIGNAL];
}

/** A source of time that never runs backwards. */
export interface Clock {
  /** Milliseconds since any fixed moment. */
  now(): number;
}

export const SYSTEM_CLOCK: Clock = { now: () => performance.now() };

/** Marks netgen's own links, which send no more of a buffer than the view that they are given. They are spared a copy. */
export const TAKES_VIEWS: unique symbol = Symbol("netgen.takesViews");
