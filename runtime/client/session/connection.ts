import {
  type AbortableConnector,
  type Caller,
  type Connector,
  type Link,
  type LinkReceiver,
  TAKES_SIGNAL,
} from "../../wire/link.js";
import { Reassembler } from "../../wire/messages/fragment.js";
import { messageOf } from "../../world/errors.js";
import type { GameRunner } from "../../world/reporter.js";
import type { ReentryGuard } from "./reentry-guard.js";

/** Payload bytes, over all of a client's links. */
export interface Traffic {
  bytesSent: number;
  bytesReceived: number;
}

/**
 * One attempt to reach the server, and the only code that touches its link. Whatever the link throws counts as its
 * loss, what it says during a frame waits for the frame's end, and nothing is heard from it after `close`.
 */
export class Connection {
  readonly fragments: Reassembler = new Reassembler();
  private link: Link | null = null;
  private closed: boolean = false;
  private readonly attempt: AbortController = new AbortController();

  constructor(
    private readonly guard: ReentryGuard,
    private readonly runner: GameRunner,
    private readonly traffic: Traffic,
    private readonly receiver: LinkReceiver,
  ) {}

  open(connector: Connector, caller: Caller, onOpen: () => void): void {
    try {
      const link =
        TAKES_SIGNAL in connector ? (connector as AbortableConnector)(this.attempt.signal, caller) : connector();
      if ("then" in link) link.then((opened) => this.listenTo(opened, onOpen)).catch(this.fail);
      else this.listenTo(link, onOpen);
    } catch (error) {
      this.fail(error);
    }
  }

  measure(name: "datagramBytes" | "bufferedBytes"): number {
    try {
      return this.link?.[name] ?? 0;
    } catch (error) {
      this.fail(error);
      return 0;
    }
  }

  send(message: Uint8Array, asDatagram: boolean): void {
    const { link } = this;
    if (!link) return;
    this.traffic.bytesSent += message.length;
    try {
      if (asDatagram) link.sendDatagram!(message);
      else link.send(message);
      link.flush?.();
    } catch (error) {
      this.fail(error);
    }
  }

  close(farewell?: Uint8Array): void {
    const { link } = this;
    this.closed = true;
    if (farewell) this.send(farewell, false);
    this.link = null;
    if (!link) this.attempt.abort();
    this.runner.attempt("A link's close()", null, () => link?.close());
  }

  private listenTo(link: Link, onOpen: () => void): void {
    this.link = link;
    if (this.closed) return this.close();
    link.listen({
      receive: (bytes) =>
        this.tell(() => {
          this.traffic.bytesReceived += bytes.length;
          this.receiver.receive(bytes);
        }),
      closed: (reason) => this.tell(() => this.receiver.closed(reason)),
    });
    if (!this.closed) onOpen();
  }

  private readonly fail = (error: unknown): void =>
    this.tell(() => this.receiver.closed({ code: "lost", message: messageOf(error) }));

  private tell(action: () => void): void {
    this.guard.whenIdle(() => this.closed || action());
  }
}
