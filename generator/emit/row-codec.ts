/** The bodies of the functions of a `RowCodec`. */
import type { Audience } from "../../runtime/wire/access.js";
import { Decoder } from "./decode.js";
import { BLOCK_SIZE, readBlock, writeBlock } from "./delta.js";
import { captureRow } from "./encode.js";
import { ROLES, type Layout } from "./layout.js";
import {
  checkPair,
  copy,
  differences,
  isBlob,
  isPair,
  named,
  readWhole,
  slotIn,
  store,
  storeDefault,
  writeWhole,
  type Leaf,
} from "./leaves.js";
import type { Scope } from "./scope.js";
import { leavesIn, memberTypes } from "./shapes.js";
import { block, commentText, literal, type Lines } from "./syntax.js";

/** The leaves that one audience sees. No code spans two sections, so a hidden value cannot affect any bit. */
interface Section {
  /** Null if everybody sees it. */
  readonly condition: string | null;
  readonly leaves: Leaf[];
}

function conditionOf({ roles, groups }: Audience): string | null {
  const role = roles === ROLES.all ? [] : [`(sight.role & ${roles}) !== 0`];
  return [...role, ...groups.map((group) => `sight.groups[${group}] === true`)].join(" && ") || null;
}

function sectionsOf(layout: Layout): Section[] {
  const sections = new Map<string | null, Section>();
  for (const field of layout.fields) {
    const condition = conditionOf(field.audience);
    if (!sections.has(condition)) sections.set(condition, { condition, leaves: [] });
    sections.get(condition)!.leaves.push(...leavesIn(field.shape));
  }
  return [...sections.values()].filter(({ leaves }) => leaves.length > 0);
}

function blocksOf({ leaves }: Section): Leaf[][] {
  return Array.from({ length: Math.ceil(leaves.length / BLOCK_SIZE) }, (_, n) =>
    leaves.slice(n * BLOCK_SIZE, (n + 1) * BLOCK_SIZE),
  );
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
function deltaCode(sections: readonly Section[]): object {
  const [only, ...more] = sections;
  if (only?.condition === null && more.length === 0 && only.leaves.length <= BLOCK_SIZE) {
    return { blocks: [], writeDelta: writeBlock(only.leaves), readDelta: readBlock(only.leaves) };
  }
  const blocks: object[] = [];
  const writeDelta: Lines = [];
  const readDelta: Lines = [];
  for (const section of sections) {
    const indices = blocksOf(section).map((leaves) => {
      const places = new Set([leaves[0]!.place, leaves.at(-1)!.place]);
      const covers = commentText([...places].join(" to "));
      return blocks.push({ index: blocks.length, covers, write: writeBlock(leaves), read: readBlock(leaves) }) - 1;
    });
    const kept = eachLeaf(section.leaves, (leaf) => [copy("base", "to", leaf)]);
    writeDelta.push(
      ...ifVisible(
        section,
        indices.map((n) => `writeBlock${n}(out, rows, now, base, older, slope);`),
      ),
    );
    readDelta.push(
      ...ifVisible(
        section,
        indices.map((n) => `readBlock${n}(input, rows, to, base, older, slope);`),
        kept,
      ),
    );
  }
  return { blocks, writeDelta, readDelta };
}

/** What templates/row-codec.hbs needs. */
export function rowCodec(layout: Layout, scope: Scope): object {
  const leaves = leavesIn(layout.root);
  const sections = sectionsOf(layout);
  const defaults = (leaf: Leaf): Lines => storeDefault("at", leaf);
  const visible = (code: (leaf: Leaf) => Lines, hidden: (leaf: Leaf) => Lines = () => []): Lines =>
    sections.flatMap((section) => ifVisible(section, eachLeaf(section.leaves, code), eachLeaf(section.leaves, hidden)));
  return {
    members: memberTypes(layout.root, scope),
    size: layout.size,
    blobs: literal(leaves.filter(({ code }) => isBlob(code)).map(({ word }) => word)),
    fillDefaults: eachLeaf(leaves, defaults),
    capture: captureRow(layout.root, scope),
    differs: visible((leaf) => [`if (${differences("a", "b", leaf).join(" || ")}) return true;`]),
    writeWhole: visible((leaf) => [writeWhole(leaf.code, slotIn("at", leaf))]),
    readWhole: visible(readWholeLeaf, defaults),
    ...deltaCode(sections),
    apply: new Decoder(scope, "at").assignMembers(layout.root, "target"),
  };
}
