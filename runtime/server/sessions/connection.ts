import { type Link, TAKES_VIEWS } from "../../wire/link.js";
import { type DisconnectReason, readCloseCode, writeClose } from "../../wire/messages/close.js";
import { CLOSE, messageType, openMessage } from "../../wire/messages/message-type.js";
import { WireError } from "../../wire/wire-error.js";
import { messageOf } from "../../world/errors.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Counters } from "../counters.js";
import type { StateLink } from "../encode/player-sender.js";
import type { ServerLimits } from "../settings.js";

/** Whoever a connection belongs to at the moment: the handshake, and then a player. */
export interface ConnectionHandler {
  /** May throw `WireError`. */
  receive(connection: Connection, message: Uint8Array): void;
  /** The connection is over. After `lost` or `timeout`, a player may come back. */
  ended(connection: Connection, reason: DisconnectReason): void;
}

const GOODBYES: readonly DisconnectReason[] = [
  { code: "closed", message: "The client left." },
  { code: "protocol", message: "The client could not read the server's state." },
  { code: "limit", message: "The server's state is over one of the client's limits." },
];

/** The server's end of one link. A link may be game code, so every call to it is guarded here. */
export class Connection implements StateLink {
  isOpen: boolean = true;
  datagramBytes: number = 0;
  bufferedBytes: number = 0;
  bytesSent: number = 0;
  bytesReceived: number = 0;
  private readonly takesViews: boolean;
  /** It waits for the flush, since the end of a link may run game code. */
  private pollFailure: { readonly error: unknown } | null = null;
  private onLinkClosed: (() => void) | null = null;

  constructor(
    private readonly link: Link,
    private handler: ConnectionHandler,
    private readonly counters: Pick<Counters, "bytesSent" | "bytesReceived">,
    private readonly runner: GameRunner,
  ) {
    this.takesViews = TAKES_VIEWS in link;
  }

  listen(): void {
    try {
      this.link.listen({
        receive: (bytes) => this.receive(bytes),
        closed: (reason) => {
          this.onLinkClosed?.();
          this.finish(reason, false);
        },
      });
    } catch (error) {
      this.fail(error);
    }
  }

  handOver(handler: ConnectionHandler): void {
    this.handler = handler;
  }

  /** From now on `drop` leaves the link open, until the client or `closeLink` closes it. */
  linger(onLinkClosed: () => void): void {
    this.onLinkClosed = onLinkClosed;
  }

  closeLink(): void {
    this.onLinkClosed?.();
    this.runner.attempt("A link's close()", null, () => this.link.close());
  }

  poll(): void {
    try {
      this.datagramBytes = this.link.datagramBytes;
      this.bufferedBytes = this.link.bufferedBytes;
    } catch (error) {
      this.pollFailure = { error };
    }
  }

  send(bytes: Uint8Array): void {
    try {
      if (this.isOpen) this.link.send(this.outgoing(bytes));
    } catch (error) {
      this.fail(error);
    }
  }

  sendDatagram(bytes: Uint8Array): void {
    try {
      if (this.isOpen) this.link.sendDatagram!(this.outgoing(bytes));
    } catch (error) {
      this.fail(error);
    }
  }

  flush(): void {
    if (this.pollFailure) return this.fail(this.pollFailure.error);
    try {
      if (this.isOpen) this.link.flush?.();
    } catch (error) {
      this.fail(error);
    }
  }

  /** Tells the client why, and closes the link. */
  drop(reason: DisconnectReason, classHashes?: readonly number[]): void {
    if (!this.isOpen) return;
    // Closed first, so that a link which fails or closes at once cannot give another reason.
    this.isOpen = false;
    try {
      this.link.send(this.outgoing(writeClose(reason, classHashes)));
      this.link.flush?.();
    } catch {
      // The link is ending anyway.
    }
    if (!this.onLinkClosed) this.closeLink();
    this.handler.ended(this, reason);
  }

  private receive(bytes: Uint8Array): void {
    if (!this.isOpen) return;
    this.bytesReceived += bytes.length;
    this.counters.bytesReceived += bytes.length;
    try {
      if (messageType(bytes) !== CLOSE) return this.handler.receive(this, bytes);
      // The words are the server's own, so that a client cannot write into its logs.
      const code = readCloseCode(openMessage(bytes.subarray(0, 1)));
      this.finish(GOODBYES.find((reason) => reason.code === code) ?? GOODBYES[0]!, true);
    } catch (error) {
      if (!(error instanceof WireError)) this.runner.report("Reading a message", null, error);
      const cause = error instanceof WireError ? error.message : "the server could not read it";
      this.drop({ code: "protocol", message: `Malformed message: ${cause}.` });
    }
  }

  /** A message is a view on a buffer that holds other players' too, so a link that a game has written gets a copy. */
  private outgoing(bytes: Uint8Array): Uint8Array {
    this.bytesSent += bytes.length;
    this.counters.bytesSent += bytes.length;
    return this.takesViews ? bytes : bytes.slice();
  }

  private fail(error: unknown): void {
    this.finish({ code: "lost", message: `The link failed: ${messageOf(error)}` }, true);
  }

  private finish(reason: DisconnectReason, closesLink: boolean): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    if (closesLink) this.closeLink();
    this.handler.ended(this, reason);
  }
}

export function overLimit(limits: ServerLimits, name: keyof ServerLimits): DisconnectReason {
  const isFull = name === "maxPlayers" || name === "maxSpectators";
  return {
    code: "limit",
    ...(isFull && { subcode: "full" }),
    message: `Over limits.${name}, which is ${limits[name]}.`,
  };
}
