/** The code that puts lag compensated fields back after a rewind, unless game code has written to them. */
import type { Shape } from "./shapes.js";
import { access, accessPath, block, type Lines, literal } from "./syntax.js";

/** What templates/rewind.hbs needs for `hold`, `mark` and `restore`. */
export interface HoldLines {
  readonly hold: Lines;
  /** Of the record that `hold` returns. Closures in its place would cost twice as much. */
  readonly members: Lines;
  /** The declarations of those members. */
  readonly types: Lines;
  readonly mark: Lines;
  readonly restore: Lines;
}

/** `parts` are the shapes within `root` that a rewind assigns. */
export function holdLines(root: Shape, parts: readonly Shape[]): HoldLines {
  const lines: HoldLines = { hold: [], members: [], types: [], mark: [], restore: [] };
  const contains = (shape: Shape): boolean =>
    parts.includes(shape) || (shape.kind === "object" && shape.members.some(contains));
  const visit = (shape: Shape, holder: string, holderType: string): void => {
    if (shape.kind !== "object") return;
    for (const member of shape.members.filter(contains)) {
      const path = member.path.slice(shape.path.length);
      const place = accessPath(holder, path);
      const type = holderType + path.map((key) => `[${literal(key)}]`).join("");
      const isQuaternion = member.kind === "scalar" && member.type.kind === "quaternion";
      // The object itself is held, so that one which game code puts in its place is left as it is.
      const object = `part${member.name}`;
      if (isQuaternion || !parts.includes(member)) {
        lines.hold.push(`const ${object} = ${place};`);
        lines.members.push(`${object},`);
        lines.types.push(`${object}: ${type};`);
      }
      if (isQuaternion)
        holdValues(
          lines,
          "number",
          [..."xyzw"].map((key) => [access(object, key), `${member.name}$${key}`]),
        );
      else if (!parts.includes(member)) visit(member, object, type);
      else if (isMutable(member)) holdObject(lines, type, place, member.name);
      else holdValues(lines, type, [[place, member.name]]);
    }
  };
  visit(root, "target", "Fields");
  return lines;
}

function isMutable(shape: Shape): boolean {
  return shape.kind !== "scalar" || shape.type.kind === "plain" || shape.type.kind === "bytes";
}

/** How `mark` and `restore` reach a place that `hold` reaches from `target` or from one of its locals. */
function later(place: string): string {
  return place.startsWith("target") ? place : `held.${place}`;
}

/** A write to one of these keeps them all. */
function holdValues(lines: HoldLines, type: string, values: readonly [place: string, name: string][]): void {
  const { members, types, mark, restore } = lines;
  for (const [place, name] of values) {
    members.push(`present${name}: ${place},`, `past${name}: ${place},`);
    types.push(`present${name}: ${type};`, `past${name}: ${type};`);
    mark.push(`held.past${name} = ${later(place)};`);
  }
  const isUnchanged = values.map(([place, name]) => `Object.is(${later(place)}, held.past${name})`).join(" && ");
  const writes = values.map(([place, name]) => `${later(place)} = held.present${name};`);
  restore.push(...block(`if (${isUnchanged})`, writes));
}

/** A rewind puts a new object in this place, and game code may write at any depth of it. */
function holdObject({ members, types, mark, restore }: HoldLines, type: string, place: string, name: string): void {
  members.push(`present${name}: ${place},`, `changed${name}: null,`);
  types.push(`present${name}: ${type};`, `changed${name}: ReturnType<Watch> | null;`);
  mark.push(`held.changed${name} = watch(${later(place)});`);
  restore.push(`if (!held.changed${name}!(${later(place)})) ${later(place)} = held.present${name};`);
}
