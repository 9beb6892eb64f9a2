import { BitReader } from "../../wire/bits/bit-reader.js";
import type { BitWriter, Payload } from "../../wire/bits/bit-writer.js";
import type { AnyClass, Referent, Resolver, ValueCodec } from "../../wire/values/codecs.js";
import { collectionItems } from "../../wire/values/collection-items.js";
import { isObject } from "../../wire/values/fit.js";
import { type Guard, SILENT_GUARD } from "../../wire/values/guard.js";
import {
  PartLog,
  PartWriter,
  PartedBits,
  isLarge,
  lastParts,
  partsIn,
  readerOf,
  sameItemBits,
} from "../../wire/values/parts.js";
import { refill } from "./refill.js";

/** An entity id inside a value, and what it resolved to when the value was read. */
export interface Reference {
  readonly id: number;
  readonly classes: readonly AnyClass[];
  readonly referent: Referent | null;
}

/** A value in a collection, with what a client needs to build it again. */
export interface Held<T = unknown> {
  readonly value: T;
  /** Kept for objects, which game code can change in place, and for references, which come and go. */
  readonly bits?: Payload | undefined;
  readonly references?: readonly Reference[] | undefined;
  /** An object from game code, which may be finer than the wire. The server's own takes its place. */
  readonly isPredicted?: boolean | undefined;
  /** Put there by a local edit, so that it outlasts no rollback. */
  readonly isEdit?: boolean | undefined;
}

/** Whether the value is an object that can change in place, which an entity in a collection is not. */
export function isOwnObject({ value, references }: Held): boolean {
  return isObject(value) && !references?.some(({ referent }) => referent === value);
}

/** Holds one value from an `encode` to the statement after it. It is null while in use, since a getter may encode too. */
let scratch: PartWriter | null = null;

export function encode(codec: ValueCodec, value: unknown, guard: Guard = SILENT_GUARD): BitWriter | PartedBits {
  const out = (scratch ?? new PartWriter()).start(value);
  scratch = null;
  codec.write(out, value, guard);
  return (scratch = out).finish();
}

/** Whether the client may write to the value. An object from game code is never written to. */
function isOurs(held: Held): boolean {
  return !held.isPredicted && isOwnObject(held) && !Object.isFrozen(held.value);
}

/** The bits name the wrong entity where a reference reads null, and where a predicted spawn has got its real id. */
function bitsHold({ references }: Held): boolean {
  return !references?.some(({ id, referent }) => referent?.id !== id);
}

function referentsOf({ references }: Held): Map<number, Referent | null> {
  return new Map(references?.map(({ id, referent }) => [id, referent]));
}

/** By a large item's references: its bits with those that read null left out, which would take a whole copy to find. */
const bitsAsRead: WeakMap<readonly Reference[], Payload> = /* @__PURE__ */ new WeakMap();

function printBits({ words, bitLength }: Payload): string {
  let print = "";
  for (let i = 0; i * 32 < bitLength; i++) print += String.fromCharCode(words[i]!, words[i]! >>> 16);
  return print;
}

/** A text that two values share if they are the same on the wire. */
export function printValue(codec: ValueCodec, value: unknown, guard?: Guard): string {
  return printBits(encode(codec, value, guard));
}

/** Reads, rebuilds and compares the values of one type on a client. */
export class HeldCodec<T> {
  /** The values that a rollback will put back, which can therefore stand for no other item. `Store` writes it. */
  readonly displaced: Set<T> = new Set();

  constructor(
    private readonly codec: ValueCodec,
    private readonly resolver: Resolver,
  ) {}

  /** The large parts of `old` are updated in place, so the result must be carried into it. */
  read(input: BitReader, old?: Held<T>): Held<T> {
    const log = new PartLog(input, old && isOurs(old) ? partsIn(old.bits) : undefined);
    const references: Reference[] | undefined = this.codec.hasReferences ? [] : undefined;
    const value = this.readValue(log, references ? this.recordInto(references) : this.resolver);
    if (!references && !isObject(value)) return { value };
    const held = { value, bits: log.finish(), references };
    if (!isOwnObject(held)) return held;
    collectionItems.add(value as object);
    if (held.bits instanceof PartedBits) lastParts.set(value as object, held.bits.parts);
    if (references && !bitsHold(held) && isLarge(held.bits)) bitsAsRead.set(references, this.bitsOf(value));
    return held;
  }

  /** For a value from game code, which keeps its identity and its precision as it does on the server. */
  hold(value: T, isEdit: boolean): Held<T> {
    if (!this.codec.hasReferences && !isObject(value)) return { value };
    const bits = this.bitsOf(value);
    const references: Reference[] | undefined = this.codec.hasReferences ? [] : undefined;
    if (references) this.readValue(new PartLog(readerOf(bits), null), this.recordInto(references));
    return { value, bits, references, isPredicted: true, isEdit };
  }

  /** The value as the wire would deliver it. One that does not fit its type stays, so that it equals no other. */
  round(value: T): T {
    let fits = true;
    const bits = encode(this.codec, value, { misfit: () => (fits = false) });
    return fits ? (this.codec.read(BitReader.fromPayload(bits), this.resolver) as T) : value;
  }

  /** `fresh`, in the object of `old` if that can take its values. */
  carry(old: Held<T>, fresh: Held<T>): Held<T> {
    const [to, from] = [old.value as object, fresh.value as object];
    if (!isOurs(old) || !isOwnObject(fresh) || (to !== from && !refill(this.codec, to, from))) return fresh;
    const parts = partsIn(fresh.bits);
    if (parts.length > 0) lastParts.set(to, parts);
    // An item may be a large part itself.
    if (parts[0]?.made?.value === from) {
      parts[0].kind.handOver?.(from, to);
      parts[0].made = { ...parts[0].made, value: to };
    }
    return { ...fresh, value: old.value };
  }

  /** The same, unless one of its references now resolves differently. */
  relink(held: Held<T>): Held<T> {
    return this.isStale(held) ? this.reread(held) : held;
  }

  /** For a value that a rollback puts back. Game code may have changed it in place, if only by less than the wire shows. */
  restore(held: Held<T>): Held<T> {
    if (held.isEdit) return held;
    const isSuspect = held.isPredicted ? this.isWritten(held) : isOwnObject(held);
    return isSuspect ? this.reread(held) : this.relink(held);
  }

  /** Whether game code has changed the object since it was read or held. */
  isWritten(held: Held<T>): boolean {
    return isOwnObject(held) && !sameItemBits(this.shownBits(held), encode(this.codec, held.value));
  }

  print(held: Held<T>): string {
    return printBits(this.shownBits(held));
  }

  /** Whether two values are equal, allowing for the wire's rounding. */
  same(a: Held<T>, b: Held<T>): boolean {
    if (a === b || (!a.bits && Object.is(a.value, b.value))) return true;
    // An entity that has left the view and come back is another object with the same id.
    const others = b.references && referentsOf(b);
    const replaced = a.references?.some(({ id, referent }) => others?.has(id) && others.get(id) !== referent);
    return !replaced && sameItemBits(this.shownBits(a), this.shownBits(b));
  }

  /** Whether `old` can stand in for `fresh` from now on, which also takes the same ids behind references that read null. */
  interchangeable(old: Held<T>, fresh: Held<T>): boolean {
    if (!old.bits || !fresh.bits) return Object.is(old.value, fresh.value);
    return !old.isPredicted && sameItemBits(old.bits, fresh.bits) && !this.isStale(old);
  }

  /**
   * Whether listeners who know `told` need not hear of `fresh`. Of two equal objects of the server's, that takes the one
   * that they know to stay: it is brought up to date, and given to `keep`.
   */
  passes(told: Held<T>, fresh: Held<T>, keep: (value: T) => void): boolean {
    if (!this.same(told, fresh)) return false;
    if (told.value === fresh.value || !told.bits || told.isPredicted || fresh.isPredicted) return true;
    if (this.displaced.has(told.value)) return false;
    // The object may have taken other values since the last report.
    const isCurrent = printValue(this.codec, told.value) === this.print(fresh);
    if (!isCurrent && this.carry(told, fresh) === fresh) return false;
    keep(told.value);
    return true;
  }

  /** The value of `old` as it was before `now` replaced it, even if both are one object. */
  before(old: Held<T>, now: Held<T>): T {
    return old.value === now.value ? this.asRead(old) : old.value;
  }

  private bitsOf(value: T): Payload {
    return encode(this.codec, value).toPayload();
  }

  /** The bits of the value as game code has seen it. */
  private shownBits(held: Held<T>): Payload {
    const { bits, references } = held;
    if (bits && bitsHold(held)) return bits;
    const keepsIds = references?.every(({ id, referent }) => !referent || referent.id === id);
    return (keepsIds && bitsAsRead.get(references!)) || this.bitsOf(this.asRead(held));
  }

  private reread(held: Held<T>): Held<T> {
    return this.carry(held, this.read(readerOf(held.bits!), held));
  }

  private readValue(log: PartLog, resolver: Resolver): T {
    return log.run(() => this.codec.read(log.input, resolver) as T);
  }

  private isStale({ references }: Held<T>): boolean {
    return !!references?.some(({ id, classes, referent }) => this.resolver.resolve(id, classes) !== referent);
  }

  /** A new value from the same bits, with its references as they resolved then. */
  private asRead(held: Held<T>): T {
    const { value, bits } = held;
    const referents = referentsOf(held);
    const resolve = (id: number): Referent | null => referents.get(id) ?? null;
    return bits ? this.readValue(new PartLog(readerOf(bits)), { resolve, require: resolve }) : value;
  }

  private recordInto(references: Reference[]): Resolver {
    const resolve = (id: number, classes: readonly AnyClass[]): Referent | null => {
      const referent = this.resolver.resolve(id, classes);
      if (id !== 0) references.push({ id, classes, referent });
      return referent;
    };
    return { resolve, require: resolve };
  }
}
