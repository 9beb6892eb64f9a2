/** What follows from a layout, for the emitter and the decoder alike. */
import type { Audience } from "../access.js";
import type { ClassLayout, Code, ValueLayout, WordCode } from "./layout.js";

export interface Leaf {
  readonly code: Code;
  /** The index of its first word in a row. */
  readonly word: number;
}

/** Keeps a step times a usual slope within 32 bits. */
const LONGEST_STEP = 2 ** 22;

export function isPair(code: Code): code is Extract<Code, { kind: "double" | "long" }> {
  return code.kind === "double" || code.kind === "long";
}

export function isBlob(code: Code): code is Extract<Code, { kind: "string" | "bytes" | "plain" }> {
  return code.kind === "string" || code.kind === "bytes" || code.kind === "plain";
}

/** Whether a delta codes it as the distance from a guess. */
export function isGuessed(code: Code): code is WordCode & { readonly motion: "steps" | "glides" } {
  return code.kind === "word" && code.motion !== "none";
}

export function bitsOf(code: WordCode): number {
  return 32 - Math.clz32(code.last);
}

/** A longer step is a jump, from which a delta guesses nothing. */
export function stepLimit(code: WordCode): number {
  return Math.min(Math.ceil(code.last / 16), LONGEST_STEP);
}

/** A value and all that it holds, holders first. */
export function valuesIn(value: ValueLayout): ValueLayout[] {
  if (value.kind === "object") return [value, ...value.members.flatMap((member) => valuesIn(member.value))];
  if (value.kind === "tuple") return [value, ...value.items.flatMap(valuesIn)];
  if (value.kind === "array") return [value, ...valuesIn(value.item)];
  return "inner" in value ? [value, ...valuesIn(value.inner)] : [value];
}

export function leavesOf(value: ValueLayout): Leaf[] {
  return valuesIn(value).flatMap((one) =>
    "codes" in one ? one.codes.map((code, index) => ({ code, word: one.word + index })) : [],
  );
}

/** The leaves of a class in the order of the wire. */
export function blocksOf({ fields, sections }: ClassLayout): { audience: Audience; leaves: Leaf[] }[] {
  const byWord = new Map(fields.flatMap((field) => leavesOf(field.value)).map((leaf) => [leaf.word, leaf]));
  return sections.flatMap(({ audience, blocks }) =>
    blocks.map((words) => ({ audience, leaves: words.map((word) => byWord.get(word)!) })),
  );
}

/** How many exact values stand beside the words of a scalar that the wire rounds. For anything else it is 0. */
export function exactWidth(value: ValueLayout): number {
  if (value.kind === "quaternion") return 4;
  return value.kind === "quantized" || value.kind === "angle" || (value.kind === "float" && value.bits === 32) ? 1 : 0;
}
