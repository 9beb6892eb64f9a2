/** What a client sends, in the server's layout: inputs, taps and requests. */
import { layOutStruct } from "../description/class-layout.js";
import { findStruct } from "../description/types.js";
import { Rows, sameBlob } from "../store/rows.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { storeDefault } from "../wire/decoder/read-leaf.js";
import { writeBlockChange, writeLeaf } from "../wire/decoder/write-leaf.js";
import { blocksOf } from "../wire/layout/leaves.js";
import type { ValueCodec } from "../wire/values/codecs.js";
import { RequestError } from "../world/errors.js";
import { EVERYONE } from "../world/schema/client-half.js";
import type { FieldDescription, RequestDescription } from "../world/schema/description.js";
import type { KindOnServer } from "../world/schema/kinds.js";
import type { RequestInfo } from "../world/schema/protocol.js";
import type { RpcLink, Side } from "./class-bridge.js";
import { type Fitter, NOTHING } from "./fitter.js";
import { isLeaf, linksOf } from "./links.js";
import { fitPayload } from "./payloads.js";
import { putTree, readTree, treeAt, writeTree } from "./trees.js";
import { type Type, callType, holderType, payloadType } from "./types.js";

export interface Fitters {
  readonly toClient: Fitter;
  readonly toServer: Fitter;
}

/** Null unless both sides take an input. */
export function inputFor(fitter: Fitter, client: Side, server: Side): KindOnServer["type"]["input"] {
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
      return linksOf(fitter, source.type, target.type, EVERYONE).map((link) => ({ ...link, tap }));
    }
    // A held key would fire on each tick, and a tap would stay pressed.
    if (source) fitter.drop(source.type.path);
    return [];
  });
  const leaves = links.filter(isLeaf);
  const blocks = blocksOf(sent.wire).map((block) => block.leaves);
  const { size } = sent.wire;
  const rows = new Rows(2 * size);

  function fill(at: number, source: Rows, row: number): void {
    for (const { code, word } of blocks.flat()) storeDefault(code, rows, at + word);
    for (const { from, to, tap } of leaves) {
      // A `once` field is set when it is not at its default, which need not be the same on both sides.
      if (tap && sameBlob(treeAt(tap.layout!, source, row), tap.blank!())) continue;
      const tree = fitter.convert(from, to, treeAt(from.layout!, source, row));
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

function replyType({ schema, entity }: Side, { name, reply }: RequestDescription): Type | undefined {
  return typeof reply === "object" ? payloadType(schema, reply, `${entity.name}.${name}`) : undefined;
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
    const from = callType(client.schema, ours[own]!, `${name}.${info.name}`);
    const to = callType(server.schema, theirs[index]!, from.path);
    const args: RequestInfo["args"] = {
      ...info.args,
      write(out, values, guard) {
        const bits = new BitWriter();
        info.args.write(bits, values, guard);
        writeTree(
          out,
          to.layout!,
          toServer.convert(from, to, readTree(BitReader.fromPayload(bits), from.layout!), true),
        );
      },
      read: (input) => readTree(input, to.layout!) as unknown[],
    };
    const types = [replyType(server, theirs[index]!), replyType(client, ours[own]!)] as const;
    return { ...info, index, args, reply: info.reply && replyFor(toClient, info.reply, ...types) };
  });
}
