/** The UDP port that the data channels of any number of worlds share. Only this file knows node-datachannel. */
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIP, isIPv6 } from "node:net";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";
import type { DataChannel, PeerConnection, RtcConfig } from "node-datachannel";
import { type Peer, addressesFor } from "./addresses.js";
import { rebuildAnswer, withCandidates } from "./sdp.js";
import { DATAGRAM_BYTES } from "./signals.js";

/** Where the server takes WebRTC packets, and where it tells clients to send them. */
export interface WebRtcOptions {
  /**
   * The UDP port, or 0 for any free one. Worlds can share one. The default is the number of the TCP port. If that is of
   * an `httpServer` that is not listening yet, the UDP port opens with it, and a failure is that server's `"error"`.
   */
  readonly port?: number | undefined;
  /** The IP address to bind. The default is that of the TCP port. */
  readonly host?: string | undefined;
  /** The IP address, or one of each family, at which clients reach a server behind NAT. Every client is told it. */
  readonly publicAddress?: string | readonly string[] | undefined;
  /** The UDP port at which clients reach the server, where NAT changes it. */
  readonly publicPort?: number | undefined;
}

/** What a data channel reports to. */
export interface ChannelReceiver {
  receive(bytes: Uint8Array): void;
  /** The channel has failed, or its client has misused it. It may be called more than once. */
  failed(): void;
  /** In place of `failed`: the answer was usable, and the channel ended before anything was sent on it. */
  neverOpened(): void;
}

/** One client's unordered, unretransmitted data channel. */
export interface Channel {
  /** The session description to send to the client. */
  readonly offer: string;
  /** Takes the client's session description, and fails the channel if that is unusable. */
  answer(sdp: string): void;
  /** Drops the message unless the channel is open and keeping up. */
  send(bytes: Uint8Array): void;
  close(): void;
}

/** A bound UDP port. */
export interface WebRtcPort {
  /** Where this client should send its packets, as far as it may know. */
  addressesFor(peer: Peer | undefined): readonly string[];
  openChannel(receiver: ChannelReceiver, addresses: readonly string[]): Channel;
  close(): void;
}

const ANY_ADDRESS = ["::", "0.0.0.0"];
/**
 * SCTP's own ack waits this long for a state to travel with. The library's 20 ms are less than a tick, which costs a
 * second packet for most inputs. The call replaces all of the process's SCTP settings, so it is made only once.
 */
const SACK_DELAY_MS = 100;
let hasSetSctp = false;

const NO_PUBLIC_ADDRESS =
  "A player stays on the WebSocket, as WebRTC has only private addresses to offer. Set `webrtc.publicAddress`.";
let hasWarnedOfAddress = false;

/** By address and port. The library holds a port only while a connection exists, so each has one that is never answered. */
const heldPorts = new Map<string, { readonly holder: Channel; users: number }>();

/** Binds the UDP port, or joins the worlds that have it. `tcp` is where the WebSocket listens, which gives the defaults. */
export async function openWebRtcPort(options: WebRtcOptions, tcp?: AddressInfo): Promise<WebRtcPort> {
  const bind = await prepareWebRtcPort(options);
  return bind(tcp, options.port === 0 ? await findFreePort(bindAddressOf(options, tcp)) : options.port);
}

/** Does all that can be done before the TCP port is known. The function that it returns does the rest at once. */
export async function prepareWebRtcPort(
  options: WebRtcOptions,
): Promise<(tcp: AddressInfo | undefined, port?: number) => WebRtcPort> {
  checkOptions(options);
  const library = await loadLibrary();
  if (!hasSetSctp) library.setSctpSettings({ delayedSackTime: SACK_DELAY_MS });
  hasSetSctp = true;

  return (tcp, port = tcp?.port) => {
    if (port === undefined) throw new Error("WebRTC has no TCP port to take its number from. Set `webrtc.port`.");
    const bindAddress = bindAddressOf(options, tcp);
    const own = [options.publicAddress ?? bindAddress ?? interfaceAddresses()].flat();
    const config: RtcConfig = {
      iceServers: [],
      enableIceUdpMux: true,
      portRangeBegin: port,
      portRangeEnd: port,
      maxMessageSize: 2 * DATAGRAM_BYTES,
      ...(bindAddress && { bindAddress }),
    };
    const tell = (peer: Peer | undefined): readonly string[] => {
      const addresses = options.publicAddress ? own : addressesFor(peer, own);
      if (addresses.length === 0 && !hasWarnedOfAddress) process.emitWarning(NO_PUBLIC_ADDRESS);
      hasWarnedOfAddress ||= addresses.length === 0;
      return addresses;
    };
    const openChannel: WebRtcPort["openChannel"] = (receiver, addresses) =>
      createChannel(new library.PeerConnection("netgen", config), receiver, addresses, options.publicPort ?? port);
    try {
      return { addressesFor: tell, openChannel, close: holdPort(`${bindAddress} ${port}`, openChannel) };
    } catch (cause) {
      const cure = "Stop what holds it, or set another `webrtc.port` or `webrtc.host`.";
      throw new Error(`Cannot open UDP port ${port} for WebRTC. ${cure}`, { cause });
    }
  };
}

/** Returns the function, to be called once, that lets go. The last world to let go frees the port. */
function holdPort(key: string, openChannel: WebRtcPort["openChannel"]): () => void {
  const held = heldPorts.get(key) ?? {
    holder: openChannel({ receive() {}, failed() {}, neverOpened() {} }, []),
    users: 0,
  };
  heldPorts.set(key, held);
  held.users++;
  return () => {
    if (--held.users > 0) return;
    heldPorts.delete(key);
    held.holder.close();
  };
}

function checkOptions({ host, publicAddress }: WebRtcOptions): void {
  const notAnAddress = [host ?? [], publicAddress ?? []].flat().find((address) => !isIP(address));
  if (notAnAddress === undefined) return;
  throw new Error(`WebRTC needs an IP address, such as "203.0.113.7", in place of "${notAnAddress}".`);
}

/** Undefined stands for every interface. */
function bindAddressOf(options: WebRtcOptions, tcp: AddressInfo | undefined): string | undefined {
  const host = options.host ?? tcp?.address ?? "::";
  return ANY_ADDRESS.includes(host) ? undefined : host;
}

function createChannel(
  peer: PeerConnection,
  receiver: ChannelReceiver,
  addresses: readonly string[],
  port: number,
): Channel {
  let channel: DataChannel;
  let isAnswered = false;
  let isOpen = false;
  /** Whether the library could not send the last message at once. */
  let mayWait = false;
  const ended = (): void => (isAnswered && !isOpen ? receiver.neverOpened() : receiver.failed());
  // The library frees a connection or a channel, and lets the process exit, only after calling these handlers.
  peer.onStateChange((state) => {
    if (state === "failed" || state === "closed") ended();
  });
  // Messages on a channel that nobody reads would pile up in the library.
  peer.onDataChannel((uninvited) => {
    uninvited.onClosed(() => {});
    receiver.failed();
  });
  try {
    channel = peer.createDataChannel("netgen", { negotiated: true, id: 0, unordered: true, maxRetransmits: 0 });
  } catch (error) {
    peer.close();
    throw error;
  }
  channel.onClosed(ended);
  channel.onMessage((message) => {
    if (!Buffer.isBuffer(message) || message.length > DATAGRAM_BYTES) receiver.failed();
    else receiver.receive(message);
  });

  return {
    offer: withCandidates(peer.localDescription()?.sdp ?? "", addresses, port),
    answer(sdp) {
      const answer = rebuildAnswer(sdp);
      if (!answer) return receiver.failed();
      try {
        peer.setRemoteDescription(answer, "answer");
        isAnswered = true;
      } catch {
        receiver.failed();
      }
    },
    send(bytes) {
      try {
        // Asked, and not heard through `onOpen`, because Node looks at every handler of every channel for each message.
        isOpen ||= channel.isOpen();
        if (!isOpen || (mayWait && channel.bufferedAmount() > 0)) return;
        mayWait = !channel.sendMessageBinary(bytes);
      } catch {
        // Another thread has closed the channel, and `onClosed` is on its way.
      }
    },
    // This closes the channel too. Closing that directly races with a close by the client, and can lose `onClosed`.
    close: () => peer.close(),
  };
}

async function loadLibrary(): Promise<typeof import("node-datachannel")> {
  try {
    return await import("node-datachannel");
  } catch (cause) {
    const cure = "Run `npm install node-datachannel`, or leave out `webrtc`.";
    throw new Error(`The \`webrtc\` option needs the node-datachannel package, which did not load. ${cure}`, { cause });
  }
}

/** Loopback comes last: it serves only a browser on a machine that has no network. */
function interfaceAddresses(): string[] {
  const all = Object.values(networkInterfaces()).flatMap((infos) => infos ?? []);
  return [...all.filter((info) => !info.internal && !info.scopeid).map((info) => info.address), "127.0.0.1"];
}

async function findFreePort(host: string | undefined): Promise<number> {
  const socket = createSocket(host && isIPv6(host) ? "udp6" : "udp4");
  await once(socket.bind(0, host), "listening");
  const { port } = socket.address();
  await once(socket.close(), "close");
  return port;
}
