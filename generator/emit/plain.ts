/** Declares the `PlainType` of plain data: its layout, its classes, and a comparison for each of its types. */
import { classesNamedBy, typesIn } from "../../runtime/description/types.js";
import type { PlainLayout } from "../../runtime/wire/layout/layout.js";
import type { PlainData } from "../../runtime/world/schema/description.js";
import type { Constant } from "../model.js";
import { Comparisons } from "./plain-comparisons.js";
import type { Scope } from "./scope.js";
import { inlineList, limit, literal, objectLiteral, sparseObject, tallList, tallObject } from "./syntax.js";

/** Only saves and recordings go by the names in an enum. */
const UNREAD_KEYS = ["names", "enumName"];

export function hasReferences(data: PlainData): boolean {
  return typesIn(data).some(({ kind }) => kind === "reference");
}

/** An object literal of classes by their names in the description, unless there are none. */
export function classTable(names: readonly string[], scope: Scope): string | undefined {
  return names.length === 0
    ? undefined
    : sparseObject(Object.fromEntries(names.map((name) => [name, scope.class(name)])));
}

function isEmpty(member: unknown): boolean {
  return member === null || (Array.isArray(member) && member.length === 0);
}

/** A part of the layout, with only what the runtime reads. */
function spell(part: unknown, key?: string): string {
  if (key === "maxItems" || key === "maxLength") return limit(part as number);
  if (Array.isArray(part)) return `[${part.map((item) => spell(item)).join(", ")}]`;
  if (typeof part !== "object") return literal(part as Constant);
  const read = Object.entries(part!).filter(([name, member]) => !isEmpty(member) && !UNREAD_KEYS.includes(name));
  return objectLiteral(read.map(([name, member]) => [name, spell(member, name)]));
}

/** Returns the name. Members of one file that have equal types share it. */
export function declarePlain(data: PlainData, layout: PlainLayout, stem: string, scope: Scope): string {
  return scope.block(JSON.stringify(layout), `${stem}Type`, (name) => {
    const comparisons = new Comparisons(layout, name, stem, scope);
    const classes = typesIn(data).flatMap((type) => (type.kind === "reference" ? type.classes : classesNamedBy(type)));
    const table = tallObject({
      root: spell(layout.root),
      types: tallList(layout.types.map((type) => spell(type))),
      initial: layout.initial !== undefined && literal(layout.initial as Constant),
    });
    const code = {
      classes: classTable(classes, scope),
      same: inlineList(comparisons.names),
      samePage: comparisons.pageTable,
      sameRoot: comparisons.rootName,
    };
    const declaration = `const ${name}: PlainType = /* @__PURE__ */ plainType(${table}, ${sparseObject(code)});`;
    return [declaration, ...comparisons.functions()].join("\n\n");
  });
}
