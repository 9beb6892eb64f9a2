import type { Link, LinkReceiver } from "../wire/link.js";

/**
 * One end of a link inside a page, or between a page and its worker. Messages come in tasks of their own, so neither
 * side's code runs inside the other's. Null stands for the end.
 */
export class PortLink implements Link {
  readonly datagramBytes: number = 0;
  readonly bufferedBytes: number = 0;
  /** Set while the link is open. */
  private receiver: LinkReceiver | null = null;

  constructor(
    private readonly port: MessagePort,
    private readonly onEnd: () => void = () => {},
  ) {}

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
    this.port.onmessage = ({ data }: MessageEvent<Uint8Array | null>) =>
      data ? this.receiver?.receive(data) : this.lose();
  }

  send(bytes: Uint8Array): void {
    this.port.postMessage(bytes);
  }

  close(): void {
    this.receiver = null;
    this.port.postMessage(null);
    this.port.close();
    this.onEnd();
  }

  private lose(): void {
    const { receiver } = this;
    this.close();
    receiver?.closed({ code: "lost", message: "The local link was closed." });
  }
}
