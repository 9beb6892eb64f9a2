/** The helpers for plain data that a page's generated code may call. The emitter reads its list of names from this module. */
export { Paged } from "../../store/paged.js";
export { applyPlain, unlessPlain } from "./apply.js";
export { PLAIN_DEFAULT, capturePlain } from "./capture.js";
export { isRecord } from "./containers.js";
export { createPlain, replacePlain } from "./create.js";
export { pastPlain } from "./past-plain.js";
export { knownPart, readPlainPart, writePlainPart } from "./plain-parts.js";
export { plainType } from "./plain-type.js";
export { readPlainChange, readPlainField } from "./read.js";
export { plainReferences } from "./references.js";
export { sameReference, sameRotation } from "./scalars.js";
export { samePages } from "./scans.js";
export { plainAt } from "./tree.js";
export { isVariant } from "./variants.js";
export { writePlainField } from "./write.js";
