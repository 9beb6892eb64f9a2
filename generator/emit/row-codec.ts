/** The bodies of the functions of a `RowCodec`. */
import { isBlob, isPair } from "../../runtime/wire/layout/leaves.js";
import { accessTest } from "./audiences.js";
import { Decoder } from "./decode.js";
import { readBlock, writeBlock } from "./delta.js";
import { type Role, captureRow } from "./encode.js";
import type { Layout } from "./layout.js";
import {
  checkPair,
  copy,
  differences,
  named,
  readWhole,
  slotIn,
  store,
  storeDefault,
  writeWhole,
  type Leaf,
} from "./leaves.js";
import type { Scope } from "./scope.js";
import { leavesIn, plainsIn } from "./shapes.js";
import { block, inlineList, type Lines, type Sparse } from "./syntax.js";

interface Section {
  /** Null if everybody sees it. */
  readonly condition: string | null;
  readonly blocks: readonly (readonly Leaf[])[];
  readonly leaves: readonly Leaf[];
}

/** What the templates of a row need. `readers` and `writers` are the members of its codec. */
export interface RowCode {
  readonly [part: string]: unknown;
  readonly readers: Sparse;
  readonly writers: Sparse;
}

function sectionsOf({ root, wire }: Layout, scope: Scope): Section[] {
  const byWord = new Map(leavesIn(root).map((leaf) => [leaf.word, leaf]));
  return wire.sections.map((section) => {
    const blocks = section.blocks.map((words) => words.map((word) => byWord.get(word)!));
    return { condition: accessTest(section.audience, scope), blocks, leaves: blocks.flat() };
  });
}

function ifVisible({ condition }: Section, visible: Lines, hidden: Lines = []): Lines {
  return condition === null ? visible : block(`if (${condition})`, visible, hidden);
}

function eachLeaf(leaves: readonly Leaf[], code: (leaf: Leaf) => Lines): Lines {
  return leaves.flatMap((leaf) => named(code(leaf), leaf.place));
}

function readWholeLeaf(leaf: Leaf): Lines {
  const { span } = slotIn("at", leaf);
  const read = readWhole(leaf.code, span);
  return isPair(leaf.code) ? [`${read};`, ...checkPair(leaf.code, span)] : [store("at", leaf, read)];
}

/** A lone block is the body of `writeDelta` itself. Several get a function each, which keeps them small enough to optimize. */
function deltaCode(sections: readonly Section[], scope: Scope): object {
  const [only, ...more] = sections;
  if (only?.condition === null && more.length === 0 && only.blocks.length === 1) {
    return { blocks: [], writeDelta: writeBlock(only.leaves), readDelta: readBlock(only.leaves) };
  }
  const blocks: object[] = [];
  const writeDelta: Lines = [];
  const readDelta: Lines = [];
  for (const section of sections) {
    const functions = section.blocks.map((leaves) => {
      const covers = [...new Set([leaves[0]!.name, leaves.at(-1)!.name])].join("To");
      const names = { writer: scope.reserve(`write${covers}Block`), reader: scope.reserve(`read${covers}Block`) };
      blocks.push({ ...names, write: writeBlock(leaves), read: readBlock(leaves) });
      return names;
    });
    const kept = eachLeaf(section.leaves, (leaf) => [copy("base", "to", leaf)]);
    writeDelta.push(
      ...ifVisible(
        section,
        functions.map(({ writer }) => `${writer}(out, rows, now, base, older, slope);`),
      ),
    );
    readDelta.push(
      ...ifVisible(
        section,
        functions.map(({ reader }) => `${reader}(input, rows, to, base, older, slope);`),
        kept,
      ),
    );
  }
  return { blocks, writeDelta, readDelta };
}

export function rowCodec(layout: Layout, scope: Scope, role: Role): RowCode {
  const leaves = leavesIn(layout.root);
  const sections = sectionsOf(layout, scope);
  const defaults = (leaf: Leaf): Lines => storeDefault("at", leaf);
  const visible = (code: (leaf: Leaf) => Lines, hidden: (leaf: Leaf) => Lines = () => []): Lines =>
    sections.flatMap((section) => ifVisible(section, eachLeaf(section.leaves, code), eachLeaf(section.leaves, hidden)));
  const { size } = layout.wire;
  const hasBytes = leaves.some(({ code }) => code.kind === "bytes");
  const sharesObjects = hasBytes || plainsIn(layout.root).length > 0 || layout.wire.syncables.some(({ item }) => item);
  const decoder = new Decoder(scope, "at", role === "entity" && sharesObjects, role);
  const apply = decoder.assignMembers(layout.root, "target");
  const functions = (...names: string[]): Sparse => Object.fromEntries(names.map((name) => [name, size > 0 && name]));
  return {
    readers: {
      size: size > 0 && String(size),
      blobs: inlineList(leaves.filter(({ code }) => isBlob(code)).map(({ word }) => word)),
      ...functions("fillDefaults", "capture", "readWhole", "readDelta"),
      apply: apply.length > 0 && "apply",
    },
    writers: functions("differs", "writeWhole", "writeDelta"),
    size,
    fillDefaults: eachLeaf(leaves, defaults),
    capture: captureRow(layout.root, scope, role),
    differs: visible((leaf) => [`if (${differences("a", "b", leaf).join(" || ")}) return true;`]),
    writeWhole: visible((leaf) => [writeWhole(leaf.code, slotIn("at", leaf))]),
    readWhole: visible(readWholeLeaf, defaults),
    ...deltaCode(sections, scope),
    apply,
  };
}
