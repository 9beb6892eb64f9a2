/** The description of a running game, from the tables that its generated code holds. */
import type { ClassLayout } from "../wire/layout/layout.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import type { Declarations, Description, Named } from "../world/schema/description.js";
import type { Protocol, SchemaTables } from "../world/schema/protocol.js";
import type { Constructor } from "../world/schema/saved-shapes.js";
import { layOutSchema } from "./class-layout.js";
import type { ClassOf } from "./shapes.js";

const DESCRIPTIONS = /* @__PURE__ */ new WeakMap<SchemaTables, Description>();

/** The public part of `schema.json`, on either side. */
export function publicDescription({ schema }: Pick<Protocol, "schema">): Description {
  if (!DESCRIPTIONS.has(schema))
    DESCRIPTIONS.set(schema, { ...schema.description, layout: layOutSchema(schema.description) });
  return DESCRIPTIONS.get(schema)!;
}

export function layoutOf(type: Pick<Protocol, "schema"> & Named): ClassLayout {
  return publicDescription(type).layout.entities.find(({ name }) => name === type.name)!;
}

/** What a reader of states needs of a description. */
export function schemaLayoutOf({ layout, groups = [], structs = [] }: Description): SchemaLayout {
  return { classes: layout.entities, groups, structs: structs.map(({ name }) => name) };
}

/** A server's declarations, with what saves need of the private part. */
export function savedDeclarations({ description, saved }: SchemaTables): Declarations {
  const replaced = <T extends Named>(sent: readonly T[] = [], own: readonly T[] = []): T[] => [
    ...new Map([...sent, ...own].map((each) => [each.name, each])).values(),
  ];
  return {
    ...description,
    entities: replaced(description.entities, saved?.entities),
    structs: replaced(description.structs, saved?.structs),
  };
}

export function classesOf({ classes }: SchemaTables): ClassOf<Constructor> {
  return (name) => classes![name] as Constructor;
}
