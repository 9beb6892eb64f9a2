/** The code that puts lag compensated fields back after a rewind, unless game code has written to them. */
import type { Shape } from "./shapes.js";
import { access, accessPath, block, type Lines } from "./syntax.js";

/** What templates/rewind.hbs needs for `hold`. */
export interface HoldLines {
  readonly hold: Lines;
  readonly mark: Lines;
  readonly restore: Lines;
}

/** `parts` are the shapes within `root` that a rewind assigns. */
export function holdLines(root: Shape, parts: readonly Shape[]): HoldLines {
  const lines: HoldLines = { hold: [], mark: [], restore: [] };
  const contains = (shape: Shape): boolean =>
    parts.includes(shape) || (shape.kind === "object" && shape.members.some(contains));
  const visit = (shape: Shape, holder: string): void => {
    if (shape.kind !== "object") return;
    for (const member of shape.members.filter(contains)) {
      const place = accessPath(holder, member.path.slice(shape.path.length));
      const isQuaternion = member.kind === "scalar" && member.type.kind === "quaternion";
      // The object itself is held, so that one which game code puts in its place is left as it is.
      const object = `part${member.name}`;
      if (isQuaternion || !parts.includes(member)) lines.hold.push(`const ${object} = ${place};`);
      if (isQuaternion)
        holdValues(
          lines,
          [..."xyzw"].map((key) => [access(object, key), `${member.name}$${key}`]),
        );
      else if (!parts.includes(member)) visit(member, object);
      else if (isMutable(member)) holdObject(lines, place, member.name);
      else holdValues(lines, [[place, member.name]]);
    }
  };
  visit(root, "target");
  return lines;
}

function isMutable(shape: Shape): boolean {
  return shape.kind !== "scalar" || shape.type.kind === "plain" || shape.type.kind === "bytes";
}

/** A write to one of these keeps them all. */
function holdValues({ hold, mark, restore }: HoldLines, values: readonly [place: string, name: string][]): void {
  for (const [place, name] of values) {
    hold.push(`const held${name} = ${place};`, `let value${name} = held${name};`);
    mark.push(`value${name} = ${place};`);
  }
  const isUnchanged = values.map(([place, name]) => `Object.is(${place}, value${name})`).join(" && ");
  const writes = values.map(([place, name]) => `${place} = held${name};`);
  restore.push(...block(`if (${isUnchanged})`, writes));
}

/** A rewind puts a new object in this place, and game code may write at any depth of it. */
function holdObject({ hold, mark, restore }: HoldLines, place: string, name: string): void {
  hold.push(`const held${name} = ${place};`, `let changed${name}: (now: unknown) => boolean;`);
  mark.push(`changed${name} = watch(${place});`);
  restore.push(`if (!changed${name}(${place})) ${place} = held${name};`);
}
