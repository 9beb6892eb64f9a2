/** What a client sends, in the server's layout: inputs, taps and requests. */
import { layOutStruct } from "../description/class-layout.js";
import { findStruct } from "../description/types.js";
import { Rows, sameBlob } from "../store/rows.js";
import { OWNER } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { RowDecoder } from "../wire/decoder/row-decoder.js";
import { writeBlockChange, writeLeaf } from "../wire/decoder/write-leaf.js";
import type { ValueLayout } from "../wire/layout/layout.js";
import { blocksOf } from "../wire/layout/leaves.js";
import type { ValueCodec } from "../wire/values/codecs.js";
import { RequestError } from "../world/errors.js";
import { EVERYONE } from "../world/schema/client-half.js";
import type { FieldDescription } from "../world/schema/description.js";
import type { KindOnServer } from "../world/schema/kinds.js";
import type { RequestInfo } from "../world/schema/protocol.js";
import type { RpcLink, Side } from "./class-bridge.js";
import type { Fitter } from "./fitter.js";
import { NOTHING } from "./notes.js";
import { linksOf } from "./links.js";
import { fitPayload } from "./payloads.js";
import { putTree, readTree, treeAt, writeTree } from "./trees.js";
import { callType, holderType, typeOf } from "./build-types.js";
import type { Type } from "./types.js";

export interface Fitters {
  readonly toClient: Fitter;
  readonly toServer: Fitter;
}

/** Null unless both sides take an input. `newInput` is the bytes of a new one of the server's. */
export function inputFor(
  fitter: Fitter,
  client: Side,
  server: Side,
  newInput: readonly number[] | null | undefined,
): KindOnServer["type"]["input"] {
  const ours = findStruct(client.schema, client.entity.input);
  const theirs = findStruct(server.schema, server.entity.input);
  if (ours && !theirs) fitter.drop(ours.name);
  if (!ours || !theirs) return null;
  const sent = layOutStruct(server.schema, theirs);
  const from = holderType(client.schema, layOutStruct(client.schema, ours));
  const to = holderType(server.schema, sent);
  const onceOf = (member: object): unknown => (member as FieldDescription).once;
  const links = fitter.pair(from.members, to.members, `${ours.name}.`).flatMap((source, index) => {
    const target = to.members[index]!;
    const once = onceOf(target);
    if (source && onceOf(source) === once) {
      const tap = once ? source.type : undefined;
      return linksOf(fitter, { from: source.type, to: target.type, fresh: undefined, audience: EVERYONE }).map(
        (link) => ({ ...link, tap }),
      );
    }
    // A held key would fire on each tick, and a tap would stay pressed.
    if (source) fitter.drop(source.type.path);
    return [];
  });
  const leaves = links.filter((link) => link.isLeaf);
  const blocks = blocksOf(sent.wire).map((block) => block.leaves);
  const { size } = sent.wire;
  // An input, the one before it, and the defaults.
  const rows = new Rows(3 * size);
  const defaults = 2 * size;
  const decoder = new RowDecoder(sent.wire);
  decoder.readWhole(BitReader.fromBytes(Uint8Array.from(newInput!)), rows, defaults, { role: OWNER, groups: [] });
  // A `once` field rests at its constant default.
  for (const member of to.members)
    if (onceOf(member)) putTree(member.type.layout!, rows, defaults, member.type.blank!());

  function fill(at: number, source: Rows, row: number): void {
    rows.copy(decoder, defaults, at);
    for (const { from, to, tap } of leaves) {
      // A `once` field is set when it is not at its default, which need not be the same on both sides.
      if (tap && sameBlob(treeAt(tap.layout!, source, row), tap.blank!())) continue;
      const tree = fitter.convert(from, to, treeAt(from.layout!, source, row), () =>
        treeAt(to.layout!, rows, defaults),
      );
      if (tree !== NOTHING) putTree(to.layout!, rows, at, tree);
    }
  }

  const taps = theirs.fields?.filter(({ once }) => once) ?? [];
  return {
    once: taps.length > 0 ? { sums: taps.flatMap(({ name, once }) => (once === "sum" ? name : [])) } : undefined,
    codec: {
      writeWhole(out, source, row) {
        fill(0, source, row);
        for (const { code, word } of blocks.flat()) writeLeaf(out, code, rows, word);
      },
      writeDelta(out, source, now, base) {
        fill(0, source, now);
        fill(size, source, base);
        for (const block of blocks) writeBlockChange(out, block, rows, 0, size);
      },
    },
  };
}

/** Takes the arguments of a predicted call to the server's types and back, as the server's own call will have them. */
export function echoesFor(
  there: Fitter,
  back: Fitter,
  rpcs: readonly (RpcLink | undefined)[],
): NonNullable<KindOnServer["echoOf"]> {
  return (index, args) => {
    const link = rpcs.find((each) => each?.index === index && !each.isSame);
    const sent = link && fitPayload(there, link.to, link.from, BitReader.fromPayload(args));
    return (sent && fitPayload(back, link.from, link.to, BitReader.fromPayload(sent))) ?? args;
  };
}

function lacking(): never {
  throw new Error("the server's release has no such request");
}

function replyFor(fitter: Fitter, own: ValueCodec, from: Type | undefined, to: Type | undefined): ValueCodec {
  const read: ValueCodec["read"] = (input, resolver) => {
    if (!to) return undefined;
    const payload = fitPayload(fitter, from, to, input);
    if (payload) return own.read(BitReader.fromPayload(payload), resolver);
    return Promise.reject(new RequestError(`${to.path}() has run, but its reply does not fit this release.`, "failed"));
  };
  return { ...own, read };
}

export function argumentsType({ schema, entity, wire }: Side, index: number): Type {
  const request = entity.requests![index]!;
  return callType(schema, request, wire.requests[index]!, `${entity.name}.${request.name}`);
}

export function replyType({ schema, entity, wire }: Side, index: number): Type | undefined {
  const { name, reply } = entity.requests![index]!;
  if (typeof reply !== "object") return undefined;
  return typeOf(schema, reply, wire.requests[index]!.reply as ValueLayout, `${entity.name}.${name}`);
}

/** In the client's order. Each writes what the server reads, and reads what the server replies. */
export function requestsFor(
  { toClient, toServer }: Fitters,
  infos: readonly RequestInfo[],
  client: Side,
  server: Side | undefined,
): KindOnServer["type"]["requests"] {
  const { name, requests: ours = [] } = client.entity;
  const theirs = server?.entity.requests ?? [];
  const sources = server ? toServer.pair(ours, theirs, `${name}.`) : [];
  return infos.map((info, own) => {
    const index = sources.indexOf(ours[own]);
    if (!server || index < 0) return { ...info, args: { ...info.args, write: lacking } };
    const [from, to] = [argumentsType(client, own), argumentsType(server, index)];
    const args: RequestInfo["args"] = {
      ...info.args,
      write(out, values, guard) {
        const bits = new BitWriter();
        info.args.write(bits, values, guard);
        writeTree(
          out,
          to.layout!,
          toServer.convertStrictly(from, to, readTree(BitReader.fromPayload(bits), from.layout!)),
        );
      },
      read: (input) => readTree(input, to.layout!) as unknown[],
    };
    const types = [replyType(server, index), replyType(client, own)] as const;
    return { ...info, index, args, reply: info.reply && replyFor(toClient, info.reply, ...types) };
  });
}
