/**
 * The byte arrays and the plain data in a collection's item are its _parts_. Both sides keep them as snapshots beside the
 * item's other bits, so that a write to a large one costs what it does in a field.
 */
import { isLargeSnapshot } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import { samePayload } from "../bits/bit-patch.js";
import { BitReader } from "../bits/bit-reader.js";
import { BitWriter, type Payload, splice } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";

export interface PartKind<Snapshot = unknown> {
  /** The `PlainType` of plain data, or null for a byte array. */
  readonly type: object | null;
  write(out: BitWriter, snapshot: Snapshot): void;
  readChange(input: BitReader, base: Snapshot): Snapshot;
  /** `to` has been given the contents of `from`, and stands for it from now on. */
  handOver?(from: object, to: object): void;
}

export interface Part {
  readonly kind: PartKind;
  /** Where it belongs among the item's other bits. */
  readonly at: number;
  readonly snapshot: unknown;
  /** On a client, what was made of a large part. Written by `PartLog`, and by `HeldCodec` if that moves to another object. */
  made?: { readonly value: unknown };
}

const NO_PARTS: readonly Part[] = [];

/** The bits of an item that has parts. They are joined only if something asks for them all. */
export class PartedBits implements Payload {
  private joined: Payload | undefined;

  constructor(
    readonly rest: Payload,
    readonly parts: readonly Part[],
  ) {}

  get words(): Int32Array {
    return this.join().words;
  }

  get bitLength(): number {
    return this.join().bitLength;
  }

  writeTo(out: BitWriter): void {
    const { words, bitLength } = this.rest;
    let from = 0;
    for (const { kind, at, snapshot } of this.parts) {
      splice(out, words, from, (from = at));
      kind.write(out, snapshot);
    }
    splice(out, words, from, bitLength);
  }

  toPayload(): Payload {
    return this;
  }

  private join(): Payload {
    if (!this.joined) {
      const out = new BitWriter();
      this.writeTo(out);
      this.joined = out.toPayload();
    }
    return this.joined;
  }
}

export function partsIn(bits: Payload | undefined): readonly Part[] {
  return bits instanceof PartedBits ? bits.parts : NO_PARTS;
}

export function isLarge(bits: Payload): boolean {
  return partsIn(bits).some(({ snapshot }) => isLargeSnapshot(snapshot));
}

export function writeItemBits(out: BitWriter, bits: Payload): void {
  if (bits instanceof PartedBits) bits.writeTo(out);
  else splice(out, bits.words, 0, bits.bitLength);
}

/** For two items of one type. */
export function sameItemBits(a: Payload, b: Payload): boolean {
  if (!(a instanceof PartedBits && b instanceof PartedBits)) return samePayload(a, b);
  return samePayload(a.rest, b.rest) && a.parts.every((part, n) => sameBlob(part.snapshot, b.parts[n]!.snapshot));
}

/** By item, the parts that it had when it was last written or read. The next snapshots share their pages. */
export const lastParts: WeakMap<object, readonly Part[]> = /* @__PURE__ */ new WeakMap();

/** Sets the parts of an item aside, and takes its other bits. */
export class PartWriter extends BitWriter {
  private item: unknown;
  private parts: Part[] | null = null;

  start(item: unknown): this {
    this.item = item;
    this.parts = null;
    return this.reset();
  }

  /** What the part that comes next last was. */
  known(kind: PartKind): Part | undefined {
    const last = lastParts.get(this.item as object)?.[this.parts?.length ?? 0];
    return last?.kind === kind ? last : undefined;
  }

  add<Snapshot>(kind: PartKind<Snapshot>, snapshot: Snapshot): void {
    (this.parts ??= []).push({ kind, at: this.bitLength, snapshot });
  }

  /** Gives the writer itself if the item has no parts. */
  finish(): BitWriter | PartedBits {
    const { item, parts } = this;
    this.item = this.parts = null;
    if (!parts) return this;
    if (typeof item === "object" && item) lastParts.set(item, parts);
    return new PartedBits(this.toPayload(), parts);
  }
}

/** Reads the other bits of an item, or of an edit that the bridge has made. A `PartLog` takes the parts from beside them. */
export class PartReader extends BitReader {
  private taken: number = 0;

  /** Bits that a patch has changed may ask for other parts than there are. */
  constructor(
    rest: Payload,
    private readonly given: readonly Pick<Part, "kind" | "snapshot">[],
    private readonly isPatched: boolean = false,
  ) {
    super(rest.words, 0, rest.bitLength);
  }

  takePart(kind: PartKind): unknown {
    const part = this.given[this.taken++];
    if (this.isPatched && part?.kind !== kind) throw new WireError("a patch names a part that is not there");
    return part!.snapshot;
  }
}

export function readerOf(bits: Payload): BitReader {
  return bits instanceof PartedBits ? new PartReader(bits.rest, bits.parts) : BitReader.fromPayload(bits);
}

let openLog: PartLog | null = null;

/** Null unless an item is being read from `input`. */
export function logOf(input: BitReader): PartLog | null {
  return openLog?.input === input ? openLog : null;
}

/** Notes the parts of one item while it is read. */
export class PartLog {
  private readonly parts: Part[] = [];
  /** The other bits, up to the position `from`. */
  private rest: BitWriter | null = null;
  private from: number;

  /** What was made of the large ones among `olds` is updated in place. With null, they are left empty. */
  constructor(
    readonly input: BitReader,
    readonly olds: readonly Part[] | null = NO_PARTS,
  ) {
    this.from = input.position;
  }

  run<T>(readItem: () => T): T {
    const outer = openLog;
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    openLog = this;
    try {
      return readItem();
    } finally {
      openLog = outer;
    }
  }

  /** The snapshot of the next part. `read` takes it from the input, if it is there. */
  take<Snapshot>(kind: PartKind<Snapshot>, read: () => Snapshot): Snapshot {
    const { input, parts } = this;
    const at = this.takeRest().bitLength;
    const snapshot = input instanceof PartReader ? (input.takePart(kind) as Snapshot) : read();
    parts.push({ kind, at, snapshot });
    this.from = input.position;
    return snapshot;
  }

  /** The value of the part that was last taken. `update` gets what was made of its predecessor. */
  make<Made extends { readonly value: unknown }>(update: (old: Made | undefined) => Made): Made["value"] {
    const part = this.parts.at(-1)!;
    const old = this.olds![this.parts.length - 1];
    return (part.made = update(old?.kind === part.kind ? (old.made as Made | undefined) : undefined)).value;
  }

  /** The bits of the item, once it has been read. */
  finish(): Payload {
    return this.rest ? new PartedBits(this.takeRest().toPayload(), this.parts) : this.input.bitsSince(this.from);
  }

  private takeRest(): BitWriter {
    const { words, bitLength } = this.input.bitsSince(this.from);
    splice((this.rest ??= new BitWriter()), words, 0, bitLength);
    return this.rest;
  }
}
