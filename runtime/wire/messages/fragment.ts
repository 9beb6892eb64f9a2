/**
 * fragment: type, 4 spare bits, the state's tick in 16 bits, this fragment's index, the number of data fragments, data
 *
 * All fragments of a state have one length. Those past the data are parity: the XOR of one group of data fragments,
 * from which any one of the group can be rebuilt.
 */
import { WireError } from "../wire-error.js";
import { FRAGMENT, widenTick } from "./message-type.js";

const HEADER_BYTES = 5;
const GROUP_SIZE = 4;
const STATES_IN_ASSEMBLY = 8;
const MAX_FRAGMENT_BYTES = 0x10000;
export const MAX_FRAGMENTS = 128;

export function fragmentCount(messageBytes: number, datagramBytes: number): number {
  if (messageBytes <= datagramBytes) return 1;
  return Math.ceil(messageBytes / Math.max(Math.min(datagramBytes, MAX_FRAGMENT_BYTES) - HEADER_BYTES, 0));
}

/** `allocate` returns zeros. */
export function split(
  message: Uint8Array,
  tick: number,
  count: number,
  withParity: boolean,
  allocate: (bytes: number) => Uint8Array = (bytes) => new Uint8Array(bytes),
): Uint8Array[] {
  const size = Math.ceil(message.length / count);
  const total = count + (withParity ? Math.ceil(count / GROUP_SIZE) : 0);
  const packets: Uint8Array[] = [];
  for (let index = 0; index < total; index++) {
    const packet = allocate(HEADER_BYTES + size);
    packet[0] = FRAGMENT;
    packet[1] = tick;
    packet[2] = tick >> 8;
    packet[3] = index;
    packet[4] = count;
    packet.set(message.subarray(index * size, (index + 1) * size), HEADER_BYTES);
    packets.push(packet);
  }
  if (withParity) for (let i = 0; i < count; i++) xorInto(packets[parityOf(i, count)]!, packets[i]!);
  return packets;
}

function parityOf(index: number, count: number): number {
  return count + Math.floor(index / GROUP_SIZE);
}

function xorInto(target: Uint8Array, source: Uint8Array): void {
  for (let i = HEADER_BYTES; i < target.length; i++) target[i]! ^= source[i]!;
}

interface Assembly {
  readonly count: number;
  readonly length: number;
  readonly packets: (Uint8Array | undefined)[];
  done: boolean;
}

/** Puts states together again. It holds a few at a time and forgets the oldest. */
export class Reassembler {
  private readonly byTick: Map<number, Assembly> = new Map();

  /** Returns the message that this fragment completes, perhaps with zeros at its end. */
  add(packet: Uint8Array, newestState: number): Uint8Array | null {
    const [, low = 0, high = 0, index = 0, count = 0] = packet;
    const tick = widenTick(low | (high << 8), newestState);
    if (packet.length > MAX_FRAGMENT_BYTES) throw new WireError("a fragment is too large");
    // A straggler must not take the place of a state that can still be used.
    if (tick <= newestState) return null;
    const assembly = this.assemblyFor(tick, count, packet.length);
    const fits = count === assembly.count && packet.length === assembly.length && packet.length > HEADER_BYTES;
    if (!fits || count > MAX_FRAGMENTS || index > parityOf(count - 1, count)) {
      throw new WireError("a fragment does not fit its state");
    }
    if (assembly.done) return null;
    assembly.packets[index] = packet;
    repair(assembly, index < count ? Math.floor(index / GROUP_SIZE) : index - count);
    for (let i = 0; i < count; i++) if (!assembly.packets[i]) return null;
    assembly.done = true;
    const size = packet.length - HEADER_BYTES;
    const message = new Uint8Array(size * count);
    for (let i = 0; i < count; i++) message.set(assembly.packets[i]!.subarray(HEADER_BYTES), i * size);
    return message;
  }

  private assemblyFor(tick: number, count: number, length: number): Assembly {
    let assembly = this.byTick.get(tick);
    if (assembly) return assembly;
    if (this.byTick.size >= STATES_IN_ASSEMBLY) this.byTick.delete(Math.min(...this.byTick.keys()));
    this.byTick.set(tick, (assembly = { count, length, packets: [], done: false }));
    return assembly;
  }
}

function repair({ packets, count }: Assembly, group: number): void {
  const parity = packets[count + group];
  const first = group * GROUP_SIZE;
  const members = Array.from({ length: Math.min(GROUP_SIZE, count - first) }, (_, i) => first + i);
  const missing = members.filter((index) => !packets[index]);
  if (!parity || missing.length !== 1) return;
  const rebuilt = new Uint8Array(parity);
  for (const index of members) if (packets[index]) xorInto(rebuilt, packets[index]);
  packets[missing[0]!] = rebuilt;
}
