import type { Link, LinkReceiver } from "../wire/link.js";
import { ANSWER, DATAGRAM_BYTES, HANG_UP, OFFER, UP, isSignal, signalText, writeSignal } from "./signals.js";

/** A channel that has brought nothing for this long may have died in a silence, so its datagrams go on the stream too. */
const UNPROVEN_MS = 1500;

/** The client's end of a link that gains datagrams if the server offers a data channel. A subclass brings the stream. */
export abstract class ChannelLink implements Link {
  datagramBytes = 0;
  abstract readonly bufferedBytes: number;
  protected receiver: LinkReceiver | undefined;
  private peer?: RTCPeerConnection;
  private channel?: RTCDataChannel;
  private heardMs: number = 0;

  abstract listen(receiver: LinkReceiver): void;
  abstract send(bytes: Uint8Array): void;
  abstract close(): void;

  sendDatagram(bytes: Uint8Array): void {
    this.sendOnChannel(bytes);
    if (performance.now() - this.heardMs > UNPROVEN_MS) this.send(bytes);
  }

  private sendOnChannel(bytes: Uint8Array): void {
    try {
      this.channel?.send(bytes as Uint8Array<ArrayBuffer>);
    } catch {
      // The channel is closing or full, which is one more way to lose a datagram.
    }
  }

  /** Takes a signal from the stream. The server alone judges the channel, since a hidden tab's timers are too slow to. */
  protected obey(signal: Uint8Array): void {
    const kind = signal[0];
    this.datagramBytes = kind === UP && this.channel?.readyState === "open" ? DATAGRAM_BYTES : 0;
    if (kind === HANG_UP || kind === OFFER) this.hangUp();
    if (kind !== OFFER) return;
    void this.answer(signalText(signal))
      .catch(() => "")
      .then((sdp) => this.send(writeSignal(ANSWER, sdp)));
  }

  protected hangUp(): void {
    this.datagramBytes = 0;
    this.peer?.close();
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
    channel.onclose = () => this.peer === peer && this.hangUp();
    channel.onmessage = ({ data }) => {
      if (typeof data === "string") return;
      const bytes = new Uint8Array(data as ArrayBuffer);
      this.heardMs = performance.now();
      if (isSignal(bytes)) this.sendOnChannel(bytes);
      else this.receiver?.receive(bytes);
    };
    const answer = await peer.createAnswer();
    await peer.setLocalDescription(answer);
    return answer.sdp;
  }
}
