/** What the templates of an entity's two files and a struct's file need. */
import { sentFields } from "../../runtime/description/built-in-fields.js";
import { ROLES, layOutEntity, layOutStruct } from "../../runtime/description/class-layout.js";
import type { EntityDescription, StructDescription } from "../../runtime/world/schema/description.js";
import { rolesName } from "./audiences.js";
import { Decoder } from "./decode.js";
import { writeShape } from "./encode.js";
import { type Layout, withShapes } from "./layout.js";
import { publicMarkers } from "./markers.js";
import { fieldTable, requestTable, roundedValues, rpcTable, syncableTable } from "./member-tables.js";
import { hasReferences } from "./plain.js";
import { rowCodec } from "./row-codec.js";
import { exactCodec, rewindCodec, viewCodec } from "./samples.js";
import type { Scope } from "./scope.js";
import { blankOf, compose, leavesIn, memberTypes, scalarsIn } from "./shapes.js";
import { type Sparse, accessPath, commentText, inlineList, labelled, memberName, plus, quote } from "./syntax.js";
import { sparseObject, tallList, tallObject } from "./syntax.js";
import { ValueCodecs } from "./value-codecs.js";

function unlessEmpty(members: Sparse): string | false {
  return Object.values(members).some(Boolean) && sparseObject(members);
}

/** The members that lead to the numbers of a position. */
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

function plainReferences({ root }: Layout): string[] {
  return scalarsIn(root).flatMap(({ type, leaves: [leaf] }) =>
    type.kind === "plain" && leaf?.code.kind === "plain" && hasReferences(type)
      ? [`/* @__PURE__ */ plainReferences(${leaf.code.type}, ${labelled({ word: leaf.word })})`]
      : [],
  );
}

/** The public members of a struct's `StructCode`. */
export function structIdentity({ name, bare }: StructDescription, scope: Scope): Sparse {
  const cast = bare ? " as unknown as new () => object" : "";
  return {
    name: quote(name),
    class: scope.class(name) + cast,
    ...publicMarkers(scope.project.bindings.markers.get(name)!),
  };
}

/** `server` is from the private part. The server's half is false if it has nothing to add. */
export function entityFiles(
  entity: EntityDescription,
  server: EntityDescription["server"],
  scope: Scope,
): { readonly [part: string]: unknown; readonly serverHalf: string | false } {
  const { name, to, input, predict } = entity;
  const { schema, bindings } = scope.project;
  const gameClass = scope.class(name);
  const layout = withShapes(layOutEntity(schema, entity), sentFields(schema, entity), scope);
  const codecs = new ValueCodecs(scope);
  const row = rowCodec(layout, scope, "entity");
  const [exact, view, rewind] = [exactCodec(layout), viewCodec(layout), rewindCodec(layout, scope)];
  const decoded = inlineList(layout.fields.map(({ shape }) => accessPath("copy", shape.path)));
  const code = tallObject({
    class: gameClass,
    ...publicMarkers(bindings.markers.get(name)!),
    roles: to && rolesName(ROLES[to], scope),
    codec: unlessEmpty(row.readers),
    decode: decoded && "decode",
    fields: tallList(fieldTable(layout, scope)),
    references: inlineList(leavesIn(layout.root).flatMap(({ code, word }) => (code.kind === "id" ? [word] : []))),
    plainReferences: tallList(plainReferences(layout)),
    syncables: tallList(syncableTable(layout, codecs, scope)),
    rpcs: tallList(rpcTable(layout, codecs, scope)),
    requests: tallList(requestTable(entity, layout, codecs)),
    input: input && `${scope.structModule({ name: input })}.code`,
    exact: !!exact && `{ count: ${exact.count}, capture: captureExact, apply: applyExact }`,
    view: !!view && `{ parts: [${view.parts}], create: createView, sampleEntity, sampleRow, blend }`,
    rewind: !!rewind && "{ hold, mark, restore, rewind }",
    shared: predict && `/* @__PURE__ */ new Sharing(${tallList(roundedValues(layout.wire)) ?? "[]"})`,
  });
  return {
    ...{ title: commentText(name), members: memberTypes(layout.root, scope), row, exact, view, rewind, code, decoded },
    blank: compose(layout.root, (member) => blankOf(member, scope, true)),
    valueCodecs: codecs.all,
    serverCodecs: codecs.serverOnly,
    position: server?.position && positionCode(server.position),
    serverHalf: unlessEmpty({
      codec: unlessEmpty(row.writers),
      writers: inlineList(codecs.serverOnly.map(({ writer }) => writer)),
      position: server?.position && "{ read: readPosition }",
      predictsLateDraws: server?.predictsLateDraws && "true",
    }),
  };
}

/** `travels` says whether it is ever sent by itself, as an argument or an item of a collection. */
export function structFile(struct: StructDescription, travels: boolean, scope: Scope): object {
  const { name, fields = [] } = struct;
  const { schema } = scope.project;
  const identity = structIdentity(struct, scope);
  const layout = withShapes(layOutStruct(schema, struct), fields, scope);
  const row = schema.entities.some(({ input }) => input === name) && rowCodec(layout, scope, "input");
  const once = inlineList(fields.filter((field) => field.once).map((field) => quote(field.name)));
  const sums = inlineList(fields.filter((field) => field.once === "sum").map((field) => quote(field.name)));
  return {
    ...{ title: commentText(name), members: memberTypes(layout.root, scope), row, travels, class: scope.class(name) },
    instantiate: struct.bare ? "instantiateBare" : "instantiate",
    write: travels ? writeShape(layout.root, "value", scope) : [],
    read: travels ? new Decoder(scope, null).assignMembers(layout.root, "value") : [],
    code: tallObject({
      ...identity,
      codec: row && unlessEmpty({ ...row.readers, ...row.writers }),
      once: once && sparseObject({ fields: once, sums, create: "create" }),
    }),
  };
}
