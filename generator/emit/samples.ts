/** The codecs that deal in plain numbers, not words: exact values, views and rewinds. */
import type { SampleKind } from "../../runtime/world/schema/protocol.js";
import { exactWidth, valuesIn } from "../../runtime/wire/layout/leaves.js";
import { Decoder } from "./decode.js";
import { holdLines } from "./hold.js";
import type { Layout } from "./layout.js";
import { slotIn } from "./leaves.js";
import type { Scope } from "./scope.js";
import { keyOf, scalarsIn, shapesIn, type ScalarShape, type Shape } from "./shapes.js";
import { accessPath, block, labelled, memberName, objectLiteral, plus, type Lines } from "./syntax.js";

const BLENDS = { linear: "blendLinear", angle: "blendAngle" } as const;

function kindOf({ type }: ScalarShape): SampleKind {
  return type.kind === "angle" || type.kind === "quaternion" ? type.kind : "linear";
}

function widthOf(shape: ScalarShape): number {
  return shape.type.kind === "quaternion" ? 4 : 1;
}

/** Each scalar with the index of its first number. */
function numbered(shapes: readonly ScalarShape[]): { count: number; parts: [ScalarShape, number][] } {
  let count = 0;
  const parts = shapes.map((shape): [ScalarShape, number] => [shape, (count += widthOf(shape)) - widthOf(shape)]);
  return { count, parts };
}

function sampleSource(shape: ScalarShape, index: string): string {
  const value = accessPath("source", shape.path, true);
  const { unrounded, initial } = shape.scalar;
  return unrounded
    ? `out[${index}] = ${unrounded(value)};`
    : `sampleQuaternion(${value}, ${initial}, out, ${labelled({ at: index })});`;
}

function exactScalars({ fields, wire }: Layout): ScalarShape[] {
  return wire.fields.flatMap(({ exact, value }, index) => {
    const scalars = exact[0] === exact[1] ? [] : valuesIn(value).filter((one) => "codes" in one && !("inner" in one));
    return scalarsIn(fields[index]!.shape).filter((_, n) => scalars[n] && exactWidth(scalars[n]) > 0);
  });
}

/** What templates/exact.hbs needs, or null if there are no such numbers. */
export function exactCodec(layout: Layout): { count: number; capture: Lines; apply: Lines } | null {
  const { count, parts } = numbered(exactScalars(layout));
  if (count === 0) return null;
  const unlessNull = (shape: ScalarShape, root: string, line: string, otherwise: Lines = []): Lines => {
    const path = shape.mayBeUnset ? shape.path : shape.nullable;
    return path ? block(`if (${accessPath(root, path, true)} != null)`, [line], otherwise) : [line];
  };
  return {
    count,
    capture: parts.flatMap(([shape, index]) =>
      unlessNull(shape, "source", sampleSource(shape, String(index)), [
        `out.fill(${labelled({ value: 0, start: index, end: index + widthOf(shape) })});`,
      ]),
    ),
    apply: parts.flatMap(([shape, index]) => {
      const target = accessPath("target", shape.path);
      return unlessNull(
        shape,
        "target",
        widthOf(shape) > 1
          ? `setQuaternion(${target}, values, ${labelled({ at: index })});`
          : `${target} = values[${index}]!;`,
      );
    }),
  };
}

/** A value under a nullable has nothing to blend with when it appears. */
function blends(shape: Shape): boolean {
  if (shape.kind !== "scalar" || !shape.interpolated || shape.nullable) return false;
  return shape.scalar.unrounded !== undefined || shape.type.kind === "quaternion";
}

function isInView(shape: Shape): boolean {
  return shapesIn(shape).some(blends);
}

/** In a tuple, null holds the place of an item that does not blend. */
function viewType(shape: Shape, modifier: string): string {
  if (!isInView(shape)) return "null";
  if (shape.kind === "absent") return viewType(shape.inner, modifier);
  if (shape.kind !== "object")
    return shape.kind === "scalar" && widthOf(shape) === 1 ? "number" : modifier ? "Readonly<Rotation>" : "Rotation";
  if (shape.form === "tuple")
    return `${modifier}[${shape.members.map((member) => viewType(member, modifier)).join(", ")}]`;
  return `{ ${viewMembers(shape.members, modifier).join("; ")} }`;
}

export function viewMembers(members: readonly Shape[], modifier: string): string[] {
  return members
    .filter(isInView)
    .map((member) => `${modifier}${memberName(keyOf(member))}: ${viewType(member, modifier)}`);
}

function blankView(shape: Shape): string {
  if (!isInView(shape)) return "null";
  if (shape.kind === "absent") return blankView(shape.inner);
  if (shape.kind === "scalar") return widthOf(shape) > 1 ? "{ x: 0, y: 0, z: 0, w: 1 }" : shape.scalar.initial;
  const members = shape.kind === "object" ? shape.members : [];
  if (shape.kind === "object" && shape.form === "tuple") return `[${members.map(blankView).join(", ")}]`;
  return objectLiteral(members.filter(isInView).map((member) => [keyOf(member), blankView(member)]));
}

function decoded(shape: ScalarShape, row: string): string {
  return shape.scalar.decode(slotIn(row, shape.leaves[0]!));
}

/** What templates/view.hbs needs, or null if nothing is interpolated. */
export function viewCodec(layout: Layout): (Record<string, unknown> & { parts: string }) | null {
  const byField = layout.fields.map(({ shape }) => scalarsIn(shape).filter(blends));
  const { count, parts } = numbered(byField.flat());
  if (count === 0) return null;
  return {
    members: viewMembers(layout.root.members, "readonly "),
    mutableMembers: viewMembers(layout.root.members, "").join("; "),
    parts: byField
      .flatMap((shapes, field) =>
        shapes.flatMap((shape) => Array<string>(widthOf(shape)).fill(`["${kindOf(shape)}", ${labelled({ field })}]`)),
      )
      .join(", "),
    blank: blankView(layout.root),
    sampleEntity: parts.map(([shape, index]) => sampleSource(shape, plus("at", index))),
    sampleRow: parts.map(([shape, index]) =>
      shape.type.kind === "quaternion"
        ? `unpackQuaternion(${slotIn("row", shape.leaves[0]!).span}, ${labelled({ bits: shape.type.bits })}, out, ${plus("at", index)});`
        : `out[${plus("at", index)}] = ${decoded(shape, "row")};`,
    ),
    blend: parts.map(([shape, index]) => {
      const target = accessPath("view", shape.path);
      const kind = kindOf(shape);
      if (kind === "quaternion")
        return `blendQuaternion(${target}, samples, ${labelled({ from: index, to: count + index })}, fraction);`;
      return `${target} = ${BLENDS[kind]}(samples[${index}]!, samples[${count + index}]!, fraction);`;
    }),
  };
}

/** Scalars, and nullables as wholes: a rewind gives those new objects and leaves the present ones untouched. */
function rewoundParts(shape: Shape): Shape[] {
  if (shape.kind === "object") return shape.members.flatMap(rewoundParts);
  return shapesIn(shape).some((one) => one.lagCompensated) ? [shape] : [];
}

/** Gives byte arrays and plain data to the helpers that spare a large value the work. */
class PastDecoder extends Decoder {
  protected override decode(shape: ScalarShape, lines: Lines, present: string | undefined): string {
    const leaf = shape.leaves[0]!;
    const { code, word } = leaf;
    if (code.kind !== "bytes" && code.kind !== "plain") return super.decode(shape, lines, present);
    const { value } = slotIn("from", leaf);
    // Inside a nullable, what is there is a new object's default.
    const own = present === accessPath("target", shape.path) ? `, ${present}` : "";
    if (code.kind === "bytes") return `pastBytes(${value}${own})`;
    return `pastPlain(target, ${labelled({ word })}, ${code.type}, ${value}, resolver${own})`;
  }
}

function rewindPart(shape: Shape, decoder: Decoder): Lines {
  const target = accessPath("target", shape.path);
  if (shape.kind === "absent" && shape.isUnset) {
    return block(`if (${decoder.isPresent(shape)})`, rewindPart(shape.inner, decoder), [`${target} = undefined;`]);
  }
  if (shape.kind !== "scalar") {
    const lines: Lines = [];
    const value = decoder.create(shape, lines);
    return [...lines, `${target} = ${value};`];
  }
  if (!blends(shape)) return decoder.assign(shape, target);
  if (shape.type.kind !== "quaternion") {
    const blend = BLENDS[kindOf(shape) as keyof typeof BLENDS];
    return [`${target} = ${blend}(${decoded(shape, "from")}, ${decoded(shape, "to")}, fraction);`];
  }
  const leaf = shape.leaves[0]!;
  return [
    `rewindQuaternion(${target}, ${slotIn("from", leaf).span}, ${plus("to", leaf.word)}, ${labelled({ bits: shape.type.bits })}, fraction);`,
  ];
}

/** What templates/rewind.hbs needs, or null if nothing is lag compensated. */
export function rewindCodec(layout: Layout, scope: Scope): object | null {
  const parts = rewoundParts(layout.root);
  if (parts.length === 0) return null;
  const decoder = new PastDecoder(scope, "from");
  return {
    ...holdLines(layout.root, parts),
    rewind: parts.flatMap((shape) => rewindPart(shape, decoder)),
  };
}
