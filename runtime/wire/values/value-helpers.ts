/** Every value-level helper that generated code may call. The emitter reads its list of names from this module. */
export {
  checkDouble,
  checkSingle,
  doubleAt,
  longAt,
  packDouble,
  packLong,
  scratch,
  singleOf,
  singleWord,
} from "./bit-patterns.js";
export { blendAngle, blendLinear, blendQuaternion, rewindQuaternion } from "./blend.js";
export { blobsDiffer, fitString, readText, storeBlob, stringAt, writeText } from "./blob-codes.js";
export {
  NO_BYTES,
  applyBytes,
  bytesAt,
  captureBytes,
  fitBytes,
  readByteArray,
  readBytesChange,
  replaceBytes,
  sameBytes,
  writeByteArray,
  writeBytesChange,
} from "./byte-arrays.js";
export { readBytesPart, writeBytesPart } from "./byte-parts.js";
export {
  clamp,
  enumWord,
  finiteOr,
  fitItems,
  fitLong,
  fitRange,
  fitSigned,
  fitSingle,
  fitUnsigned,
  fitWord,
  idWord,
  isObject,
  misfit,
  numberOr,
} from "./fit.js";
export { pastBytes } from "./past-values.js";
export { toServer } from "./guard.js";
export { NO_LIMIT } from "../limits.js";
export {
  copyPair,
  readDouble,
  readDoubleChange,
  readLong,
  writeDouble,
  writeDoubleChange,
  writeLong,
} from "./pair-codes.js";
export { applyQuaternion, packQuaternion, sampleQuaternion, setQuaternion, unpackQuaternion } from "./quaternions.js";
export { readIsSet, writeIsSet } from "./unset.js";
export { sameBlob } from "../../store/rows.js";
export {
  checkWord,
  lead,
  nearLength,
  nearMiss,
  readId,
  readNumber,
  readWord,
  writeFlag,
  writeId,
  writeNumber,
  writeWord,
} from "./word-codes.js";

/** Generated code declares the shape `T` itself, because a class may keep its synced members private. */
export function instantiate<T>(type: abstract new (...args: never[]) => unknown): T {
  return new (type as new () => T)();
}

/** For a struct whose constructor needs arguments, which the receiver does not have. */
export function instantiateBare<T>(type: abstract new (...args: never[]) => unknown): T {
  return Object.create(type.prototype as object) as T;
}

/** The codec of the reply of a request that returns `Promise<void>`. */
export const EMPTY_REPLY = { hasReferences: false, write: (): void => {}, read: (): undefined => undefined } as const;
