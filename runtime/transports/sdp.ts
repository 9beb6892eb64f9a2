/** The session descriptions that pass between the server's WebRTC library and a client. */

/** Replaces the addresses that the library found with those that clients can reach. */
export function withCandidates(offer: string, addresses: readonly string[], port: number): string {
  const lines = offer
    .split("\r\n")
    .filter((line) => line !== "" && !/^a=(candidate|end-of-candidates)/.test(line))
    .map((line) => (line.startsWith("c=") ? "c=IN IP4 0.0.0.0" : line));
  const candidates = addresses.map(
    (address, index) => `a=candidate:${index + 1} 1 UDP ${2_122_317_823 - index * 256} ${address} ${port} typ host`,
  );
  return [...lines, ...candidates, "a=end-of-candidates", ""].join("\r\n");
}

const ANSWER_LINES = [
  /^a=ice-ufrag:[\w+/]{4,256}$/m,
  /^a=ice-pwd:[\w+/]{22,256}$/m,
  /^a=fingerprint:sha-256 [\dA-Fa-f]{2}(:[\dA-Fa-f]{2}){31}$/m,
  /^a=setup:(active|passive)$/m,
];

/**
 * Builds a fresh answer around a client's credentials, or returns undefined if they are missing. No address survives,
 * so the server only ever replies to where a packet with those credentials came from, and the native parser never sees
 * a client's own text.
 */
export function rebuildAnswer(answer: string): string | undefined {
  const kept = ANSWER_LINES.map((pattern) => pattern.exec(answer)?.[0]);
  if (kept.includes(undefined)) return undefined;
  return [
    "v=0",
    "o=- 0 0 IN IP4 0.0.0.0",
    "s=-",
    "t=0 0",
    "a=group:BUNDLE 0",
    "m=application 9 UDP/DTLS/SCTP webrtc-datachannel",
    "c=IN IP4 0.0.0.0",
    "a=mid:0",
    "a=sctp-port:5000",
    ...kept,
    "",
  ].join("\r\n");
}
