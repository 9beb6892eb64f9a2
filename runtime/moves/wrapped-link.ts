import type { Link, LinkReceiver } from "../wire/link.js";

/** A link that passes everything on to another. A subclass listens in. */
export abstract class WrappedLink implements Link {
  constructor(protected readonly inner: Link) {}

  get datagramBytes(): number {
    return this.inner.datagramBytes;
  }

  get bufferedBytes(): number {
    return this.inner.bufferedBytes;
  }

  abstract listen(receiver: LinkReceiver): void;
  abstract close(): void;

  send(bytes: Uint8Array): void {
    this.inner.send(bytes);
  }

  sendDatagram(bytes: Uint8Array): void {
    this.inner.sendDatagram!(bytes);
  }

  flush(): void {
    this.inner.flush?.();
  }

  /** Sends a message that is no part of a batch. If the link throws, its owner's next message finds that out too. */
  signal(bytes: Uint8Array): void {
    try {
      this.inner.send(bytes);
      this.flush();
    } catch {
      return;
    }
  }
}
