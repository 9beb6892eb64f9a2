/** Plain data in a value that travels by itself. In a collection's item it is a part, unless it can hold references. */
import { isLargeSnapshot } from "../../store/paged.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import type { Resolver } from "../values/codecs.js";
import { type PartKind, PartWriter, logOf } from "../values/parts.js";
import { type Given, handOver, updatePlain } from "./apply.js";
import { createPlain } from "./create.js";
import { readPlain, readPlainChange } from "./read.js";
import type { PlainType, Snapshot } from "./tree.js";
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
  return out instanceof PartWriter ? out.known(kindOf(type)) : undefined;
}

export function writePlainPart(out: BitWriter, type: PlainType, snapshot: Snapshot): void {
  if (out instanceof PartWriter && !type.hasReferences) out.add(kindOf(type), snapshot);
  else writePlain(out, type, snapshot);
}

export function takePlainPart(input: BitReader, type: PlainType): Snapshot {
  const log = !type.hasReferences && logOf(input);
  return log ? log.take(kindOf(type), () => readPlain(input, type)) : readPlain(input, type);
}

export function readPlainPart(input: BitReader, type: PlainType, resolver: Resolver): unknown {
  const snapshot = takePlainPart(input, type);
  const log = !type.hasReferences && logOf(input);
  if (!log || !isLargeSnapshot(snapshot)) return createPlain(type, snapshot, resolver);
  return log.make<Given>((old) => updatePlain(type, snapshot, resolver, old));
}
