import { RTCPeerConnection } from "node-datachannel/polyfill";
import { onTestFinished, vi } from "vitest";
import { LOOPBACK, type play, until } from "../../transports/helpers.js";

/** Gives this process's clients a browser's WebRTC, on loopback. Returns the connections that they make. */
export function provideWebRtc() {
  const peers: RTCPeerConnection[] = [];
  class LoopbackPeer extends RTCPeerConnection {
    constructor() {
      super({ iceServers: [], bindAddress: LOOPBACK } as RTCConfiguration);
      peers.push(this);
    }
  }
  vi.stubGlobal("RTCPeerConnection", LoopbackPeer);
  onTestFinished(() => void vi.unstubAllGlobals());
  return peers;
}

export const usesTransport = (player: Awaited<ReturnType<typeof play>>, transport: string) =>
  until(() => player.client.stats.transport === transport);
