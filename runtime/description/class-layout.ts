/** Works out the wire layout of a class from the public part of a schema. Its fields and its syncables' share one row. */
import { type Audience, OWNER, STRANGER, TEAMMATE } from "../wire/access.js";
import type * as wire from "../wire/layout/layout.js";
import { exactWidth, leavesOf, valuesIn } from "../wire/layout/leaves.js";
import type * as described from "../world/schema/description.js";
import type { Declarations, FieldDescription, RpcDescription } from "../world/schema/description.js";
import { ON_ENTITY, type Rollback } from "../world/schema/protocol.js";
import { sentFields, syncableMembers } from "./built-in-fields.js";
import { hasLagCompensation, isSyncable, sentType } from "./types.js";
import { type Given, ValueLayouts, overlay, partOf } from "./value-layout.js";

export const ROLES: Readonly<Record<described.Receivers | "all", number>> = {
  all: OWNER | TEAMMATE | STRANGER,
  owner: OWNER,
  team: OWNER | TEAMMATE,
  others: TEAMMATE | STRANGER,
};

/** Three bits for each leaf and two for the mode must fit one small integer. */
const BLOCK_SIZE = 8;

/** A member as it was declared, with what it inherits from its holders. */
export interface PlacedMember<Declaration = FieldDescription> {
  readonly declaration: Declaration;
  /** The index of the syncable that holds it, or `ON_ENTITY`. */
  readonly holder: number;
  readonly audience: Audience;
  readonly rollback: Rollback;
}

/** Each list is in the order of the list of that name in `wire`. */
export interface LaidOutClass {
  readonly wire: wire.ClassLayout;
  readonly fields: readonly PlacedMember[];
  readonly syncables: readonly PlacedMember[];
  readonly rpcs: readonly PlacedMember<RpcDescription>[];
}

type Owner = Pick<described.EntityDescription, "name" | "fields" | "rpcs" | "requests">;

interface Holder extends Omit<PlacedMember, "declaration"> {
  readonly path: readonly string[];
  readonly initial: Given;
  readonly interpolated: boolean;
}

function exactCount({ audience, rollback }: PlacedMember, value: wire.ValueLayout): number {
  if ((audience.roles & OWNER) === 0 || rollback === "never") return 0;
  return valuesIn(value).reduce((count, one) => count + exactWidth(one), 0);
}

function sectionsOf(fields: readonly (readonly [PlacedMember, wire.FieldLayout])[]): wire.Section[] {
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

function layOutClass(schema: Declarations, owner: Owner, where: "entity" | "input"): LaidOutClass {
  const row = new ValueLayouts(schema, where);
  const fields: [PlacedMember, wire.FieldLayout][] = [];
  const syncables: [PlacedMember, wire.SyncableLayout][] = [];
  const rpcs: [PlacedMember<RpcDescription>, wire.CallLayout][] = [];

  function payloadOf(type: described.ValueType): wire.ValueLayout {
    return new ValueLayouts(schema, "payload").add(type);
  }

  function callOf(path: readonly string[], parameters: readonly described.Member[] | undefined): wire.CallLayout {
    return { path, parameters: new ValueLayouts(schema, "payload").addMembers(parameters) };
  }

  function inherit<Declaration extends RpcDescription>(
    declaration: Declaration,
    from: Holder,
  ): PlacedMember<Declaration> {
    const { to = "all", group } = declaration;
    const all = [...from.audience.groups, ...(group === undefined ? [] : [schema.groups!.indexOf(group)])];
    const audience = { roles: from.audience.roles & ROLES[to], groups: [...new Set(all)].sort((a, b) => a - b) };
    return { declaration, holder: from.holder, audience, rollback: from.rollback };
  }

  function addField(field: FieldDescription, holder: Holder): void {
    const { type } = field;
    const member = { ...inherit(field, holder), rollback: field.rollback ?? holder.rollback };
    const path = [...holder.path, field.name];
    const initial = overlay(partOf(holder.initial, field.name), field.initial);
    const interpolated = field.interpolated ?? holder.interpolated;
    if (isSyncable(type)) {
      const kind = type.kind === "timer" ? "syncable" : type.kind;
      const key = "key" in type ? payloadOf(type.key) : null;
      const item = "item" in type ? payloadOf(type.item) : null;
      const index = syncables.push([member, { path, kind, audience: member.audience, key, item }]) - 1;
      return addMembers(syncableMembers(type), { ...member, holder: index, path, initial, interpolated });
    }
    const firstWord = row.size;
    const firstExact = fields.at(-1)?.[1].exact[1] ?? 0;
    const value = row.add(sentType(field), initial, interpolated);
    const exact = [firstExact, firstExact + exactCount(member, value)] as const;
    fields.push([member, { path, words: [firstWord, row.size], exact, value }]);
  }

  function addMembers(own: described.Members, holder: Holder): void {
    for (const rpc of own.rpcs ?? []) {
      rpcs.push([inherit(rpc, holder), callOf([...holder.path, rpc.name], rpc.parameters)]);
    }
    for (const field of own.fields ?? []) addField(field, holder);
  }

  const audience = { roles: ROLES.all, groups: [] };
  const root = { holder: ON_ENTITY, audience, path: [], initial: undefined, interpolated: false };
  addMembers(owner, { ...root, rollback: "owner" });
  return {
    wire: {
      name: owner.name,
      size: row.size,
      fields: fields.map(([, layout]) => layout),
      sections: sectionsOf(fields),
      syncables: syncables.map(([, layout]) => layout),
      rpcs: rpcs.map(([, layout]) => layout),
      requests: (owner.requests ?? []).map(({ name, parameters, reply }) => ({
        ...callOf([name], parameters),
        reply: typeof reply === "object" ? payloadOf(reply) : (reply ?? "none"),
      })),
    },
    fields: fields.map(([member]) => member),
    syncables: syncables.map(([member]) => member),
    rpcs: rpcs.map(([member]) => member),
  };
}

export function layOutEntity(schema: Declarations, entity: described.EntityDescription): LaidOutClass {
  return layOutClass(schema, { ...entity, fields: sentFields(schema, entity) }, "entity");
}

/** For an input, and for anything else that has only fields. */
export function layOutStruct(schema: Declarations, struct: described.StructDescription): LaidOutClass {
  return layOutClass(schema, struct, "input");
}

/** The layout of a schema's public part. */
export function layOutSchema(schema: Declarations): described.Description["layout"] {
  const inputs = (schema.structs ?? []).filter(({ name }) => schema.entities.some(({ input }) => input === name));
  return {
    ...(schema.entities.some((entity) => hasLagCompensation(schema, entity)) && { hasViews: true }),
    entities: schema.entities.map((entity) => layOutEntity(schema, entity).wire),
    ...(inputs.length > 0 && { inputs: inputs.map((struct) => layOutStruct(schema, struct).wire) }),
  };
}
