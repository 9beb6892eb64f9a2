/** Plain data in a rewind. Game code may keep what it is given, so a later rewind shares its objects and writes to none. */
import { isLargeSnapshot } from "../../store/paged.js";
import { sameBlob } from "../../store/rows.js";
import type { Resolver } from "../values/codecs.js";
import { SILENT_GUARD } from "../values/guard.js";
import { keepPresent, writeTests } from "../values/past-values.js";
import { type Given, isAsGiven, renewPlain } from "./apply.js";
import { capturePlain } from "./capture.js";
import { createPlain } from "./create.js";
import { forgetScans } from "./scans.js";
import type { PlainType, Snapshot } from "./tree.js";

/** By entity and word, what each large field was given in the last rewind. */
const lastPasts: WeakMap<object, Given[]> = /* @__PURE__ */ new WeakMap();

function isWritten(type: PlainType, past: Given, resolver: Resolver): boolean {
  if (isAsGiven(type, past)) return false;
  // Some values never look as they were given, such as a map with two keys that round to one.
  const twin = renewPlain(type, past.snapshot, resolver, undefined);
  const snapshotOf = ({ value }: Given): Snapshot => capturePlain(SILENT_GUARD, "", value, type);
  return isAsGiven(type, twin) || !sameBlob(snapshotOf(past), snapshotOf(twin));
}

export function pastPlain(
  entity: object,
  word: number,
  type: PlainType,
  snapshot: Snapshot,
  resolver: Resolver,
  present?: unknown,
): unknown {
  if (!isLargeSnapshot(snapshot)) return createPlain(type, snapshot, resolver);
  forgetScans();
  if (type.isExact && type.sameRoot!(present, snapshot[0])) return keepPresent(present);
  const pasts = lastPasts.get(entity) ?? lastPasts.set(entity, []).get(entity)!;
  // A typed array has no objects to share.
  const last = ArrayBuffer.isView(pasts[word]?.value) ? undefined : pasts[word];
  const past = (pasts[word] = renewPlain(type, snapshot, resolver, last));
  writeTests.set(past.value as object, () => isWritten(type, past, resolver));
  return past.value;
}
