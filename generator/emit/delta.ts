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

function declareLead(leaf: NumberLeaf, base: string, older: string): string {
  const limit = stepLimit(leaf.code);
  return `const lead${leaf.name} = lead(${signed(leaf, `${base} - ${older}`)}, slope, ${labelled({ limit })});`;
}

/** A word that is read again after a call is fetched and checked again, so the writer holds them in locals. */
function declareVersions(leaf: NumberLeaf): string {
  const versions = ["now", "base", "older"].map((row) => `${row}${leaf.name} = ${slotIn(row, leaf).value}`);
  return `const ${versions.join(", ")};`;
}

function measure(leaf: NumberLeaf): Lines {
  const { name } = leaf;
  const miss = signed(leaf, `now${name} - base${name} - lead${name}`);
  return [declareLead(leaf, `base${name}`, `older${name}`), `const miss${name} = ${miss};`];
}

function spreadOf(numbers: readonly NumberLeaf[]): string {
  return chain(
    numbers.map(({ name }) => `Math.abs(miss${name})`),
    "|",
  );
}

function lineArguments(row: string, leaf: Leaf): string {
  return [slotIn(row, leaf).span, plus("base", leaf.word), plus("older", leaf.word), "slope"].join(", ");
}

/** A tiny block or a small one. No branch tells them apart, since a processor cannot foresee which it is. */
function writeNear(numbers: readonly NumberLeaf[], spread: string): Lines {
  const misses = numbers.flatMap(({ name, code }) => {
    // The length is that of `nearLength`, whose call the engine would not always inline.
    const lines = [
      `code |= (miss${name} & mask) << length;`,
      `length += 1 + small + ((miss${name} | small) & MISS_BIT);`,
    ];
    return code.motion === "glides" ? lines : block(`if (lead${name} !== 0)`, lines);
  });
  return [
    `const small = ${spread} >> 1;`,
    "const mask = TINY_MASK | (small << 2);",
    "let code = small;",
    "let length = 1 + small;",
    ...misses,
    "return out.writeBits(code, length);",
  ];
}

function writeGeneral(leaf: Leaf): Lines {
  const { code, name } = leaf;
  if (isNumber(leaf)) {
    const values = `now${name}, base${name}, lead${name}, miss${name}`;
    const call = `writeNumber(out, ${values}, ${labelled({ bits: bitsOf(leaf.code) })});`;
    if (leaf.code.motion === "glides") return [call];
    // Most such numbers stand still, and a call would cost more than their one bit.
    return block(`if ((lead${name} | miss${name}) === 0)`, ["out.writeBits(STILL_NUMBER, 1);"], [call]);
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
  const steps = stepping.map(({ name }) => `(now${name} ^ base${name}) | (older${name} ^ base${name})`);
  const conditions = ["((glideSpread >>> 2) | stepped) === 0", ...others.map(({ name }) => `!changed${name}`)];
  return [
    `const glideSpread = ${spreadOf(gliding)};`,
    `const stepped = ${chain(steps, "|")};`,
    `const steady = ${chain(conditions, "&&")};`,
    ...block("if (steady)", writeNear(gliding, "glideSpread")),
  ];
}

export function writeBlock(leaves: readonly Leaf[]): Lines {
  const numbers = leaves.filter(isNumber);
  const others = leaves.filter((leaf) => !isNumber(leaf));
  const gliding = numbers.filter(({ code }) => code.motion === "glides");
  const stepping = numbers.filter(({ code }) => code.motion === "steps");
  const measures = [
    ...others.map((leaf) => `const changed${leaf.name} = ${differences("now", "base", leaf).join(" || ")};`),
    ...numbers.map(declareVersions),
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
  return [
    ...measures,
    `const spread = ${spreadOf(numbers)};`,
    `const nearGuess = ${chain(conditions, "&&")};`,
    ...block("if (nearGuess)", writeNear(numbers, "spread")),
    "out.writeBits(GENERAL_BLOCK, MODE_BITS);",
    ...general,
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
    ...numbers.map((leaf) => declareLead(leaf, slotIn("base", leaf).value, slotIn("older", leaf).value)),
    "const code = input.peek();",
    ...block(
      "if ((code & GENERAL_BLOCK) !== GENERAL_BLOCK)",
      ["const small = code & SMALL_BLOCK;", "let length = 1 + small;", ...near, "input.skip(length);"],
      ["input.skip(MODE_BITS);", ...general],
    ),
  ];
}
