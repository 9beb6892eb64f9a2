/** Works out the wire layout of a class. Its fields, and those of its syncables, share one row. */
import { type Audience, OWNER, STRANGER, TEAMMATE } from "../../runtime/wire/access.js";
import type * as wire from "../../runtime/wire/layout/layout.js";
import { exactWidth, leavesOf, valuesIn } from "../../runtime/wire/layout/leaves.js";
import { ON_ENTITY, type Rollback } from "../../runtime/world/schema/protocol.js";
import type { Constant, FieldModel, NamedType, Recipients, RequestModel, RpcModel } from "../model.js";
import type { SyncableType, ValueType } from "../model.js";
import { sentType } from "./unset.js";
import { ValueLayouts, overlay, partOf } from "./value-layout.js";

export const ROLES: Readonly<Record<Recipients, number>> = {
  all: OWNER | TEAMMATE | STRANGER,
  owner: OWNER,
  team: OWNER | TEAMMATE,
  others: TEAMMATE | STRANGER,
};

/** Three bits for each leaf and two for the mode must fit one small integer. */
const BLOCK_SIZE = 8;

export interface Members {
  /** Set for an entity. */
  readonly base?: string;
  readonly fields: readonly FieldModel[];
  readonly rpcs?: readonly RpcModel[];
  readonly requests?: readonly RequestModel[];
}

/** A member as it was declared, with what it inherits from its holders. */
export interface Member<Model = FieldModel> {
  readonly model: Model;
  /** The index of the syncable that holds it, or `ON_ENTITY`. */
  readonly holder: number;
  readonly audience: Audience;
  readonly rollback: Rollback;
}

/** Each list is in the order of the list of that name in `wire`. */
export interface LaidOutClass {
  readonly wire: wire.ClassLayout;
  readonly fields: readonly Member[];
  readonly syncables: readonly Member[];
  readonly rpcs: readonly Member<RpcModel>[];
}

interface Holder extends Omit<Member, "model"> {
  readonly path: readonly string[];
  readonly initial: Constant;
  readonly interpolated: boolean;
}

export function isSyncable(type: ValueType | SyncableType): type is SyncableType {
  return type.kind === "list" || type.kind === "set" || type.kind === "map" || type.kind === "syncable";
}

function payloadOf(type: ValueType): wire.ValueLayout {
  return new ValueLayouts("payload").add(type);
}

function callOf(path: readonly string[], parameters: readonly NamedType[]): wire.CallLayout {
  return { path, parameters: new ValueLayouts("payload").addMembers(parameters) };
}

function exactCount({ audience, rollback }: Member, value: wire.ValueLayout): number {
  if ((audience.roles & OWNER) === 0 || rollback === "never") return 0;
  return valuesIn(value).reduce((count, one) => count + exactWidth(one), 0);
}

function sectionsOf(fields: readonly (readonly [Member, wire.FieldLayout])[]): wire.Section[] {
  const sections = new Map<string, { audience: Audience; blocks: number[][] }>();
  for (const [{ audience }, { value }] of fields) {
    const key = JSON.stringify(audience);
    if (!sections.has(key)) sections.set(key, { audience, blocks: [] });
    const { blocks } = sections.get(key)!;
    for (const { word } of leavesOf(value)) {
      if ((blocks.at(-1)?.length ?? BLOCK_SIZE) === BLOCK_SIZE) blocks.push([]);
      blocks.at(-1)!.push(word);
    }
  }
  return [...sections.values()].filter(({ blocks }) => blocks.length > 0);
}

/** `groups` is every sync group of the schema. */
export function layOutClass(name: string, members: Members, groups: readonly string[]): LaidOutClass {
  const row = new ValueLayouts(members.base ? "entity" : "input");
  const fields: [Member, wire.FieldLayout][] = [];
  const syncables: [Member, wire.SyncableLayout][] = [];
  const rpcs: [Member<RpcModel>, wire.CallLayout][] = [];

  function inherit<Model extends FieldModel | RpcModel>(model: Model, from: Holder): Member<Model> {
    const all = [...from.audience.groups, ...(model.group === null ? [] : [groups.indexOf(model.group)])];
    const audience = { roles: from.audience.roles & ROLES[model.to], groups: [...new Set(all)].sort((a, b) => a - b) };
    return { model, holder: from.holder, audience, rollback: from.rollback };
  }

  function addField(model: FieldModel, holder: Holder): void {
    const { type } = model;
    const member = { ...inherit(model, holder), rollback: model.rollback ?? holder.rollback };
    const path = [...holder.path, model.name];
    const initial = overlay(partOf(holder.initial, model.name), model.initial);
    const interpolated = holder.interpolated || model.interpolated;
    if (isSyncable(type)) {
      const key = type.kind === "map" ? payloadOf(type.key) : null;
      const item = type.kind === "syncable" ? null : payloadOf(type.item);
      const index = syncables.push([member, { path, kind: type.kind, audience: member.audience, key, item }]) - 1;
      if (type.kind === "syncable") addMembers(type, { ...member, holder: index, path, initial, interpolated });
      return;
    }
    const firstWord = row.size;
    const firstExact = fields.at(-1)?.[1].exact[1] ?? 0;
    const value = row.add(sentType(model), initial, interpolated);
    const exact = [firstExact, firstExact + exactCount(member, value)] as const;
    fields.push([member, { path, words: [firstWord, row.size], exact, value }]);
  }

  function addMembers(own: Members, holder: Holder): void {
    for (const rpc of own.rpcs ?? []) {
      rpcs.push([inherit(rpc, holder), callOf([...holder.path, rpc.name], rpc.parameters)]);
    }
    for (const field of own.fields) addField(field, holder);
  }

  const audience = { roles: ROLES.all, groups: [] };
  const root = { holder: ON_ENTITY, audience, path: [], initial: undefined, interpolated: false };
  addMembers(members, { ...root, rollback: "owner" });
  return {
    wire: {
      name,
      size: row.size,
      fields: fields.map(([, layout]) => layout),
      sections: sectionsOf(fields),
      syncables: syncables.map(([, layout]) => layout),
      rpcs: rpcs.map(([, layout]) => layout),
      requests: (members.requests ?? []).map(({ name, parameters, reply }) => ({
        ...callOf([name], parameters),
        reply: typeof reply === "string" ? reply : payloadOf(reply),
      })),
    },
    fields: fields.map(([member]) => member),
    syncables: syncables.map(([member]) => member),
    rpcs: rpcs.map(([member]) => member),
  };
}
