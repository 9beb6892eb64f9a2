/** The client's end of a WebSocket, and of the data channel that a server may offer over it. */
import type { Link, LinkReceiver } from "../wire/link.js";
import { ANSWER, DATAGRAM_BYTES, HANG_UP, OFFER, UP, isSignal, signalText, writeSignal } from "./signals.js";

type Bytes = Uint8Array<ArrayBuffer>;

const OPEN_TIMEOUT_MS = 10_000;
const MESSAGE_TOO_BIG = 1009;
const TOO_BIG = { code: "limit", message: "Over the server's limits.maxMessageBytes." } as const;

/** Opens a link to the server at a `ws:` or `wss:` URL. It gains datagrams if the server offers WebRTC. */
export async function connectWebSocket(url: string): Promise<Link> {
  const Socket = globalThis.WebSocket ?? (await import("ws")).WebSocket;
  const socket = new Socket(url);
  return new Promise((resolve, reject) => {
    const link = new SocketLink(socket);
    const timer = setTimeout(() => socket.close(), OPEN_TIMEOUT_MS);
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

class SocketLink implements Link {
  datagramBytes = 0;
  private receiver?: LinkReceiver;
  /** What happened between the opening of the socket and `listen`. */
  private readonly early: ((receiver: LinkReceiver) => void)[] = [];
  private peer?: RTCPeerConnection;
  private channel?: RTCDataChannel;

  constructor(private readonly socket: WebSocket) {
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return;
      const bytes = new Uint8Array(data as ArrayBuffer);
      if (isSignal(bytes)) this.obey(bytes);
      else this.report((receiver) => receiver.receive(bytes));
    };
    socket.onclose = ({ code }) => {
      this.hangUp();
      this.report((receiver) => {
        // The server's socket refuses such a message before the server can say why. Any other code may come from a
        // proxy that is restarting, so it does not rule out reconnecting.
        const lost = { code: "lost", message: `The WebSocket closed with code ${code}.` } as const;
        receiver.closed(code === MESSAGE_TOO_BIG ? TOO_BIG : lost);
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
    if (this.socket.readyState === this.socket.OPEN) this.socket.send(bytes as Bytes);
  }

  sendDatagram(bytes: Uint8Array): void {
    try {
      this.channel?.send(bytes as Bytes);
    } catch {
      // The channel is closing or full, which is one more way to lose a datagram.
    }
  }

  close(): void {
    this.hangUp();
    this.socket.onmessage = this.socket.onclose = null;
    // No status code: 1000 would tell the server not to wait for a client that is about to reconnect.
    this.socket.close();
  }

  private report(event: (receiver: LinkReceiver) => void): void {
    if (this.receiver) event(this.receiver);
    else this.early.push(event);
  }

  /** The server alone judges the channel, since a hidden tab's timers are too slow to. */
  private obey(signal: Uint8Array): void {
    const kind = signal[0];
    this.datagramBytes = kind === UP && this.channel?.readyState === "open" ? DATAGRAM_BYTES : 0;
    if (kind === HANG_UP) this.hangUp();
    if (kind !== OFFER || this.peer) return;
    void this.answer(signalText(signal))
      .catch(() => "")
      .then((sdp) => this.send(writeSignal(ANSWER, sdp)));
  }

  /** Rejects where WebRTC is missing or forbidden. */
  private async answer(sdp: string): Promise<string | undefined> {
    const peer = (this.peer = new RTCPeerConnection());
    await peer.setRemoteDescription({ type: "offer", sdp });
    const channel = (this.channel = peer.createDataChannel("netgen", {
      negotiated: true,
      id: 0,
      ordered: false,
      maxRetransmits: 0,
    }));
    channel.binaryType = "arraybuffer";
    channel.onclose = () => this.hangUp();
    channel.onmessage = ({ data }) => {
      if (typeof data === "string") return;
      const bytes = new Uint8Array(data as ArrayBuffer);
      if (isSignal(bytes)) this.sendDatagram(bytes);
      else this.receiver?.receive(bytes);
    };
    const answer = await peer.createAnswer();
    await peer.setLocalDescription(answer);
    return answer.sdp;
  }

  private hangUp(): void {
    this.datagramBytes = 0;
    this.peer?.close();
  }
}
