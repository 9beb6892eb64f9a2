/** Plain data in a value that travels by itself. In a collection's item it is a part. */
import { isLargeSnapshot } from "../../store/paged.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { Resolver } from "../values/codecs.js";
import { type PartKind, PartWriter, logOf } from "../values/parts.js";
import { type Given, handOver, updatePlain } from "./apply.js";
import { createPlain } from "./create.js";
import { readPlain, readPlainChange } from "./read.js";
import { withoutUnresolved } from "./references.js";
import { type PlainType, type Snapshot, classesOf } from "./tree.js";
import { writePlain } from "./write.js";

const kinds: WeakMap<PlainType, PartKind<Snapshot>> = /* @__PURE__ */ new WeakMap();

function kindOf(type: PlainType): PartKind<Snapshot> {
  if (!kinds.has(type)) {
    kinds.set(type, {
      type,
      write: (out, snapshot) => writePlain(out, type, snapshot),
      readChange: (input, base) => readPlainChange(input, type, base),
      handOver,
    });
  }
  return kinds.get(type)!;
}

/** What to capture the value against that `writePlainPart` is about to get. */
export function knownPart(out: BitWriter, type: PlainType): Snapshot | undefined {
  const part = out instanceof PartWriter ? out.known(kindOf(type)) : undefined;
  // A client's value lacks the references that did not resolve.
  return part?.made && type.hasReferences ? [(part.made as Given).tree] : (part?.snapshot as Snapshot | undefined);
}

export function writePlainPart(out: BitWriter, type: PlainType, snapshot: Snapshot): void {
  if (out instanceof PartWriter) out.add(kindOf(type), snapshot);
  else writePlain(out, type, snapshot);
}

export function takePlainPart(input: BitReader, type: PlainType): Snapshot {
  const read = (): Snapshot => readPlain(input, type);
  return logOf(input)?.take(kindOf(type), read) ?? read();
}

export function readPlainPart(input: BitReader, type: PlainType, resolver: Resolver): unknown {
  const snapshot = takePlainPart(input, type);
  const log = logOf(input);
  if (!log || !isLargeSnapshot(snapshot)) return createPlain(type, snapshot, resolver);
  if (log.olds) return log.make<Given>((old) => updatePlain(type, snapshot, resolver, old));
  // The resolver still hears of each reference.
  withoutUnresolved(type, type.root, snapshot[0], (id, names) => !!resolver.resolve(id >>> 0, classesOf(type, names)));
  return createPlain(type, type.initial, resolver);
}
