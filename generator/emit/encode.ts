/** Code that reads values from the game's objects: into the locals of `capture`, or straight onto the wire. */
import { isBlob } from "../../runtime/wire/layout/leaves.js";
import { SCRATCH, slotIn, store, wordAt, wordsOf, writeWhole, type Leaf } from "./leaves.js";
import type { Scope } from "./scope.js";
import {
  defaultOf,
  keyOf,
  leavesIn,
  typeOf,
  type AbsentShape,
  type ObjectShape,
  type ScalarShape,
  type Shape,
} from "./shapes.js";
import { access, block, chain, labelled, limit, quote, type Lines } from "./syntax.js";

/** What a row holds. */
export type Role = "entity" | "input";

function typeTest(shape: Shape, value: string): { condition: string; expected: string } {
  if (shape.kind === "scalar") return { condition: shape.scalar.test(value), expected: shape.scalar.expected };
  const isArray = shape.kind === "array" || (shape.kind === "object" && shape.form === "tuple");
  return { condition: `isObject(${value})`, expected: isArray ? "an array" : "an object" };
}

/** Declares `part<name>`: the object or nullable `value`, or its default if it has the wrong run-time type. */
function declareChecked(shape: ObjectShape | AbsentShape, value: string, scope: Scope): string {
  let { condition, expected } = typeTest(shape.kind === "absent" ? shape.inner : shape, value);
  if (shape.kind === "absent") {
    condition = `${value} === null || ${condition}`;
    expected += " or null";
  }
  const replaced = `misfit(guard, ${quote(shape.place)}, ${value}, ${quote(expected)}, ${labelled({ initial: defaultOf(shape, scope) })})`;
  return `const part${shape.name}: ${typeOf(shape, scope)} = ${condition} ? ${value} : ${replaced};`;
}

/** Reads a property once, since it may have a getter. */
function bind(shape: Shape, value: string, lines: Lines): string {
  if (/^\w+$/.test(value)) return value;
  lines.push(`const value${shape.name} = ${value};`);
  return `value${shape.name}`;
}

function isPacked({ leaves }: ScalarShape): boolean {
  return leaves.flatMap(wordsOf).length > 1;
}

function local(leaf: Leaf, word: number): string {
  return `${isBlob(leaf.code) ? "blob" : "word"}${leaf.wordNames[word - leaf.word]}`;
}

function captureScalar(shape: ScalarShape, value: string): Lines {
  const first = shape.leaves[0]!;
  if (!isPacked(shape)) {
    return [`const ${local(first, first.word)} = ${shape.scalar.encode(value, slotIn("from", first).value)};`];
  }
  const names = shape.leaves.flatMap((leaf) => leaf.wordNames);
  return [shape.scalar.encode(value), ...names.map((name, index) => `const word${name} = scratch[${index}]!;`)];
}

function refuseSubclasses({ struct, place }: ObjectShape, value: string, scope: Scope): Lines {
  if (!struct?.subclasses) return [];
  const tests = struct.subclasses.map((each) => `(${value} as object) instanceof ${scope.class(each)}`);
  const expected = `a ${struct.name} and no subclass, because it is interpolated, rewound or a position`;
  return [`if (${tests.join(" || ")}) guard.misfit(${quote(place)}, ${value}, ${quote(expected)});`];
}

function captureShape(shape: Shape, source: string, scope: Scope, role: Role, checked: boolean): Lines {
  if (leavesIn(shape).length === 0) return [];
  const lines: Lines = [];
  const value = bind(shape, source, lines);
  if (shape.kind === "scalar") return [...lines, ...captureScalar(shape, value)];
  if (shape.kind === "array") throw new Error(`${shape.place} is an array, which a row cannot hold`);
  if (shape.kind === "absent" && shape.isUnset) {
    const given = `${value} === undefined ? ${defaultOf(shape.inner, scope)} : ${value}`;
    // The server trusts the types of an input, so there the default stands in.
    const isSet = role === "input" ? "1" : `${value} === undefined ? 0 : 1`;
    const inner = captureShape(shape.inner, given, scope, role, false);
    return [...lines, `const word${shape.presence.name} = ${isSet};`, ...inner];
  }
  if (!checked) lines.push(declareChecked(shape, value, scope));
  const part = checked ? value : `part${shape.name}`;
  if (shape.kind === "object")
    return [...lines, ...refuseSubclasses(shape, part, scope), ...captureMembers(shape, part, scope, role)];
  // While it is null, its inner words keep their defaults.
  const inner = captureShape(shape.inner, `${part} ?? ${defaultOf(shape.inner, scope)}`, scope, role, true);
  return [...lines, `const word${shape.presence.name} = ${part} === null ? 0 : 1;`, ...inner];
}

function captureMembers(shape: ObjectShape, object: string, scope: Scope, role: Role): Lines {
  return shape.members.flatMap((member) => captureShape(member, access(object, keyOf(member)), scope, role, false));
}

/** The body of `RowCodec.capture`. */
export function captureRow(root: ObjectShape, scope: Scope, role: Role): Lines {
  const words = leavesIn(root).flatMap((leaf) =>
    wordsOf(leaf).map((word) => ({ leaf, word, name: local(leaf, word) })),
  );
  if (words.length === 0) return [];
  const same = words.map(({ leaf, word, name }) =>
    isBlob(leaf.code) ? `sameBlob(${name}, ${slotIn("from", leaf).value})` : `${name} === ${wordAt("from", word)}`,
  );
  const hasLengths = words.some(({ leaf }) => isBlob(leaf.code));
  return [
    ...(role === "input" && hasLengths ? ["guard = toServer(guard);"] : []),
    ...captureMembers(root, "source", scope, role),
    "",
    `const unchanged = ${chain(same, "&&")};`,
    "if (unchanged) return false;",
    ...words.map(({ leaf, word, name }) => store("to", { ...leaf, word }, name)),
    "return true;",
  ];
}

function writeScalar(shape: ScalarShape, value: string): Lines {
  const { leaves, scalar } = shape;
  if (isPacked(shape)) {
    const writes = leaves.map(({ code }, index) =>
      writeWhole(code, { value: `scratch[${index}]!`, span: SCRATCH }, true),
    );
    return [scalar.encode(value), ...writes];
  }
  const leaf = leaves[0]!;
  const name = local(leaf, leaf.word);
  const known = leaf.code.kind === "plain" ? `knownPart(out, ${leaf.code.type})` : undefined;
  return [`const ${name} = ${scalar.encode(value, known)};`, writeWhole(leaf.code, { value: name, span: "" }, true)];
}

/** Writes a value by itself. A struct is left to the function in its own file, unless it is the root. */
export function writeShape(shape: Shape, source: string, scope: Scope, checked: boolean = false): Lines {
  if (shape.kind === "object" && shape.struct)
    return [`${scope.structCodec(shape.struct)}.write(out, ${source}, guard);`];
  if (leavesIn(shape).length === 0 && shape.kind === "object") return [];
  const lines: Lines = [];
  const value = bind(shape, source, lines);
  if (shape.kind === "scalar") return [...lines, ...writeScalar(shape, value)];
  if (shape.kind === "array") {
    const items = `items${shape.name}`;
    const each = writeShape(shape.item, `item${shape.name}`, scope);
    return [
      ...lines,
      `const ${items} = fitItems(guard, ${quote(shape.place)}, ${value}, ${labelled({ maxItems: limit(shape.maxItems) })});`,
      `out.writeCount(${items}.length);`,
      ...(each.length > 0 ? block(`for (const item${shape.name} of ${items})`, each) : []),
    ];
  }
  if (shape.kind === "absent" && shape.isUnset) {
    const isSet = `writeIsSet(out, guard, ${quote(shape.place)}, ${value})`;
    return [...lines, ...block(`if (${isSet})`, writeShape(shape.inner, value, scope))];
  }
  const trusted = checked || (shape.kind === "absent" && shape.absent === "undefined");
  if (!trusted) lines.push(declareChecked(shape, value, scope));
  const part = trusted ? value : `part${shape.name}`;
  if (shape.kind === "object") {
    return [...lines, ...shape.members.flatMap((member) => writeShape(member, access(part, keyOf(member)), scope))];
  }
  const present = `${part} !== ${shape.absent}`;
  const inner = writeShape(shape.inner, part, scope, shape.absent === "null");
  return [...lines, `out.writeBoolean(${present});`, ...block(`if (${present})`, inner)];
}
