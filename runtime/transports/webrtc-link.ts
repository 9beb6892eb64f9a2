import { type Link, type LinkReceiver, TAKES_VIEWS } from "../wire/link.js";
import { WELCOME, messageType } from "../wire/messages/message-type.js";
import { HEARTBEAT_MS } from "../wire/messages/quiet.js";
import {
  ANSWER,
  DATAGRAM_BYTES,
  DOWN,
  HANG_UP,
  OFFER,
  PROBE,
  UP,
  isSignal,
  signalText,
  writeSignal,
} from "./signals.js";
import type { Channel, WebRtcPort } from "./webrtc-port.js";

// Time is counted in probes and not read from a clock, so that a stall of this process condemns no channel.
const PROBE_INTERVAL_MS = 250;
const PROBES_UNTIL_DOWN = 6;
const PROBES_UNTIL_HANG_UP = 60;
/** While the client's own datagrams come and the last probe has been answered, so many probes in a row are left out. */
const PROBES_SPARED = 3;
/** The same while no datagram goes either way, so that a silent link is probed as rarely as it has a heartbeat. */
const PROBES_SPARED_IN_SILENCE = HEARTBEAT_MS / PROBE_INTERVAL_MS - 1;
/** Each change of transport can cost a baseline, so a channel that has failed must prove itself before it is used. */
const ECHOES_TO_RECOVER = 8;
const PROBE_HEADER_BYTES = 5;
/** On a busy machine with a near client, the library's handshake can overtake the answer that it checks against, and fail. */
const MAX_OFFERS = 4;
const MAX_ANSWER_BYTES = 8192;

/** One timer serves all links, so that the process wakes once for them. */
const probers = new Set<() => void>();
let probeTimer: NodeJS.Timeout | undefined;

function startProbing(probe: () => void): void {
  if (probers.size === 0) probeTimer = setInterval(() => probers.forEach((each) => each()), PROBE_INTERVAL_MS);
  probers.add(probe);
}

function stopProbing(probe: () => void): void {
  probers.delete(probe);
  if (probers.size === 0) clearInterval(probeTimer);
}

/** The server's end of a WebSocket, with datagrams for as long as a WebRTC data channel beside it answers probes. */
export class WebRtcLink implements Link {
  readonly [TAKES_VIEWS]: boolean = true;
  datagramBytes = 0;
  private receiver: LinkReceiver | undefined;
  private channel: Channel | undefined;
  private stage: "handshake" | "offered" | "answered" = "handshake";
  private offers = 0;
  private probesSent = 0;
  /** The sequence number of the newest probe that has come back, and how many had been sent by then. */
  private newestEcho = 0;
  private sentAtEcho = 0;
  private echoes = 0;
  /** How many more probes must come back before the channel is used. */
  private echoesOwed = 1;
  /** Whether a datagram other than an echo has come since the last turn to probe. */
  private isHeard = false;
  private hasSent = false;
  private spared = 0;
  /** The turns to probe since anything came on the channel. */
  private unheardTurns = 0;

  constructor(
    private readonly stream: Link,
    private readonly port: Pick<WebRtcPort, "openChannel">,
    /** Those that this client may be told. With none, it gets no offer. */
    private readonly addresses: readonly string[],
  ) {}

  get bufferedBytes(): number {
    return this.stream.bufferedBytes;
  }

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
    this.stream.listen({
      // Any signal but the one answer goes to the server, which drops its sender as for any unknown message.
      receive: (bytes) =>
        bytes[0] === ANSWER && this.stage === "offered" ? this.answer(bytes) : receiver.receive(bytes),
      closed: (reason) => {
        this.release();
        receiver.closed(reason);
      },
    });
  }

  send(bytes: Uint8Array): void {
    this.stream.send(bytes);
    // Only a player who has been admitted is worth a certificate and a connection.
    if (this.stage === "handshake" && messageType(bytes) === WELCOME && this.addresses.length > 0) this.offer();
  }

  sendDatagram(bytes: Uint8Array): void {
    this.hasSent = true;
    this.channel?.send(bytes);
    // The channel may have died in a silence, and the first change must not wait until the probes show that.
    if (this.unheardTurns > PROBES_UNTIL_DOWN) this.stream.send(bytes);
  }

  close(): void {
    this.release();
    this.stream.close();
  }

  private offer(): void {
    this.stage = "offered";
    this.offers++;
    try {
      // A channel that has been replaced still reports its end.
      const channel: Channel = this.port.openChannel(
        {
          receive: (bytes) => this.receiveDatagram(bytes),
          failed: () => this.channel === channel && this.hangUp(),
          neverOpened: () => this.channel === channel && this.offerAgain(),
        },
        this.addresses,
      );
      this.channel = channel;
    } catch (error) {
      return process.emitWarning(`A player stays on the WebSocket, as WebRTC failed: ${String(error)}`);
    }
    this.stream.send(writeSignal(OFFER, this.channel.offer));
    startProbing(this.probe);
  }

  private offerAgain(): void {
    if (this.offers >= MAX_OFFERS) return this.hangUp();
    this.release();
    this.offer();
  }

  private answer(signal: Uint8Array): void {
    this.stage = "answered";
    if (signal.length > MAX_ANSWER_BYTES) this.hangUp();
    else this.channel?.answer(signalText(signal));
  }

  private readonly probe = (): void => {
    const unanswered = this.probesSent - this.sentAtEcho;
    const isAnswered = this.datagramBytes > 0 && this.newestEcho === this.probesSent;
    const mostSpared = this.isHeard ? PROBES_SPARED : this.hasSent ? 0 : PROBES_SPARED_IN_SILENCE;
    this.isHeard = this.hasSent = false;
    this.unheardTurns++;
    if (isAnswered && this.spared++ < mostSpared) return;
    this.spared = 0;
    if (unanswered >= PROBES_UNTIL_HANG_UP) return this.hangUp();
    if (unanswered >= PROBES_UNTIL_DOWN && this.echoes > 0) {
      this.echoesOwed = ECHOES_TO_RECOVER;
      this.use(false);
    }
    // Until the channel is in use its probes are full size, so that a path which drops large packets is never chosen.
    const probe = new Uint8Array(this.datagramBytes > 0 ? PROBE_HEADER_BYTES : DATAGRAM_BYTES);
    probe[0] = PROBE;
    new DataView(probe.buffer).setUint32(1, ++this.probesSent);
    this.channel?.send(probe);
  };

  private receiveDatagram(bytes: Uint8Array): void {
    if (!this.channel) return;
    this.unheardTurns = 0;
    if (!isSignal(bytes)) {
      this.isHeard = true;
      return this.receiver?.receive(bytes);
    }
    // SCTP never doubles a message, so more echoes than probes is a flood.
    if (bytes[0] !== PROBE || bytes.length < PROBE_HEADER_BYTES || ++this.echoes > this.probesSent)
      return this.hangUp();
    const sequence = new DataView(bytes.buffer, bytes.byteOffset).getUint32(1);
    const age = this.probesSent - sequence;
    // A channel in use may be late because of a queue, which the server drains. An idle one has no such excuse.
    const isTooLate = age >= PROBES_UNTIL_DOWN && this.datagramBytes === 0;
    if (sequence <= this.newestEcho || age < 0 || isTooLate) return;
    this.newestEcho = sequence;
    this.sentAtEcho = this.probesSent;
    if (--this.echoesOwed <= 0) this.use(true);
  }

  private use(on: boolean): void {
    if (on === this.datagramBytes > 0) return;
    this.datagramBytes = on ? DATAGRAM_BYTES : 0;
    this.stream.send(writeSignal(on ? UP : DOWN));
  }

  private hangUp(): void {
    if (!this.channel) return;
    this.release();
    this.stream.send(writeSignal(HANG_UP));
  }

  private release(): void {
    const { channel } = this;
    this.channel = undefined;
    this.datagramBytes = 0;
    stopProbing(this.probe);
    channel?.close();
  }
}
