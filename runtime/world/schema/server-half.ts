/** Adds to a client's protocol what only a server has: the writers, and the private part of the description. */
import type { RowCodec, ValueCodec } from "../../wire/values/codecs.js";
import { type MarkerCode, NO_WRITERS, type StructCode, markersOf, merge, structType } from "./client-half.js";
import type { Declared, EntityType, Protocol, SchemaTables, SchemaTypes } from "./protocol.js";
import { ON_ENTITY } from "./protocol.js";

export interface ServerHalf<T extends object = object> extends Partial<
  Pick<EntityType<T>, "position" | "predictsLateDraws">
> {
  readonly codec?: Pick<RowCodec<T>, keyof typeof NO_WRITERS>;
  /** In order, for the arguments of RPCs and then for the replies that have no writer in the client's half. */
  readonly writers?: readonly ValueCodec["write"][];
}

/** What no page may have. */
export interface PrivatePart extends Pick<SchemaTables, "saved" | "classes"> {
  /** The structs that are not public. */
  readonly structs?: readonly StructCode[];
  /** Those of `@saved` fields: of a class by its name, and of a syncable as in `Match.supplies`. */
  readonly markers?: Readonly<Record<string, readonly MarkerCode[]>>;
}

/** The hashes of the schemas whose generated server this process has loaded. */
export const SERVED_SCHEMAS: Set<string> = /* @__PURE__ */ new Set();

const CLIENT_HALVES = /* @__PURE__ */ new WeakMap<readonly EntityType[], Protocol>();

function ownMember<T>(record: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

function placeOf(type: EntityType, holder: number): string {
  const syncable = type.syncables[holder]!;
  return holder === ON_ENTITY ? type.name : `${placeOf(type, syncable.holder)}.${syncable.name}`;
}

function joinHalves(client: EntityType, half: ServerHalf, schema: SchemaTables, withSaved: WithSaved): EntityType {
  const writers = [...(half.writers ?? [])];
  const writable = (codec: ValueCodec): ValueCodec => merge(codec, { write: codec.write ?? writers.shift() });
  return merge(client, {
    schema,
    declared: withSaved(client.declared, client.name),
    codec: merge(client.codec, NO_WRITERS, half.codec),
    syncables: client.syncables.map((each, index) =>
      merge(each, { declared: each.declared && withSaved(each.declared, placeOf(client, index)) }),
    ),
    rpcs: client.rpcs.map((rpc) => merge(rpc, { args: writable(rpc.args) })),
    requests: client.requests.map((request) => merge(request, { reply: request.reply && writable(request.reply) })),
    position: half.position ?? null,
    predictsLateDraws: half.predictsLateDraws,
  });
}

type WithSaved = (declared: Declared, place: string) => Declared;

/** `halves` is by the names of the classes. One that has nothing to write has none. */
export function forServer<S extends SchemaTypes>(
  client: Protocol<S>,
  halves: Readonly<Record<string, ServerHalf>> = {},
  { saved, classes, structs = [], markers }: PrivatePart = {},
): Protocol<S> {
  const schema = { description: client.schema.description, saved, classes: { ...client.schema.classes, ...classes } };
  const withSaved: WithSaved = (declared, place) => ({ ...declared, saved: markersOf(ownMember(markers, place)) });
  const entities = client.entities.map((type) =>
    joinHalves(type, ownMember(halves, type.name) ?? {}, schema, withSaved),
  );
  CLIENT_HALVES.set(entities, client);
  SERVED_SCHEMAS.add(client.hash);
  const allStructs = [...client.structs, ...structs.map(structType)];
  return {
    ...client,
    schema,
    entities,
    structs: allStructs.map((type) => ({ ...type, declared: withSaved(type.declared, type.name) })),
  };
}

/** What `createClient` would use, for the clients of a test game. */
export function clientHalfOf<S extends SchemaTypes>(protocol: Protocol<S>): Protocol<S> {
  const { schema, entities, structs } = CLIENT_HALVES.get(protocol.entities) ?? protocol;
  return { ...protocol, schema, entities, structs };
}
