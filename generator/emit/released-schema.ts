/** Spells the schema as netgen 0.1.0 sent it, where that differs. Its recordings hold no layout, only this hash. */
import { layOutClass } from "../layout/class-layout.js";
import type { Constant, SchemaModel } from "../model.js";
import { wireMembersOf } from "./class-files.js";
import { protocolHash } from "./hash.js";
import { indent, literal, quote } from "./syntax.js";

/** Null if there is no such recording, or if it has the present hash. */
export function releasedLiteral(model: SchemaModel): string | null {
  const { released } = model;
  if (!released || protocolHash(released) === protocolHash(model)) return null;
  const { entities, groups, structs } = released;
  const classes = entities.map((entity) => layOutClass(entity.class.name, wireMembersOf(entity), groups).wire);
  const layout = [
    "classes: [",
    ...indent(classes.map((each) => `${literal(each as unknown as Constant)},`)),
    "],",
    `groups: ${literal(groups)},`,
    `structs: ${literal(structs.map((struct) => struct.class.name))},`,
  ];
  return ["{", ...indent([`hash: ${quote(protocolHash(released))},`, "layout: {", ...indent(layout), "},"]), "}"].join(
    "\n",
  );
}
