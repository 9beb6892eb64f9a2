/**
 * Generated code comes in two halves, so that a page can leave out what only a server calls. It leaves out every member
 * that has its default. This file fills those in, so that all types have one hidden class in the loops over entities.
 */
import { type Audience, OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import type { RowCodec, ValueCodec } from "../../wire/values/codecs.js";
import type { EntityDescription } from "./description.js";
import type { MemberMarker } from "./markers.js";
import type * as types from "./protocol.js";
import { type EntityType, ON_ENTITY, type Protocol, type SchemaTypes } from "./protocol.js";

export type MarkerCode = readonly [name: string, marker: MemberMarker[0], options?: object];

/** The markers of a class, but for those of its `@saved` fields. */
export interface MarkedCode {
  readonly options?: object;
  readonly markers?: readonly MarkerCode[];
}

export interface StructCode<T extends object = object> extends MarkedCode, Pick<types.InputType, "name" | "class"> {
  /** Only an input has one. */
  readonly codec?: Partial<RowCodec<T>>;
  readonly once?: Partial<types.InputType["once"]>;
}

export type AudienceCode = Pick<Audience, "roles"> & Partial<Audience>;

type Sparse<T, Required extends keyof T> = Pick<T, Required> & Partial<Omit<T, "audience">> & MemberCode;
type MemberCode = { readonly audience?: AudienceCode };
type WithCodecs<T, Keys extends keyof T> = Omit<T, Keys> & { readonly [Key in Keys]: Partial<ValueCodec> };

export interface EntityCode<T extends object = object>
  extends MarkedCode, Sparse<Omit<EntityType<T>, Rebuilt>, "class"> {
  readonly codec?: Partial<RowCodec<T>>;
  readonly fields?: readonly Sparse<types.FieldInfo, "name" | "words">[];
  readonly syncables?: readonly (Sparse<WithCodecs<types.SyncableInfo, "key" | "item">, "name" | "kind"> &
    MarkedCode)[];
  /** The arguments have a writer only if the RPC is predicted. */
  readonly rpcs?: readonly Sparse<WithCodecs<types.RpcInfo, "args">, "name">[];
  readonly requests?: readonly Sparse<WithCodecs<types.RequestInfo, "args" | "reply">, "name">[];
  readonly input?: StructCode;
}

type Rebuilt = "codec" | "fields" | "syncables" | "rpcs" | "requests" | "input";

export interface ClientCode extends Pick<Protocol, "formatOne">, Pick<types.SchemaTables, "description" | "classes"> {
  /** In the order of the description's. */
  readonly entities: readonly EntityCode[];
  readonly structs?: readonly StructCode[];
}

export const EVERYONE: Audience = { roles: OWNER | TEAMMATE | STRANGER, groups: [] };
const MEMBER = { name: "", holder: ON_ENTITY, audience: EVERYONE, rollback: "owner", onChange: null } as const;

function nothing(): false {
  return false;
}

function noValues(): unknown[] {
  return [];
}

const NO_ARGUMENTS: ValueCodec<unknown[]> = { hasReferences: false, write: nothing, read: noValues };
/** A client's row codecs have no writers. */
const NO_ROW = {
  size: 0,
  blobs: [],
  fillDefaults: nothing,
  capture: nothing,
  readWhole: nothing,
  readDelta: nothing,
  apply: nothing,
};
export const NO_WRITERS = { differs: nothing, writeWhole: nothing, writeDelta: nothing };

/**
 * In V8, a spread gives each result a hidden class of its own, and `Object.assign` makes a dictionary of a large one.
 * Either slows every loop over entities.
 */
export function merge<Result>(...parts: readonly (object | undefined)[]): Result {
  return Object.fromEntries(parts.flatMap((part) => Object.entries(part ?? {}))) as Result;
}

export function markersOf(markers: readonly MarkerCode[] = []): types.Declared["members"] {
  return markers.map(([name, marker, options = {}]) => [name, marker, options]);
}

function declaredOf({ options = {}, markers }: MarkedCode): types.Declared {
  return { options, members: markersOf(markers) };
}

function member<Info>(defaults: object, code: MemberCode, codecs?: object): Info {
  return merge(MEMBER, defaults, code, { audience: merge(EVERYONE, code.audience) }, codecs);
}

function valueCodec<T>(code: Partial<ValueCodec> | undefined): ValueCodec<T> {
  return code ? merge({ hasReferences: false, write: undefined }, code) : (NO_ARGUMENTS as ValueCodec<T>);
}

/** All that an input has. A struct that is none has no use for the codec. */
export function structType(code: StructCode): types.InputType {
  return merge(code, {
    declared: declaredOf(code),
    codec: merge(NO_ROW, NO_WRITERS, code.codec),
    once: code.once && { sums: [], ...code.once },
  });
}

function entityType(code: EntityCode, described: EntityDescription, schema: types.SchemaTables): EntityType {
  const { fields = [], syncables = [], rpcs = [], requests = [] } = code;
  return {
    name: described.name,
    class: code.class,
    schema,
    declared: declaredOf(code),
    hash: parseInt(described.hash, 16),
    roles: code.roles ?? EVERYONE.roles,
    updateable: described.updateable ?? null,
    codec: merge(NO_ROW, code.codec),
    fields: fields.map((field) => member({ words: [0, 0], exact: [0, 0] }, field)),
    references: code.references ?? [],
    plainReferences: code.plainReferences,
    decode: code.decode ?? noValues,
    syncables: syncables.map((each) =>
      member({}, each, {
        declared: each.kind === "syncable" ? declaredOf(each) : null,
        key: each.key ? valueCodec(each.key) : null,
        item: each.item ? valueCodec(each.item) : null,
      }),
    ),
    rpcs: rpcs.map((rpc) => member({ predicted: false, onServer: false }, rpc, { args: valueCodec(rpc.args) })),
    requests: requests.map(({ name, from = "owner", args, reply }) => ({
      name,
      from,
      args: valueCodec(args),
      reply: reply ? valueCodec(reply) : null,
    })),
    input: code.input ? structType(code.input) : null,
    exact: code.exact ?? null,
    view: code.view ?? null,
    rewind: code.rewind ?? null,
    shared: code.shared,
    position: null,
  };
}

/** Both sides share the types of a world, so it is the tests that keep a client from what only the server's half has. */
export function forClient<S extends SchemaTypes>(code: ClientCode): Protocol<S> {
  const { description, classes, entities, structs = [], formatOne } = code;
  const schema = { description, classes };
  return {
    hash: description.hash,
    schema,
    entities: entities.map((each, index) => entityType(each, description.entities[index]!, schema)),
    structs: structs.map(structType),
    groups: description.groups ?? [],
    formatOne,
  };
}
