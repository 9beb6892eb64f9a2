import type { FieldModel } from "../model.js";
import type { Mark } from "./marks.js";
import type { Members } from "./members.js";
import { isNumeric } from "./number-types.js";
import { optionNode } from "./options.js";
import { SchemaError, Skipped } from "./problems.js";

type FieldType = FieldModel["type"];
type Parts = readonly { readonly name: string; readonly type: FieldType }[];

function partsOf(type: FieldType | undefined): Parts {
  if (type?.kind === "struct") return type.struct.fields;
  if (type?.kind === "syncable") return type.fields;
  if (type?.kind === "foreign") return type.members;
  return type?.kind === "tuple" ? type.items.map((item, index) => ({ name: String(index), type: item })) : [];
}

function typeAt(parts: Parts, [first, ...rest]: readonly string[]): FieldType | undefined {
  const type = parts.find(({ name }) => name === first)?.type;
  return rest.length > 0 ? typeAt(partsOf(type), rest) : type;
}

/** The paths to the coordinates of a field that holds a whole position. */
function axesOf(path: readonly string[], fields: Parts): (readonly string[])[] {
  const type = typeAt(fields, path);
  const names = partsOf(type).map(({ name }) => name);
  const axes = type?.kind === "tuple" ? names : ["x", "y", "z"].filter((axis) => names.includes(axis));
  return axes.map((axis) => [...path, axis]);
}

/** Turns the `position` option of `mark` into property paths of the entity called `entity`. */
export function readPosition(mark: Mark, entity: string, { fields, declared }: Members): (readonly string[])[] {
  const names = [mark.options!.position as string | readonly string[]].flat();
  const written = names.map((name) => name.split("."));
  const isUnread = (name: string | undefined): boolean =>
    declared.members.some((member) => member.name === name && member.marker === "sync") &&
    !fields.some((field) => field.name === name);
  if (written.some(([name]) => isUnread(name))) throw new Skipped();

  const refuse = (cause: string): SchemaError =>
    new SchemaError(
      optionNode(mark.optionsNode, "position"),
      `The position of ${entity} ${cause}.`,
      'Name two or three @sync numbers, as in ["x", "y"] or ["pos.x", "pos.z"], or one @sync field that has x and y.',
    );
  const paths = written.length === 1 ? axesOf(written[0]!, fields) : written;
  if (paths.length < 2 || paths.length > 3) {
    throw refuse(
      written.length === 1
        ? `names ${names[0]}, which is not a synced field with two or three coordinates`
        : `has ${paths.length} coordinates`,
    );
  }
  for (const path of paths) {
    const type = typeAt(fields, path);
    if (!type || !isNumeric(type)) throw refuse(`names ${path.join(".")}, which is not a synced number`);
  }
  return paths;
}
