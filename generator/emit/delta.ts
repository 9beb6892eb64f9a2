/** The twin functions that write and read one block of a delta. docs/wire-values.md lays out the code. */
import type { WordCode } from "../../runtime/wire/layout/layout.js";
import { bitsOf, isGuessed, isPair, stepLimit } from "../../runtime/wire/layout/leaves.js";
import {
  checkPair,
  checkWord,
  copy,
  differences,
  named,
  readWhole,
  slotIn,
  store,
  writeWhole,
  type Code,
  type Leaf,
} from "./leaves.js";
import { block, chain, choose, labelled, limit, plus, type Lines } from "./syntax.js";

type NumberLeaf = Leaf & { readonly code: WordCode };

function isNumber(leaf: Leaf): leaf is NumberLeaf {
  return isGuessed(leaf.code);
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
  const limit = stepLimit(leaf.code);
  return [`const lead${leaf.name} = lead(${step}, slope, ${labelled({ limit })});`];
}

function declareMiss(leaf: NumberLeaf): string {
  const miss = `${slotIn("now", leaf).value} - ${slotIn("base", leaf).value} - lead${leaf.name}`;
  return `const miss${leaf.name} = ${signed(leaf, miss)};`;
}

function lineArguments(row: string, leaf: Leaf): string {
  return [slotIn(row, leaf).span, plus("base", leaf.word), plus("older", leaf.word), "slope"].join(", ");
}

function writeNear(leaf: NumberLeaf): Lines {
  const miss = `miss${leaf.name}`;
  const lines = [`code |= (${miss} & mask) << length;`, `length += nearLength(${miss}, small);`];
  return leaf.code.motion === "glides" ? lines : block(`if (lead${leaf.name} !== 0)`, lines);
}

function writeGeneral(leaf: Leaf): Lines {
  const { code, name } = leaf;
  if (isNumber(leaf)) {
    const values = `${slotIn("now", leaf).value}, ${slotIn("base", leaf).value}, lead${name}, miss${name}`;
    return [`writeNumber(out, ${values}, ${labelled({ bits: bitsOf(leaf.code) })});`];
  }
  if (isFlag(leaf)) return [`out.writeBoolean(changed${name});`];
  if (code.kind === "plain" || code.kind === "bytes") {
    const versions = `${slotIn("now", leaf).value}, ${slotIn("base", leaf).value}`;
    const call =
      code.kind === "plain" ? `writePlainChange(out, ${code.type}, ${versions})` : `writeBytesChange(out, ${versions})`;
    return [`if (writeFlag(out, changed${name})) ${call};`];
  }
  const change =
    code.kind === "double"
      ? `writeDoubleChange(out, ${lineArguments("now", leaf)});`
      : writeWhole(code, slotIn("now", leaf));
  return [`if (writeFlag(out, changed${name})) ${change}`];
}

/** Most blocks of most states have nothing but a steady glide, which takes few comparisons to tell. */
function writeSteady(gliding: readonly NumberLeaf[], stepping: readonly NumberLeaf[], others: readonly Leaf[]): Lines {
  const conditions = [
    ...gliding.map(({ name }) => `(miss${name} + 1) >>> 0 < 3`),
    ...stepping.flatMap((leaf) =>
      ["now", "older"].map((row) => `${slotIn(row, leaf).value} === ${slotIn("base", leaf).value}`),
    ),
    ...others.map(({ name }) => `!changed${name}`),
  ];
  const codes = gliding.flatMap(({ name }) => [
    `code |= (miss${name} & TINY_MASK) << length;`,
    `length += 1 + (miss${name} & MISS_BIT);`,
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
    ...others.map((leaf) => `const changed${leaf.name} = ${differences("now", "base", leaf).join(" || ")};`),
    ...gliding.flatMap(measure),
    ...(gliding.length > 0 && stepping.length > 1 ? writeSteady(gliding, stepping, others) : []),
    ...stepping.flatMap(measure),
  ];
  const general = leaves.flatMap(writeGeneral);
  if (numbers.length === 0) {
    const changed = chain(
      others.map(({ name }) => `changed${name}`),
      "||",
    );
    return [...measures, `if (!writeFlag(out, ${changed})) return;`, ...general];
  }
  const conditions = [
    "spread >>> 2 === 0",
    ...stepping.map(({ name }) => `(miss${name} === 0 || lead${name} !== 0)`),
    ...others.map(({ name }) => `!changed${name}`),
  ];
  const near = [
    "const small = spread >> 1;",
    "const mask = small === 0 ? TINY_MASK : SMALL_MASK;",
    "let code = small;",
    "let length = 1 + small;",
    ...numbers.flatMap(writeNear),
    "out.writeBits(code, length);",
  ];
  return [
    ...measures,
    `const spread = ${chain(
      numbers.map(({ name }) => `Math.abs(miss${name})`),
      "|",
    )};`,
    `const nearGuess = ${chain(conditions, "&&")};`,
    ...block("if (nearGuess)", near, ["out.writeBits(GENERAL_BLOCK, MODE_BITS);", ...general]),
  ];
}

function readNear(leaf: Leaf): Lines {
  const kept = copy("base", "to", leaf);
  if (!isNumber(leaf)) return [kept];
  const { code, name } = leaf;
  const lines = [
    `const miss${name} = nearMiss(code >> length, small);`,
    `length += nearLength(miss${name}, small);`,
    store(
      "to",
      leaf,
      checkWord(code, `(${slotIn("base", leaf).value} + lead${name} + miss${name})${code.wraps ? "" : " | 0"}`),
    ),
  ];
  return code.motion === "glides" ? lines : block(`if (lead${name} !== 0)`, lines, [kept]);
}

function readChanged(code: Code, base: string, span: string): string {
  if (code.kind === "plain") return `readPlainChange(input, ${code.type}, ${base})`;
  if (code.kind !== "bytes") return readWhole(code, span);
  return `readBytesChange(input, ${base}, ${labelled({ maxLength: limit(code.maxLength) })})`;
}

function readGeneral(leaf: Leaf): Lines {
  const { code } = leaf;
  const base = slotIn("base", leaf).value;
  const { span } = slotIn("to", leaf);
  if (isNumber(leaf)) {
    const word = `readNumber(input, ${base}, lead${leaf.name}, ${labelled({ bits: bitsOf(leaf.code) })})`;
    return [store("to", leaf, checkWord(leaf.code, word))];
  }
  if (isFlag(leaf)) return [store("to", leaf, `${base} ^ input.readBits(1)`)];
  if (!isPair(code)) {
    return [store("to", leaf, choose("input.readBoolean()", readChanged(code, base, span), base))];
  }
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
      "if ((code & GENERAL_BLOCK) !== GENERAL_BLOCK)",
      ["const small = code & SMALL_BLOCK;", "let length = 1 + small;", ...near, "input.skip(length);"],
      ["input.skip(MODE_BITS);", ...general],
    ),
  ];
}
