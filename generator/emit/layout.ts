/** Joins the wire layout of a class to the classes and names that its code needs. */
import { ON_ENTITY } from "../../runtime/world/schema/protocol.js";
import { type LaidOutClass, type Member, type Members, isSyncable, layOutClass } from "../layout/class-layout.js";
import { sentType } from "../layout/unset.js";
import type { FieldModel } from "../model.js";
import type { Scope } from "./scope.js";
import { ShapeBuilder, memberPosition, rootPosition, type ObjectShape, type Position, type Shape } from "./shapes.js";

export interface Field extends Member {
  readonly shape: Shape;
  readonly words: readonly [number, number];
  readonly exact: readonly [number, number];
}

export interface Layout extends LaidOutClass {
  readonly root: ObjectShape;
  readonly fields: readonly Field[];
}

export function layOut(name: string, members: Members, scope: Scope): Layout {
  const laidOut = layOutClass(name, members, scope.project.groups);
  const builder = new ShapeBuilder(scope);
  const fields: Field[] = [];

  function holderShape(models: readonly FieldModel[], holder: number, own: Position): ObjectShape {
    const shapes = models.flatMap((model): Shape[] => {
      const { type } = model;
      const position = memberPosition(own, model.name, model);
      const isThis = (member: Member): boolean => member.model === model && member.holder === holder;
      if (isSyncable(type)) {
        if (type.kind !== "syncable") return [];
        const shape = holderShape(type.fields, laidOut.syncables.findIndex(isThis), position);
        return shape.members.length > 0 ? [shape] : [];
      }
      const { value, words, exact } = laidOut.wire.fields[fields.length]!;
      const shape = builder.shape(sentType(model), value, position);
      fields.push({ ...laidOut.fields[fields.length]!, shape, words, exact });
      return [shape];
    });
    return builder.object("holder", own, shapes);
  }

  return { ...laidOut, root: holderShape(members.fields, ON_ENTITY, rootPosition(name)), fields };
}
