/** What the templates of an entity's file and a struct's file need. */
import type { Constant, Declaration, EntityModel, FieldModel, StructModel } from "../model.js";
import { Decoder } from "./decode.js";
import { writeShape } from "./encode.js";
import { entityHash } from "./hash.js";
import { ROLES, layOut, type Layout, type Member, type Rpc } from "./layout.js";
import { rowCodec } from "./row-codec.js";
import { exactCodec, exactCount, rewindCodec, viewCodec } from "./samples.js";
import type { Scope } from "./scope.js";
import { blankOf, keyOf, leavesIn } from "./shapes.js";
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

const PAWN: FieldModel = {
  name: "pawn",
  type: {
    kind: "reference",
    classes: [{ name: "Pawn", module: "netgen", exportName: "Pawn", typeParameterCount: 0 }],
    optional: true,
  },
  initial: null,
  to: "all",
  group: null,
  interpolated: false,
  lagCompensated: false,
  rollback: null,
  onChange: null,
};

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
  return line.length <= 114 && !line.includes("\n")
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

function identity({ model, holder, audience }: Member | Rpc): Record<string, string> {
  return { name: quote(model.name), holder: String(holder), audience: literal({ ...audience }) };
}

function memberInfo(member: Member): Record<string, string> {
  return { ...identity(member), rollback: quote(member.rollback), onChange: literal(member.model.onChange) };
}

function fieldTable(layout: Layout): string[] {
  let exact = 0;
  return layout.fields.map((field) =>
    record({
      ...memberInfo(field),
      words: literal(field.words),
      exact: literal([exact, (exact += exactCount(field))]),
    }),
  );
}

function syncableTable(layout: Layout, codecs: ValueCodecs): string[] {
  return layout.syncables.map((syncable) => {
    const { type, model, place } = syncable;
    return record({
      ...memberInfo(syncable),
      declared: declaredOf(type.kind === "syncable" ? type.declared : null),
      key: type.kind === "map" ? codecs.forValue(model.name, place, "key", type.key) : "null",
      item: type.kind === "syncable" ? "null" : codecs.forValue(model.name, place, "item", type.item),
    });
  });
}

function rpcTable(layout: Layout, codecs: ValueCodecs): string[] {
  return layout.rpcs.map((rpc) => {
    const { name, parameters, predicted, onServer } = rpc.model;
    const args = codecs.forArguments(name, rpc.place, parameters);
    return record({ ...identity(rpc), predicted: String(predicted), onServer: String(onServer), args });
  });
}

function requestTable(entity: EntityModel, codecs: ValueCodecs): string[] {
  return entity.requests.map(({ name, from, parameters, reply }) => {
    const place = `${entity.class.name}.${name}`;
    return record({
      name: quote(name),
      from: quote(from),
      args: codecs.forArguments(name, place, parameters),
      reply:
        reply === "none" ? "null" : reply === "empty" ? "EMPTY_REPLY" : codecs.forValue(name, place, "reply", reply),
    });
  });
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

export function entityFile(entity: EntityModel, scope: Scope): object {
  const info = classInfo(entity, scope);
  const isController = entity.base === "HumanController" || entity.base === "AiController";
  const layout = layOut(
    entity.class.name,
    { ...entity, fields: isController ? [PAWN, ...entity.fields] : entity.fields },
    scope,
  );
  const codecs = new ValueCodecs(scope);
  const blanks = layout.root.members.map((member) => property(keyOf(member), blankOf(member, scope, true)));
  return {
    ...info,
    hash: entityHash(entity),
    roles: ROLES[entity.to],
    updateable: String(entity.updateable),
    row: rowCodec(layout, scope),
    blank: lines("{", blanks, "}"),
    decoded: list(layout.fields.map(({ shape }) => accessPath("copy", shape.path))),
    fields: list(fieldTable(layout)),
    references: literal(leavesIn(layout.root).flatMap(({ code, word }) => (code.kind === "id" ? [word] : []))),
    syncables: list(syncableTable(layout, codecs)),
    rpcs: list(rpcTable(layout, codecs)),
    requests: list(requestTable(entity, codecs)),
    valueCodecs: codecs.all,
    input: entity.input ? `${scope.structModule(entity.input)}.structType` : "null",
    exact: exactCodec(layout),
    view: viewCodec(layout),
    rewind: rewindCodec(layout, scope),
    position: entity.position && positionCode(entity.position),
  };
}

export function structFile(struct: StructModel, scope: Scope): object {
  const info = classInfo(struct, scope);
  const layout = layOut(struct.class.name, struct, scope);
  return {
    ...info,
    row: rowCodec(layout, scope),
    write: writeShape(layout.root, "value", scope),
    read: new Decoder(scope, null).assignMembers(layout.root, "value"),
  };
}
