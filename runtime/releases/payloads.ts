import type { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../wire/bits/bit-writer.js";
import { defaultOf } from "./defaults.js";
import type { Fitter } from "./fitter.js";
import { NOTHING } from "./notes.js";
import { readTree, writeTree } from "./trees.js";
import type { Type } from "./types.js";

/** Arguments or a reply in the other side's bits, or undefined if they have no place. With no `from`, it is the default. */
export function fitPayload(fitter: Fitter, from: Type | undefined, to: Type, input: BitReader): Payload | undefined {
  const tree = from ? fitter.convert(from, to, readTree(input, from.layout!)) : defaultOf(to);
  if (tree === NOTHING) return undefined;
  const out = new BitWriter();
  writeTree(out, to.layout!, tree);
  return out.toPayload();
}
