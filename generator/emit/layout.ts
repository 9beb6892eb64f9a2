/** Lays out the fields of a class, and those of its syncables, in one row. */
import type { Rollback } from "../../runtime/world/schema/protocol.js";
import { OWNER, STRANGER, TEAMMATE, type Audience } from "../../runtime/wire/access.js";
import type { Constant, FieldModel, Recipients, RpcModel, SyncableType, ValueType } from "../model.js";
import type { Scope } from "./scope.js";
import {
  ShapeBuilder,
  memberPosition,
  overlay,
  partOf,
  rootPosition,
  type ObjectShape,
  type Position,
  type Shape,
} from "./shapes.js";

export const ROLES: Readonly<Record<Recipients, number>> = {
  all: OWNER | TEAMMATE | STRANGER,
  owner: OWNER,
  team: OWNER | TEAMMATE,
  others: TEAMMATE | STRANGER,
};

/** A field or a syncable, with what it inherits from its holders. */
export interface Member {
  readonly model: FieldModel;
  readonly place: string;
  /** The index of the syncable that holds it, or -1. */
  readonly holder: number;
  readonly audience: Audience;
  readonly rollback: Rollback;
}

export interface Field extends Member {
  readonly shape: Shape;
  readonly words: readonly [number, number];
}

export interface Rpc {
  readonly model: RpcModel;
  readonly place: string;
  readonly holder: number;
  readonly audience: Audience;
}

export interface Layout {
  readonly root: ObjectShape;
  readonly size: number;
  readonly fields: readonly Field[];
  readonly syncables: readonly (Member & { readonly type: SyncableType })[];
  readonly rpcs: readonly Rpc[];
}

interface Holder {
  readonly index: number;
  readonly position: Position;
  readonly audience: Audience;
  readonly rollback: Rollback;
  readonly initial: Constant;
}

function isSyncable(type: ValueType | SyncableType): type is SyncableType {
  return type.kind === "list" || type.kind === "set" || type.kind === "map" || type.kind === "syncable";
}

export function layOut(
  name: string,
  members: { fields: readonly FieldModel[]; rpcs?: readonly RpcModel[] },
  scope: Scope,
): Layout {
  const builder = new ShapeBuilder(scope);
  const fields: Field[] = [];
  const syncables: (Member & { type: SyncableType })[] = [];
  const rpcs: Rpc[] = [];

  function narrow({ roles, groups }: Audience, { to, group }: FieldModel | RpcModel): Audience {
    const all = group === null ? groups : [...groups, scope.project.groups.indexOf(group)];
    return { roles: roles & ROLES[to], groups: [...new Set(all)].sort((a, b) => a - b) };
  }

  function addField(model: FieldModel, holder: Holder): Shape[] {
    const { type } = model;
    const position = memberPosition(holder.position, model.name, model);
    const initial = overlay(partOf(holder.initial, model.name), model.initial);
    const audience = narrow(holder.audience, model);
    const rollback = model.rollback ?? holder.rollback;
    const member = { model, place: position.place, holder: holder.index, audience, rollback };
    if (!isSyncable(type)) {
      const start = builder.size;
      const shape = builder.shape(type, position, initial);
      fields.push({ ...member, shape, words: [start, builder.size] });
      return [shape];
    }
    const index = syncables.push({ ...member, type }) - 1;
    if (type.kind !== "syncable") return [];
    const shape = addHolder(type, { index, position, audience, rollback, initial });
    return shape.members.length > 0 ? [shape] : [];
  }

  function addHolder(own: typeof members, holder: Holder): ObjectShape {
    for (const model of own.rpcs ?? []) {
      const place = `${holder.position.place}.${model.name}`;
      rpcs.push({ model, place, holder: holder.index, audience: narrow(holder.audience, model) });
    }
    return builder.object(
      "holder",
      holder.position,
      own.fields.flatMap((model) => addField(model, holder)),
    );
  }

  const audience = { roles: ROLES.all, groups: [] };
  const root = addHolder(members, {
    index: -1,
    position: rootPosition(name),
    audience,
    rollback: "owner",
    initial: undefined,
  });
  return { root, size: builder.size, fields, syncables, rpcs };
}
