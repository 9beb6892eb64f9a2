/**
 * Generated code comes in two halves, so that a browser's bundle can leave out what only a server calls.
 * `createClient` names the client's half alone, and `protocol` has both.
 */
import type { RowCodec, ValueCodec } from "../../wire/values/codecs.js";
import type { EntityType, Protocol, RequestInfo, RpcInfo, SchemaTypes, InputType } from "./protocol.js";

type Reader<T> = Omit<ValueCodec<T>, "write">;
type Writer<T> = ValueCodec<T>["write"];
type Sending = "differs" | "writeWhole" | "writeDelta";

export interface ClientEntityType<T extends object = object> extends Omit<
  EntityType<T>,
  "codec" | "rpcs" | "requests" | "position" | "layout" | "saved"
> {
  readonly codec: Omit<RowCodec<T>, Sending>;
  /** The arguments of a predicted RPC can be written too. */
  readonly rpcs: readonly (Omit<RpcInfo, "args"> & { readonly args: Reader<unknown[]> })[];
  readonly requests: readonly (Omit<RequestInfo, "reply"> & { readonly reply: Reader<unknown> | null })[];
}

export interface ServerHalf<T extends object> extends Pick<
  EntityType<T>,
  "position" | "layout" | "plainClasses" | "saved"
> {
  readonly codec: Pick<RowCodec<T>, Sending>;
  /** In the order of the RPCs, and of the requests. */
  readonly argumentWriters: readonly Writer<unknown[]>[];
  readonly replyWriters: readonly (Writer<unknown> | null)[];
  readonly inputLayout: InputType["layout"];
}

export interface ClientProtocol extends Omit<Protocol, "entities" | "types"> {
  readonly entities: readonly ClientEntityType[];
}

const CLIENT_HALVES = /* @__PURE__ */ new WeakMap<EntityType, ClientEntityType>();

export function joinHalves<T extends object>(client: ClientEntityType<T>, server: ServerHalf<T>): EntityType<T> {
  const { codec, argumentWriters, replyWriters, inputLayout, ...rest } = server;
  const whole: EntityType<T> = merge(merge(client, rest), {
    codec: merge(client.codec, codec),
    input: client.input && merge(client.input, inputLayout && { layout: inputLayout }),
    rpcs: client.rpcs.map((rpc, index) => ({ ...rpc, args: merge(rpc.args, { write: argumentWriters[index]! }) })),
    requests: client.requests.map((request, index) => ({
      ...request,
      reply: request.reply && merge(request.reply, { write: replyWriters[index]! }),
    })),
  });
  CLIENT_HALVES.set(whole, client);
  return whole;
}

/**
 * In V8, a spread gives each result a hidden class of its own, and `Object.assign` makes a dictionary of a large one.
 * Either slows every loop over entities.
 */
function merge<A extends object, B>(a: A, b: B): A & B {
  return Object.fromEntries([...Object.entries(a), ...Object.entries(b ?? {})]) as A & B;
}

/** Both sides share the types of a world, so it is `clientHalfOf` and the tests that keep a client to its half. */
export function forClient<S extends SchemaTypes>(half: ClientProtocol): Protocol<S> {
  return half as Protocol<S>;
}

/** What `createClient` would use, for the clients of a test game. */
export function clientHalfOf<S extends SchemaTypes>(protocol: Protocol<S>): Protocol<S> {
  return forClient({ ...protocol, entities: protocol.entities.map((type) => CLIENT_HALVES.get(type)!) });
}
