import { type LaidOutClass, layOutEntity } from "../../description/class-layout.js";
import { classesOf } from "../../description/protocols.js";
import { ShapeTable, classNamesOf } from "../../description/shapes.js";
import type { Named } from "../../world/schema/description.js";
import type { EntityType } from "../../world/schema/protocol.js";
import type { SavedMember, Shape } from "../../world/schema/saved-shapes.js";

/** A member of the entity, or of the syncable with the index `holder`. */
export interface OutlineMember extends Named {
  readonly holder: number;
}

/** The types of what a present class sends. Each of the three lists is in the order of the `EntityType`'s. */
export interface Outline extends Named {
  /** Its own name, and those of all that it extends. */
  readonly is: readonly string[];
  readonly fields: readonly (OutlineMember & { readonly shape: Shape })[];
  /** The shape is null for one that is no collection. */
  readonly syncables: readonly (OutlineMember & { readonly shape: Shape | null })[];
  readonly rpcs: readonly (OutlineMember & { readonly parameters: readonly SavedMember[] })[];
  readonly types: readonly Shape[];
}

function memberOf({ declaration, holder }: LaidOutClass["fields" | "rpcs"][number]): OutlineMember {
  return { name: declaration.name, was: declaration.was ?? [], holder };
}

export function outlineOf({ name, schema }: EntityType): Outline {
  const { description } = schema;
  const entity = description.entities.find((each) => each.name === name)!;
  const { fields, syncables, rpcs } = layOutEntity(description, entity);
  const table = new ShapeTable(description, classesOf(schema), "sent");
  return {
    name,
    was: entity.was ?? [],
    is: classNamesOf(entity),
    fields: fields.map((field) => ({ ...memberOf(field), shape: table.memberOf(field.declaration).shape })),
    syncables: syncables.map((each) => {
      const { type } = each.declaration;
      return { ...memberOf(each), shape: "item" in type ? table.shapeOf(type) : null };
    }),
    rpcs: rpcs.map((rpc) => ({ ...memberOf(rpc), parameters: table.membersOf(rpc.declaration.parameters) })),
    types: table.types,
  };
}
