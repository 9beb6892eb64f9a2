/** The members of a recorded class, as a tree of names that the present class can be matched against. */
import { escapeKey } from "../../saves/tags.js";
import { admits } from "../../wire/access.js";
import type { ClassLayout, ValueLayout } from "../../wire/layout/layout.js";
import type { FieldValues, RecordedEntity } from "./recorded-entity.js";
import { objectJson } from "./recorded-values.js";

export interface RecordedMember {
  /** The names of its holders, and then its own. */
  readonly path: readonly string[];
  /** The index of a collection among the syncables. */
  readonly collection?: number;
  /** Set for a syncable or a struct. */
  readonly members?: readonly RecordedMember[];
  readonly isNumber?: boolean;
  /** In the form of a save, or `undefined` while it is hidden. */
  valueIn(values: FieldValues, entity: RecordedEntity): unknown;
}

const NUMBER_KINDS = ["integer", "quantized", "angle", "float"];

export function nameOf({ path }: { readonly path: readonly string[] }): string {
  return path.at(-1)!;
}

export function isHeldBy(holder: readonly string[], path: readonly string[]): boolean {
  return path.length === holder.length + 1 && holder.every((name, depth) => path[depth] === name);
}

function valueMember(path: readonly string[], layout: ValueLayout, valueIn: RecordedMember["valueIn"]): RecordedMember {
  if (layout.kind !== "object") return { path, valueIn, isNumber: NUMBER_KINDS.includes(layout.kind) };
  const members = layout.members.map(({ name, value }) =>
    valueMember(
      [...path, name],
      value,
      (values, entity) => (valueIn(values, entity) as Record<string, unknown> | undefined)?.[escapeKey(name)],
    ),
  );
  return { path, valueIn, members };
}

/** The fields and syncables that the member at `holder` has, or with no path the entity itself. */
export function recordedMembers(layout: ClassLayout, holder: readonly string[] = []): RecordedMember[] {
  const fields = layout.fields.flatMap(({ path, value }, index) =>
    isHeldBy(holder, path) ? valueMember(path, value, (values) => values.fields[index]) : [],
  );
  const syncables = layout.syncables.flatMap(({ path, kind, audience }, index): RecordedMember | [] => {
    if (!isHeldBy(holder, path)) return [];
    const members = recordedMembers(layout, path);
    const valueIn: RecordedMember["valueIn"] = (values, entity) => {
      if (!admits(audience, entity.access)) return undefined;
      const collection = entity.collections[index];
      return collection?.json ?? objectJson(members.map((each) => [nameOf(each), each.valueIn(values, entity)]));
    };
    return kind === "syncable" ? { path, valueIn, members } : { path, valueIn, collection: index };
  });
  return [...fields, ...syncables];
}
