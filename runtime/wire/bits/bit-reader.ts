import { type Payload, bitsAt } from "./bit-writer.js";
import { NO_LIMIT, limitOf } from "../limits.js";
import { WireError } from "../wire-error.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true });

/** An array of up to this many bytes has no buffer until one is asked for, and making it costs more than a loop. */
const SMALL_BYTES = 64;

/** Reads what a `BitWriter` wrote. Every read is checked, and throws `WireError` past the end. */
export class BitReader {
  /** Set for bytes from a client, in which NaN and the infinities are refused. */
  untrusted: boolean = false;
  /** What the values that were read have cost to make. A few bits can ask for many objects. */
  cost: number = 0;
  maxCost: number = Infinity;

  constructor(
    private readonly words: Int32Array,
    public position: number,
    private end: number,
  ) {}

  /** Copies the bytes, so the caller may reuse them. */
  static fromBytes(bytes: Uint8Array): BitReader {
    const words = new Int32Array((bytes.length + 3) >>> 2);
    copyInto(words, bytes);
    return new BitReader(words, 0, bytes.length * 8);
  }

  static fromPayload(payload: Payload): BitReader {
    return new BitReader(payload.words, 0, payload.bitLength);
  }

  /** Starts again on a copy of other bytes. Returns false if they do not fit in its words. */
  load(bytes: Uint8Array): boolean {
    const { words } = this;
    const last = (bytes.length >>> 2) + 1;
    if (last >= words.length) return false;
    words[last - 1] = words[last] = 0;
    copyInto(words, bytes);
    this.position = 0;
    this.end = bytes.length * 8;
    return true;
  }

  get bitsLeft(): number {
    return this.end - this.position;
  }

  /** Reads 0 to 32 bits. A full 32 come back as a signed integer. */
  readBits(count: number): number {
    const position = this.position;
    if (position + count > this.end) throw new WireError("the packet is cut short");
    this.position = position + count;
    return bitsAt(this.words, position, count);
  }

  /** The next 32 bits, without moving past them. Those beyond the end are rubbish, which `skip` then refuses. */
  peek(): number {
    const { words, position } = this;
    const index = position >>> 5;
    const shift = position & 31;
    if (index + 1 >= words.length) return index < words.length ? words[index]! >> shift : 0;
    // Two shifts, because one of 32 would be taken as 0.
    return (words[index]! >>> shift) | ((words[index + 1]! << 1) << (31 - shift));
  }

  skip(count: number): void {
    if (this.position + count > this.end) throw new WireError("the packet is cut short");
    this.position += count;
  }

  charge(cost: number): void {
    if ((this.cost += cost) > this.maxCost) throw new WireError("it holds too many values (limits.maxMessageBytes)");
  }

  readBoolean(): boolean {
    return this.readBits(1) === 1;
  }

  readCount(max: number = 0xfffffffe): number {
    const next = this.peek();
    const width = 31 - Math.clz32(next & -next);
    this.skip(width < 0 ? 32 : width + 1);
    if (width < 0) throw new WireError("a count is malformed");
    const value = (((1 << width) | this.readBits(width)) >>> 0) - 1;
    if (value > max) throw new WireError(`a count of ${value} is above its limit of ${max}`);
    return value;
  }

  /** The length of an array, which is charged at `cost` an item before any is made. */
  readItemCount(maxItems: number, cost: number): number {
    // Where nothing bounds the length, each item takes a bit.
    const count = this.readCount(
      Math.min(limitOf(maxItems, this.untrusted), maxItems === NO_LIMIT ? this.bitsLeft : maxItems),
    );
    this.charge(count * cost);
    return count;
  }

  readSigned(): number {
    const code = this.readCount();
    return (code >>> 1) ^ -(code & 1);
  }

  readBytes(maxLength: number): Uint8Array {
    const length = this.readCount(Math.min(limitOf(maxLength, this.untrusted), this.bitsLeft >>> 3));
    if (length > SMALL_BYTES) return new Uint8Array(this.readSpan(length * 8).words.buffer.slice(0, length));
    const bytes = new Uint8Array(length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = this.readBits(8);
    return bytes;
  }

  readString(maxLength: number): string {
    const bytes = this.readBytes(maxLength);
    try {
      return decoder.decode(bytes);
    } catch {
      throw new WireError("a string is not UTF-8");
    }
  }

  /** Reads what `writePayload` wrote, into a copy that does not keep the packet alive. */
  readPayload(): Payload {
    return this.readSpan(this.readCount(this.bitsLeft));
  }

  /** A copy of what has been read from `start` on. */
  bitsSince(start: number): Payload {
    const bitLength = this.position - start;
    this.position = start;
    return this.readSpan(bitLength);
  }

  private readSpan(bitLength: number): Payload {
    const words = new Int32Array((bitLength + 31) >>> 5);
    for (let i = 0; i < words.length; i++) words[i] = this.readBits(Math.min(32, bitLength - i * 32));
    return { words, bitLength };
  }
}

function copyInto(words: Int32Array, bytes: Uint8Array): void {
  if (bytes.length > SMALL_BYTES) return new Uint8Array(words.buffer).set(bytes);
  for (let i = 0, word = 0; i < bytes.length; i++) {
    words[i >>> 2] = word = (i & 3 ? word : 0) | (bytes[i]! << (i << 3));
  }
}
