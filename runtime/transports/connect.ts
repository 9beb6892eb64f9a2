/** The client's end of a WebSocket. */
import type { Link, LinkReceiver } from "../wire/link.js";
import { ChannelLink } from "./channel-link.js";
import { isSignal } from "./signals.js";
import { loadWebSocket } from "./ws-fallback.js";

const OPEN_TIMEOUT_MS = 10_000;
const MESSAGE_TOO_BIG = 1009;
const TOO_BIG = { code: "limit", message: "Over the server's limits.maxMessageBytes." } as const;

/** Opens a link to the server at a `ws:` or `wss:` URL. It gains datagrams if the server offers WebRTC. */
export async function connectWebSocket(url: string, signal?: AbortSignal): Promise<Link> {
  const Socket = globalThis.WebSocket ?? (await loadWebSocket());
  signal?.throwIfAborted();
  const socket = new Socket(url);
  return new Promise((resolve, reject) => {
    const link = new SocketLink(socket);
    const timer = setTimeout(() => socket.close(), OPEN_TIMEOUT_MS);
    // A browser opens one WebSocket to a host at a time, so an attempt that is left open would block the next.
    signal?.addEventListener("abort", () => socket.close());
    socket.onopen = () => {
      clearTimeout(timer);
      resolve(link);
    };
    socket.onerror = (event) => {
      clearTimeout(timer);
      // Browsers hide the cause from the page.
      reject(new Error(`Cannot connect to ${url}: ${(event as ErrorEvent).message || "unreachable or refused"}`));
    };
  });
}

class SocketLink extends ChannelLink {
  /** What happened between the opening of the socket and `listen`. */
  private readonly early: ((receiver: LinkReceiver) => void)[] = [];

  constructor(private readonly socket: WebSocket) {
    super();
    let hasHeard = false;
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return;
      hasHeard = true;
      const bytes = new Uint8Array(data as ArrayBuffer);
      if (isSignal(bytes)) this.obey(bytes);
      else this.report((receiver) => receiver.receive(bytes));
    };
    socket.onclose = ({ code }) => {
      this.hangUp();
      this.report((receiver) => {
        // The server's socket refuses too large a hello before the server can say why. Later, any code may be a relay's.
        const lost = { code: "lost", message: `The WebSocket closed with code ${code}.` } as const;
        receiver.closed(code === MESSAGE_TOO_BIG && !hasHeard ? TOO_BIG : lost);
      });
    };
  }

  get bufferedBytes(): number {
    return this.socket.bufferedAmount;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
    for (const event of this.early.splice(0)) event(receiver);
  }

  send(bytes: Uint8Array): void {
    if (this.socket.readyState === this.socket.OPEN) this.socket.send(bytes as Uint8Array<ArrayBuffer>);
  }

  close(): void {
    this.hangUp();
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }

  private report(event: (receiver: LinkReceiver) => void): void {
    if (this.receiver) event(this.receiver);
    else this.early.push(event);
  }
}
