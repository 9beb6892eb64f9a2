/** Joins the wire layout of a class to the classes and names that its code needs. */
import { syncableMembers } from "../../runtime/description/built-in-fields.js";
import type { LaidOutClass, PlacedMember } from "../../runtime/description/class-layout.js";
import { isSyncable, sentType } from "../../runtime/description/types.js";
import type { FieldDescription } from "../../runtime/world/schema/description.js";
import type { Scope } from "./scope.js";
import { ShapeBuilder, memberPosition, rootPosition, type ObjectShape, type Position, type Shape } from "./shapes.js";

export interface Field extends PlacedMember {
  readonly shape: Shape;
  readonly words: readonly [number, number];
  readonly exact: readonly [number, number];
}

export interface Layout extends LaidOutClass {
  readonly root: ObjectShape;
  readonly fields: readonly Field[];
}

export function withShapes(laidOut: LaidOutClass, declared: readonly FieldDescription[], scope: Scope): Layout {
  const builder = new ShapeBuilder(scope);
  const fields: Field[] = [];

  /** It meets the fields in the order of the layout. */
  function holderShape(members: readonly FieldDescription[], own: Position): ObjectShape {
    const shapes = members.flatMap((member): Shape[] => {
      const position = memberPosition(own, member.name, member);
      if (isSyncable(member.type)) {
        const inner = syncableMembers(member.type).fields;
        const shape = inner && holderShape(inner, position);
        return shape && shape.members.length > 0 ? [shape] : [];
      }
      const { value, words, exact } = laidOut.wire.fields[fields.length]!;
      const shape = builder.shape(sentType(member), value, position);
      fields.push({ ...laidOut.fields[fields.length]!, shape, words, exact });
      return [shape];
    });
    return builder.object("holder", own, shapes);
  }

  return { ...laidOut, root: holderShape(declared, rootPosition(laidOut.wire.name)), fields };
}
