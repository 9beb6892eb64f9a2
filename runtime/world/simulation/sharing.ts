/** Generated code imports this only for a class with `predict: "all"`, so other games do not download it. */
import { unpackQuaternion } from "../../wire/values/quaternions.js";
import type { SharedReplica, SharedType } from "../schema/protocol.js";

// The fields that the generator adds to such a class. No member of a game's can have these names by chance.
export const ASLEEP = "netgen:asleep";
export const SPAWN_KEY = "netgen:spawnKey";
export const RELAYED_INPUT = "netgen:input";

/** A value that the wire rounds: its first word in a row, and its first number among the exact values, or -1. */
export type RoundedValue = { readonly word: number; readonly exact: number } & (
  | { readonly kind: "quantized"; readonly step: number }
  | { readonly kind: "angle" | "quaternion"; readonly bits: number }
  | { readonly kind: "float" }
);

/** In steps. A value this far from a word's own still rounds to that word. */
const ROUNDING_REACH = 0.499;
const TURN = 2 * Math.PI;

/** How a class is predicted by clients that get only its rounded values. */
export class Sharing implements SharedType {
  readonly inputField: string = RELAYED_INPUT;
  private readonly rotations: Float64Array = new Float64Array(8);

  constructor(private readonly rounded: readonly RoundedValue[]) {}

  isBuiltIn(field: string): boolean {
    return field === ASLEEP || field === SPAWN_KEY || field === RELAYED_INPUT;
  }

  attach(replica: SharedReplica, Input: (new () => object) | undefined): void {
    const entity = replica.entity as { readonly isMine: boolean; readonly currentInput: object };
    Object.defineProperties(entity, {
      [ASLEEP]: { get: () => replica.asleep, set: (asleep: boolean) => void (replica.asleep = asleep) },
      [SPAWN_KEY]: { get: () => replica.spawnKey, set: (key: number) => void (replica.spawnKey = key) },
    });
    if (!Input) return;
    // The owner is not sent its own input, and the defaults that a state has in its place must not replace it.
    const unused = new Input();
    Object.defineProperty(entity, RELAYED_INPUT, { get: () => (entity.isMine ? unused : entity.currentInput) });
  }

  excuse(words: Int32Array, predicted: number, confirmed: number): void {
    for (const value of this.rounded) {
      const [mine, theirs] = [predicted + value.word, confirmed + value.word];
      if (this.isWithinAStep(value, words, mine, theirs)) words.copyWithin(mine, theirs, theirs + widthOf(value));
    }
  }

  /**
   * Starting from the rounded value each time would move a slow body back and forth by half a step. So a prediction
   * that rounds to the server's word is kept, and one that just misses moves only as far as it must.
   */
  refine(values: Float64Array, guesses: Float64Array, words: Int32Array, predicted: number, confirmed: number): void {
    for (const value of this.rounded) {
      const { exact, word } = value;
      const width = widthOf(value);
      if (exact < 0 || isBlank(guesses, exact, width)) continue;
      let isSame = true;
      for (let i = word; i < word + width; i++) isSame &&= words[predicted + i] === words[confirmed + i];
      if (isSame) for (let i = exact; i < exact + width; i++) values[i] = guesses[i]!;
      else if (value.kind === "quantized") values[exact]! += nudge(guesses[exact]! - values[exact]!, value.step);
      else if (value.kind === "angle") {
        const error = guesses[exact]! - values[exact]!;
        values[exact]! += nudge(error - TURN * Math.round(error / TURN), TURN / 2 ** value.bits);
      }
    }
  }

  private isWithinAStep(value: RoundedValue, words: Int32Array, mine: number, theirs: number): boolean {
    if (value.kind !== "quaternion") {
      const unusedBits = value.kind === "angle" ? 32 - value.bits : 0;
      return Math.abs(((words[mine]! - words[theirs]!) << unusedBits) >> unusedBits) <= 1;
    }
    // Two close rotations can have other words altogether, if another component is the largest.
    const { rotations } = this;
    unpackQuaternion(words, mine, value.bits, rotations, 0);
    unpackQuaternion(words, theirs, value.bits, rotations, 4);
    let dot = 0;
    for (let i = 0; i < 4; i++) dot += rotations[i]! * rotations[i + 4]!;
    const step = Math.SQRT2 / 2 ** value.bits;
    // The squared distance, against that of one step in each of the four components.
    return 2 - 2 * Math.abs(dot) <= 4 * step ** 2;
  }
}

function widthOf({ kind }: RoundedValue): number {
  return kind === "quaternion" ? 4 : 1;
}

/** What is null has zeros as its guess, and the words of its default. So zeros count as no guess. */
function isBlank(guesses: Float64Array, at: number, width: number): boolean {
  for (let i = at; i < at + width; i++) if (guesses[i] !== 0) return false;
  return true;
}

/** A guess that is a whole step out says nothing, and a field that holds whole steps only must stay on them. */
function nudge(error: number, step: number): number {
  return Math.abs(error) < 2 * ROUNDING_REACH * step ? Math.sign(error) * ROUNDING_REACH * step : 0;
}
