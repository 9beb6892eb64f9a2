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

type NamedMark = Mark & { readonly name: string; readonly subject: string };

/** Reports an old name that two of these members, or two of these classes, claim, and those that trade names. */
export function checkOldNames(marks: readonly NamedMark[], problems: Problems): void {
  const heirs = new Map<string, NamedMark>();
  for (const mark of marks) {
    for (const name of oldNamesOf(mark)) {
      const rival = heirs.get(name);
      heirs.set(name, mark);
      if (rival === undefined) continue;
      const cause = `${rival.subject} and ${mark.subject} both have was: ${JSON.stringify(name)}.`;
      problems.report(optionNode(mark.optionsNode, "was"), cause, "Keep one, and fill the other in `migrate`.");
    }
  }
  for (const mark of marks) {
    const chain = new Set([mark]);
    for (const { name } of chain) chain.add(heirs.get(name) ?? mark);
    const ring = marks.filter((each) => chain.has(each));
    if (ring.length === 1 || ring[0] !== mark || heirs.get([...chain].at(-1)!.name) !== mark) continue;
    problems.report(
      optionNode(mark.optionsNode, "was"),
      `${ring.map(({ subject }) => subject).join(", ")} have each other's names in \`was\`, so a save from before the ` +
        "change would look like one from after it.",
      "Give one of them a name that none has had.",
    );
  }
}
