/** Spells what a save holds of a class. Only the server's half names it. */
import { savedClassOf } from "../layout/saved-shapes.js";
import type { ClassRef, Constant, EntityModel } from "../model.js";
import type { Scope } from "./scope.js";
import { indent, literal, objectLiteral } from "./syntax.js";

/** Every key in a shape is netgen's own, so `class` is always a class. */
export function spell(value: unknown, scope: Scope): string {
  if (Array.isArray(value)) return `[${value.map((item) => spell(item, scope)).join(", ")}]`;
  if (typeof value !== "object" || value === null) return literal(value as Constant);
  // The constructor of a bare struct needs arguments, and is never called.
  const cast = "bare" in value && value.bare ? " as unknown as new () => object" : "";
  return objectLiteral(
    Object.entries(value).map(([key, part]) => [
      key,
      key === "class" ? scope.declaration(part as ClassRef) + cast : spell(part, scope),
    ]),
  );
}

/** One line for each member. */
export function savedClassLiteral(entity: EntityModel, scope: Scope): string {
  const { members, types, ...rest } = savedClassOf(entity, scope.project.structs);
  const head = Object.entries(rest).map(([key, value]) => `${key}: ${spell(value, scope)},`);
  const list = Object.entries({ members, types }).flatMap(([key, items]) =>
    items.length > 0 ? [`${key}: [`, ...indent(items.map((item) => `${spell(item, scope)},`)), "],"] : `${key}: [],`,
  );
  return ["{", ...indent([...head, ...list]), "}"].join("\n");
}
