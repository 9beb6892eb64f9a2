/** The large values that a rewind puts in fields. Their snapshots tell of a write, so nothing has to list their elements. */
import { isLargeSnapshot } from "../../store/paged.js";
import { type Bytes, replaceBytes, sameBytes } from "./byte-arrays.js";

/** By value: whether game code has written to it since the rewind began. */
export const writeTests: WeakMap<object, () => boolean> = /* @__PURE__ */ new WeakMap();

/** For a value that is the same now as then. It stays in its field, and so does any write to it. */
export function keepPresent<T>(present: T): T {
  writeTests.set(present as object, () => false);
  return present;
}

export function pastBytes(bytes: Bytes, present?: Uint8Array | null): Uint8Array {
  const array = replaceBytes(bytes, present);
  if (!isLargeSnapshot(bytes)) return array;
  if (array === present) return keepPresent(array);
  writeTests.set(array, () => !sameBytes(array, bytes));
  return array;
}
