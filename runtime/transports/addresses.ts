/** Where a peer is, and who may learn of the server's private network. */
import { BlockList, isIP } from "node:net";
import { type HeaderReader, hostnameOf } from "./origins.js";

/** What a connection says about where its peer is. */
export interface Peer {
  readonly address: string | undefined;
  readonly header: HeaderReader;
}

const LOOPBACK = listOf("127.0.0.0/8 ::1/128");
const PRIVATE = listOf(
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 " +
    "198.18.0.0/15 240.0.0.0/4 ::1/128 fc00::/7 fe80::/10 fec0::/10",
);
const PROXY_HEADERS = ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "x-client-ip"];

/** Whether the peer is on this machine, and is no proxy or tunnel that stands there for somebody else. */
export function isOnThisMachine(peer: Peer): boolean {
  return staysWithin(LOOPBACK, peer);
}

/**
 * Those of the server's addresses that a peer may be told. A peer on the local network gets only the private address
 * that it has dialled, since a load balancer or a container's gateway looks like such a peer.
 */
export function addressesFor(peer: Peer | undefined, addresses: readonly string[]): readonly string[] {
  if (peer && isOnThisMachine(peer)) return addresses;
  const dialled = peer && staysWithin(PRIVATE, peer) ? hostOf(peer) : undefined;
  return addresses.filter((address) => address === dialled || !isIn(PRIVATE, address));
}

/**
 * Whom a limit on requests counts against. Each proxy on the local network is believed about its client, and nobody else
 * is. An IPv6 address counts by its first 64 bits, since one line has all of the rest.
 */
export function senderOf({ address = "", header }: Peer): string {
  const forwarded = (header("x-forwarded-for") || header("x-real-ip"))?.split(",") ?? [];
  const hops = [...forwarded, address].map((hop) => hop.trim().replace(/^(?:::ffff:)?([\d.]+)(?::\d+)?$/i, "$1"));
  const sender = hops.filter((hop) => !isIn(PRIVATE, hop)).at(-1) ?? hops[0]!;
  if (isIP(sender) !== 6) return sender;
  const [head = [], tail = []] = sender.split("::").map((half) => half.split(":").filter(Boolean));
  return [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail].slice(0, 4).join(":");
}

/** A proxy that adds no header of its own still passes on the page's origin. */
function staysWithin(network: BlockList, peer: Peer): boolean {
  const origin = peer.header("origin");
  const places = [peer.address, hostOf(peer), ...(origin ? [hostnameOf(origin)] : [])];
  const isLocal = (place: string = ""): boolean => /(^|\.)localhost$/.test(place) || isIn(network, place);
  return places.every(isLocal) && !PROXY_HEADERS.some((name) => peer.header(name));
}

function hostOf({ header }: Peer): string | undefined {
  return hostnameOf(`http://${header("host") ?? ""}`);
}

function isIn(network: BlockList, address: string): boolean {
  return isIP(address) !== 0 && network.check(address, familyOf(address));
}

function listOf(subnets: string): BlockList {
  const list = new BlockList();
  for (const [address = "", bits] of subnets.split(" ").map((subnet) => subnet.split("/"))) {
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
