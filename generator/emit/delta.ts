/** The twin functions that write and read one block of a delta. docs/wire-values.md lays out the code. */
import {
  bitsOf,
  checkPair,
  checkWord,
  copy,
  differences,
  isPair,
  named,
  readWhole,
  slotIn,
  store,
  writeWhole,
  type Leaf,
  type WordCode,
} from "./leaves.js";
import { block, chain, choose, plus, type Lines } from "./syntax.js";

/** Three bits for each leaf and two for the mode must fit one small integer. */
export const BLOCK_SIZE = 8;

/** Keeps a step times a usual slope within 32 bits. */
const LONGEST_STEP = 2 ** 22;

type NumberLeaf = Leaf & { readonly code: WordCode };

function isNumber(leaf: Leaf): leaf is NumberLeaf {
  return leaf.code.kind === "word" && leaf.code.motion !== "none";
}

function isFlag({ code }: Leaf): boolean {
  return code.kind === "word" && code.last === 1;
}

/** A difference of words as a signed integer: modulo a turn for an angle, and modulo 2^32 for the rest. */
function signed({ code }: NumberLeaf, difference: string): string {
  const spare = 32 - bitsOf(code);
  return code.wraps ? `((${difference}) << ${spare}) >> ${spare}` : `(${difference}) | 0`;
}

function declareLead(leaf: NumberLeaf): Lines {
  const step = signed(leaf, `${slotIn("base", leaf).value} - ${slotIn("older", leaf).value}`);
  const limit = Math.min(Math.ceil(leaf.code.last / 16), LONGEST_STEP);
  return named([`const lead${leaf.word} = lead(${step}, slope, ${limit});`], leaf.place);
}

function declareMiss(leaf: NumberLeaf): string {
  const miss = `${slotIn("now", leaf).value} - ${slotIn("base", leaf).value} - lead${leaf.word}`;
  return `const miss${leaf.word} = ${signed(leaf, miss)};`;
}

function lineArguments(row: string, leaf: Leaf): string {
  return [slotIn(row, leaf).span, plus("base", leaf.word), plus("older", leaf.word), "slope"].join(", ");
}

function writeNear(leaf: NumberLeaf): Lines {
  const miss = `miss${leaf.word}`;
  const lines = [`code |= (${miss} & mask) << length;`, `length += nearLength(${miss}, small);`];
  return leaf.code.motion === "glides" ? lines : block(`if (lead${leaf.word} !== 0)`, lines);
}

function writeGeneral(leaf: Leaf): Lines {
  const { code, word } = leaf;
  if (isNumber(leaf)) {
    const values = `${slotIn("now", leaf).value}, ${slotIn("base", leaf).value}, lead${word}, miss${word}`;
    return [`writeNumber(out, ${values}, ${bitsOf(leaf.code)});`];
  }
  if (isFlag(leaf)) return [`out.writeBoolean(changed${word});`];
  const change =
    code.kind === "double"
      ? `writeDoubleChange(out, ${lineArguments("now", leaf)});`
      : writeWhole(code, slotIn("now", leaf));
  return [`if (writeFlag(out, changed${word})) ${change}`];
}

/** Most blocks of most states have nothing but a steady glide, which takes few comparisons to tell. */
function writeSteady(gliding: readonly NumberLeaf[], stepping: readonly NumberLeaf[], others: readonly Leaf[]): Lines {
  const conditions = [
    ...gliding.map(({ word }) => `(miss${word} + 1) >>> 0 < 3`),
    ...stepping.flatMap((leaf) =>
      ["now", "older"].map((row) => `${slotIn(row, leaf).value} === ${slotIn("base", leaf).value}`),
    ),
    ...others.map(({ word }) => `!changed${word}`),
  ];
  const codes = gliding.flatMap(({ word }) => [
    `code |= (miss${word} & 0b11) << length;`,
    `length += 1 + (miss${word} & 1);`,
  ]);
  return [
    `const steady = ${chain(conditions, "&&")};`,
    ...block("if (steady)", ["let code = 0;", "let length = 1;", ...codes, "return out.writeBits(code, length);"]),
  ];
}

export function writeBlock(leaves: readonly Leaf[]): Lines {
  const numbers = leaves.filter(isNumber);
  const others = leaves.filter((leaf) => !isNumber(leaf));
  const gliding = numbers.filter(({ code }) => code.motion === "glides");
  const stepping = numbers.filter(({ code }) => code.motion === "steps");
  const measure = (leaf: NumberLeaf): Lines => [...declareLead(leaf), declareMiss(leaf)];
  const measures = [
    ...others.flatMap((leaf) =>
      named([`const changed${leaf.word} = ${differences("now", "base", leaf).join(" || ")};`], leaf.place),
    ),
    ...gliding.flatMap(measure),
    ...(gliding.length > 0 && stepping.length > 1 ? writeSteady(gliding, stepping, others) : []),
    ...stepping.flatMap(measure),
  ];
  const general = leaves.flatMap(writeGeneral);
  if (numbers.length === 0) {
    const changed = chain(
      others.map(({ word }) => `changed${word}`),
      "||",
    );
    return [...measures, `if (!writeFlag(out, ${changed})) return;`, ...general];
  }
  const conditions = [
    "spread >>> 2 === 0",
    ...stepping.map(({ word }) => `(miss${word} === 0 || lead${word} !== 0)`),
    ...others.map(({ word }) => `!changed${word}`),
  ];
  const near = [
    "const small = spread >> 1;",
    "const mask = small === 0 ? 0b11 : 0b111;",
    "let code = small;",
    "let length = 1 + small;",
    ...numbers.flatMap(writeNear),
    "out.writeBits(code, length);",
  ];
  return [
    ...measures,
    `const spread = ${chain(
      numbers.map(({ word }) => `Math.abs(miss${word})`),
      "|",
    )};`,
    `const nearGuess = ${chain(conditions, "&&")};`,
    ...block("if (nearGuess)", near, ["out.writeBits(0b11, 2);", ...general]),
  ];
}

function readNear(leaf: Leaf): Lines {
  const kept = copy("base", "to", leaf);
  if (!isNumber(leaf)) return [kept];
  const { word, code } = leaf;
  const lines = [
    `const miss${word} = nearMiss(code >> length, small);`,
    `length += nearLength(miss${word}, small);`,
    store(
      "to",
      leaf,
      checkWord(code, `(${slotIn("base", leaf).value} + lead${word} + miss${word})${code.wraps ? "" : " | 0"}`),
    ),
  ];
  return code.motion === "glides" ? lines : block(`if (lead${word} !== 0)`, lines, [kept]);
}

function readGeneral(leaf: Leaf): Lines {
  const { code } = leaf;
  const base = slotIn("base", leaf).value;
  const { span } = slotIn("to", leaf);
  if (isNumber(leaf)) {
    const word = `readNumber(input, ${base}, lead${leaf.word}, ${bitsOf(leaf.code)})`;
    return [store("to", leaf, checkWord(leaf.code, word))];
  }
  if (isFlag(leaf)) return [store("to", leaf, `${base} ^ input.readBits(1)`)];
  if (!isPair(code)) return [store("to", leaf, choose("input.readBoolean()", readWhole(code, span), base))];
  const change =
    code.kind === "double" ? `readDoubleChange(input, ${lineArguments("to", leaf)})` : readWhole(code, span);
  return block("if (input.readBoolean())", [`${change};`, ...checkPair(code, span)], [copy("base", "to", leaf)]);
}

export function readBlock(leaves: readonly Leaf[]): Lines {
  const numbers = leaves.filter(isNumber);
  const general = leaves.flatMap((leaf) => named(readGeneral(leaf), leaf.place));
  const near = leaves.flatMap(readNear);
  if (numbers.length === 0) return block("if (input.readBoolean())", general, near);
  return [
    ...numbers.flatMap(declareLead),
    "const code = input.peek();",
    ...block(
      "if ((code & 0b11) !== 0b11)",
      ["const small = code & 1;", "let length = 1 + small;", ...near, "input.skip(length);"],
      ["input.skip(2);", ...general],
    ),
  ];
}
