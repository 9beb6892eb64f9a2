/** Spells the types of what a class sends, which the client's half holds for recordings of other schemas. */
import type { Outline } from "../../runtime/world/schema/outline.js";
import { ShapeTable, classNamesOf } from "../layout/saved-shapes.js";
import type { ClassRef, EntityModel } from "../model.js";
import type { Layout } from "./layout.js";
import { spell } from "./saved-class.js";
import type { Scope } from "./scope.js";
import { indent } from "./syntax.js";

export function outlineLiteral(entity: EntityModel, { fields, syncables, rpcs }: Layout, scope: Scope): string {
  const table = new ShapeTable(scope.project.structs, "sent");
  const outline: Outline<ClassRef> = {
    ...(entity.was && entity.was.length > 0 && { was: entity.was }),
    is: classNamesOf(entity),
    fields: fields.map(({ model }) => table.memberShape(model)),
    syncables: syncables.map(({ model: { type } }) => (type.kind === "syncable" ? null : table.shapeOf(type))),
    rpcs: rpcs.map(({ model }) => model.parameters.map(({ name, type }) => ({ name, shape: table.shapeOf(type) }))),
    types: table.types,
  };
  return ["{", ...indent(Object.entries(outline).map(([key, value]) => `${key}: ${spell(value, scope)},`)), "}"].join(
    "\n",
  );
}
