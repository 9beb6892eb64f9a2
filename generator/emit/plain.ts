/** Declares the `PlainType` of plain data: its layout, its classes, and a comparison for each of its types. */
import type { PlainLayout } from "../../runtime/wire/layout/layout.js";
import type { ClassRef, Constant, PlainDefinition, PlainModel, PlainPart } from "../model.js";
import { Comparisons } from "./plain-comparisons.js";
import type { Scope } from "./scope.js";
import { indent, literal, objectLiteral } from "./syntax.js";

function partsOf(type: PlainDefinition): readonly PlainPart[] {
  if (type.kind === "object") return type.members.map(({ value }) => value);
  return type.kind === "list" ? [type.item] : type.kind === "tuple" ? type.items : type.variants;
}

function leavesOf({ root, types }: PlainModel): PlainPart[] {
  const innermost = (part: PlainPart): PlainPart => ("inner" in part ? innermost(part.inner) : part);
  return [root, ...types.flatMap(partsOf)].map(innermost);
}

export function hasReferences(model: PlainModel): boolean {
  return leavesOf(model).some(({ kind }) => kind === "reference");
}

function classesOf(model: PlainModel): ClassRef[] {
  return [...model.types, ...leavesOf(model)].flatMap((one) =>
    one.kind === "reference" ? one.classes : "class" in one && one.class ? [one.class] : [],
  );
}

/** An object literal of the classes that some plain data names, or null if it names none. */
export function classTable(models: readonly PlainModel[], scope: Scope): string | null {
  const classes = new Map(models.flatMap(classesOf).map((ref) => [ref.name, scope.declaration(ref)]));
  return classes.size > 0 ? objectLiteral([...classes]) : null;
}

/** Returns the name. Members of one file that have equal types share it. */
export function declarePlain(model: PlainModel, layout: PlainLayout, stem: string, scope: Scope): string {
  return scope.block(literal(layout as unknown as Constant), `${stem}Type`, (name) => {
    const comparisons = new Comparisons(layout, name, stem, scope);
    const data = [
      `root: ${literal(layout.root as Constant)},`,
      "types: [",
      ...indent(layout.types.map((type) => `${literal(type as Constant)},`)),
      "],",
      ...(layout.initial === undefined ? [] : [`initial: ${literal(layout.initial as Constant)},`]),
    ];
    const code = [
      `classes: ${classTable([model], scope) ?? "{}"},`,
      `same: [${comparisons.names.join(", ")}],`,
      `sameRoot: ${comparisons.rootName},`,
    ];
    const head = `const ${name}: PlainType = /* @__PURE__ */ plainType({`;
    return [[head, ...indent(data), "}, {", ...indent(code), "});"].join("\n"), ...comparisons.functions()].join(
      "\n\n",
    );
  });
}
