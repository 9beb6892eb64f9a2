/** Which RPC of the receiver's class takes each call of the sender's. */
import type { Named } from "../world/schema/description.js";
import { type KnownClass, type Schema, callType } from "./build-types.js";
import { pairUp } from "./names.js";
import type { Type } from "./types.js";

type Caller = KnownClass & { readonly schema: Schema };

export interface RpcPair {
  /** The receiver's. */
  readonly index: number;
  readonly from: Type;
  readonly to: Type;
}

function heldBy({ rpcs }: Caller, holder: number | undefined): (Named & { index: number })[] {
  return rpcs.flatMap((rpc, index) => (rpc.holder === holder ? { ...rpc.declaration, index } : []));
}

function argumentsOf({ schema, rpcs, wire }: Caller, index: number, path: string): Type {
  return callType(schema, rpcs[index]!.declaration, wire.rpcs[index]!, path);
}

/** By the sender's index. `holders` has the receiver's syncable for each of the sender's, and the same for the class. */
export function pairRpcs(
  sent: Caller,
  own: Caller,
  holders: ReadonlyMap<number | undefined, number | undefined>,
  isFromNewer: boolean,
  drop: (path: string) => void,
): (RpcPair | undefined)[] {
  const takers: number[] = [];
  for (const [from, to] of holders) {
    const ours = heldBy(own, to);
    for (const [n, rpc] of pairUp(heldBy(sent, from), ours, isFromNewer).entries()) {
      if (rpc) takers[rpc.index] = ours[n]!.index;
    }
  }
  return sent.wire.rpcs.map((call, at) => {
    const [index, path] = [takers[at], [sent.wire.name, ...call.path].join(".")];
    if (index === undefined) return void drop(path);
    return { index, from: argumentsOf(sent, at, path), to: argumentsOf(own, index, path) };
  });
}
