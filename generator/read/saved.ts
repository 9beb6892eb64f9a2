/** `@saved()` fields, and the option `was`. */
import type { FieldModel } from "../model.js";
import { readField } from "./fields.js";
import type { Holder } from "./holder.js";
import type { Mark, MemberMark } from "./marks.js";
import { optionNode } from "./options.js";
import { type Problems, SchemaError } from "./problems.js";

const SYNCABLE_KINDS = ["list", "set", "map", "syncable"];

export function oldNamesOf(mark: Mark | undefined): string[] {
  return [mark?.options?.was ?? []].flat() as string[];
}

export function readSavedField(mark: MemberMark, holder: Holder): FieldModel {
  const field = readField(mark, holder);
  if (!SYNCABLE_KINDS.includes(field.type.kind)) return field;
  const cause = `${mark.subject} has @saved, but holds a syncable, which works only in a synced field.`;
  throw new SchemaError(mark.node.name, cause, "Mark it with @sync(), which is saved too, or hold plain data.");
}

/** Reports an old name that two of these members, or two of these classes, claim. */
export function checkOldNames(marks: readonly (Mark & { readonly subject: string })[], problems: Problems): void {
  const claims = new Map<string, string>();
  for (const mark of marks) {
    for (const name of oldNamesOf(mark)) {
      const rival = claims.get(name);
      claims.set(name, mark.subject);
      if (rival === undefined) continue;
      const cause = `${rival} and ${mark.subject} both have was: ${JSON.stringify(name)}.`;
      problems.report(optionNode(mark.optionsNode, "was"), cause, "Keep one, and fill the other in `migrate`.");
    }
  }
}
