/** What the templates of an entity's file and a struct's file need. */
import type { ClassLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import { ROLES, type Member, type Members } from "../layout/class-layout.js";
import type {
  Constant,
  Declaration,
  EntityModel,
  FieldModel,
  PlainModel,
  RpcModel,
  StructModel,
  SyncableType,
} from "../model.js";
import { audienceName, rolesName } from "./audiences.js";
import { Decoder } from "./decode.js";
import { writeShape } from "./encode.js";
import { entityHash } from "./hash.js";
import { layOut, type Layout } from "./layout.js";
import { outlineLiteral } from "./outline.js";
import { classTable, hasReferences } from "./plain.js";
import { rowCodec } from "./row-codec.js";
import { exactCodec, rewindCodec, viewCodec } from "./samples.js";
import { savedClassLiteral } from "./saved-class.js";
import type { Scope } from "./scope.js";
import { blankOf, keyOf, leavesIn, scalarsIn } from "./shapes.js";
import { builtInField, roundedValues, sharingFields } from "./sharing.js";
import {
  accessPath,
  commentText,
  indent,
  literal,
  memberName,
  objectLiteral,
  plus,
  property,
  quote,
} from "./syntax.js";
import { ValueCodecs } from "./value-codecs.js";

const PAWN_CLASS = { name: "Pawn", module: "netgen", exportName: "Pawn", typeParameterCount: 0 };
const PAWN = builtInField("pawn", { kind: "reference", classes: [PAWN_CLASS], optional: true }, null);

function lines(open: string, items: readonly string[], close: string): string {
  return items.length === 0 ? open + close : [open, ...indent(items.map((item) => `${item},`)), close].join("\n");
}

function list(items: readonly string[]): string {
  return lines("[", items, "]");
}

/** An object literal of expressions, on one line if it fits. */
function record(members: Readonly<Record<string, string>>): string {
  const entries = Object.entries(members);
  const line = objectLiteral(entries);
  return line.length <= 140 && !line.includes("\n")
    ? line
    : lines(
        "{",
        entries.map(([key, value]) => `${key}: ${value}`),
        "}",
      );
}

function declaredOf(declared: Declaration | null): string {
  if (!declared) return "null";
  const members = declared.members.map(({ name, marker, options }) => literal([name, marker, options as Constant]));
  return record({ options: literal(declared.options as Constant), members: list(members) });
}

function identity({ model, holder, audience }: Member<FieldModel | RpcModel>, scope: Scope): Record<string, string> {
  return { name: quote(model.name), holder: String(holder), audience: audienceName(audience, scope) };
}

function memberInfo(member: Member, scope: Scope): Record<string, string> {
  return { ...identity(member, scope), rollback: quote(member.rollback), onChange: literal(member.model.onChange) };
}

function fieldTable({ fields }: Layout, scope: Scope): string[] {
  return fields.map((field) =>
    record({ ...memberInfo(field, scope), words: literal(field.words), exact: literal(field.exact) }),
  );
}

function syncableTable({ syncables, wire }: Layout, codecs: ValueCodecs, scope: Scope): string[] {
  return syncables.map((syncable, index) => {
    const { name } = syncable.model;
    const type = syncable.model.type as SyncableType;
    const { path, key, item } = wire.syncables[index]!;
    const place = [wire.name, ...path].join(".");
    return record({
      ...memberInfo(syncable, scope),
      declared: declaredOf(type.kind === "syncable" ? type.declared : null),
      key: type.kind === "map" ? codecs.forValue(name, place, "key", type.key, key!).name : "null",
      item: type.kind === "syncable" ? "null" : codecs.forValue(name, place, "item", type.item, item!).name,
    });
  });
}

function rpcTables({ rpcs, wire }: Layout, codecs: ValueCodecs, scope: Scope): object {
  const rows = rpcs.map((rpc, index) => {
    const { name, parameters, predicted, onServer } = rpc.model;
    const call = wire.rpcs[index]!;
    const args = codecs.forArguments(name, [wire.name, ...call.path].join("."), parameters, call, predicted);
    const info = { ...identity(rpc, scope), predicted: String(predicted), onServer: String(onServer), args: args.name };
    return { info: record(info), writer: args.writer };
  });
  return { rpcs: list(rows.map(({ info }) => info)), argumentWriters: list(rows.map(({ writer }) => writer)) };
}

const WITHOUT_VALUE = { none: { name: "null", writer: "null" }, empty: { name: "EMPTY_REPLY", writer: "() => {}" } };

function requestTables({ requests }: EntityModel, { wire }: Layout, codecs: ValueCodecs): object {
  const rows = requests.map(({ name, from, parameters, reply }, index) => {
    const place = `${wire.name}.${name}`;
    const call = wire.requests[index]!;
    const args = codecs.forArguments(name, place, parameters, call, true).name;
    const codec =
      typeof reply === "string"
        ? WITHOUT_VALUE[reply]
        : codecs.forValue(name, place, "reply", reply, call.reply as ValueLayout);
    return { info: record({ name: quote(name), from: quote(from), args, reply: codec.name }), writer: codec.writer };
  });
  return { requests: list(rows.map(({ info }) => info)), replyWriters: list(rows.map(({ writer }) => writer)) };
}

/** One line for each member. */
function layoutLiteral({ name, size, ...lists }: ClassLayout): string {
  const members = Object.entries(lists).map(
    ([key, items]) => `${key}: ${list(items.map((item) => literal(item as unknown as Constant)))}`,
  );
  return lines("{", [`name: ${quote(name)}`, `size: ${size}`, ...members], "}");
}

/** The members that lead to the numbers of a position, which need not be synced. */
function placedType(paths: readonly (readonly string[])[]): string {
  if (paths.some((path) => path.length === 0)) return "number";
  const members = [...new Set(paths.map((path) => path[0]!))].map((key) => {
    const rests = paths.filter((path) => path[0] === key).map((path) => path.slice(1));
    return `${memberName(key)}: ${placedType(rests)}`;
  });
  return `{ ${members.join("; ")} }`;
}

function positionCode(paths: readonly (readonly string[])[]): object {
  const read = [0, 1, 2].map(
    (axis) => `out[${plus("at", axis)}] = ${paths[axis] ? accessPath("source", paths[axis]) : 0};`,
  );
  return { type: placedType(paths), read };
}

function classInfo({ class: ref, declared }: EntityModel | StructModel, scope: Scope): Record<string, string> {
  return {
    title: commentText(ref.name),
    name: quote(ref.name),
    class: scope.declaration(ref),
    declared: declaredOf(declared),
  };
}

function plainTables({ root }: Layout): object {
  const references = scalarsIn(root).flatMap(({ type, leaves: [leaf] }) =>
    type.kind === "plain" && leaf?.code.kind === "plain" && hasReferences(type)
      ? [`/* @__PURE__ */ plainReferences(${leaf.code.type}, ${leaf.word})`]
      : [],
  );
  return { plainReferences: references.length > 0 && list(references) };
}

/** The plain data in a type, and in the members and items of a syncable. */
function plainsOf(type: FieldModel["type"]): PlainModel[] {
  if (type.kind === "plain") return [type];
  if (type.kind === "struct") return type.struct.fields.flatMap((field) => plainsOf(field.type));
  if (type.kind === "syncable") return type.fields.flatMap((field) => plainsOf(field.type));
  if (type.kind === "foreign") return type.members.flatMap((member) => plainsOf(member.type));
  if (type.kind === "tuple") return type.items.flatMap(plainsOf);
  return "inner" in type ? plainsOf(type.inner) : "item" in type ? plainsOf(type.item) : [];
}

/** The game's members, and the fields that netgen adds to them. */
export function wireMembersOf(entity: EntityModel): Members {
  const isController = entity.base === "HumanController" || entity.base === "AiController";
  return { ...entity, fields: [...(isController ? [PAWN] : []), ...entity.fields, ...sharingFields(entity)] };
}

export function entityFile(entity: EntityModel, scope: Scope): object {
  const info = classInfo(entity, scope);
  const layout = layOut(entity.class.name, wireMembersOf(entity), scope);
  const codecs = new ValueCodecs(scope);
  const blanks = layout.root.members.map((member) => property(keyOf(member), blankOf(member, scope, true)));
  return {
    ...info,
    hash: entityHash(entity),
    roles: rolesName(ROLES[entity.to], scope),
    layout: layoutLiteral(layout.wire),
    outline: outlineLiteral(entity, layout, scope),
    saved: savedClassLiteral(entity, scope),
    inputLayout: entity.input ? `${scope.structModule(entity.input)}.layout` : "undefined",
    updateable: String(entity.updateable),
    row: rowCodec(layout, scope, "entity"),
    ...plainTables(layout),
    plainClasses: classTable(
      entity.fields.flatMap(({ type }) => plainsOf(type)),
      scope,
    ),
    blank: lines("{", blanks, "}"),
    decoded: list(layout.fields.map(({ shape }) => accessPath("copy", shape.path))),
    fields: list(fieldTable(layout, scope)),
    references: literal(leavesIn(layout.root).flatMap(({ code, word }) => (code.kind === "id" ? [word] : []))),
    syncables: list(syncableTable(layout, codecs, scope)),
    ...rpcTables(layout, codecs, scope),
    ...requestTables(entity, layout, codecs),
    valueCodecs: codecs.all,
    input: entity.input ? `${scope.structModule(entity.input)}.structType` : "null",
    exact: exactCodec(layout),
    roundedValues: entity.predict && list(roundedValues(layout.wire)),
    view: viewCodec(layout),
    rewind: rewindCodec(layout, scope),
    position: entity.position && positionCode(entity.position),
  };
}

export function structFile(struct: StructModel, scope: Scope): object {
  const info = classInfo(struct, scope);
  const layout = layOut(struct.class.name, struct, scope);
  const once = struct.declared.members.filter(({ options }) => options.once);
  return {
    ...info,
    row: rowCodec(layout, scope, "input"),
    once: once.length > 0 && literal(once.map(({ name }) => name)),
    sums: literal(once.filter(({ options }) => options.once === "sum").map(({ name }) => name)),
    instantiate: struct.bare ? "instantiateBare" : "instantiate",
    listedClass: struct.bare ? `${info.class} as unknown as new () => object` : info.class,
    layout: scope.project.inputs.has(struct.class.name) && layoutLiteral(layout.wire),
    write: writeShape(layout.root, "value", scope),
    read: new Decoder(scope, null).assignMembers(layout.root, "value"),
  };
}
