import { type LaidOutClass, layOutEntity } from "../description/class-layout.js";
import type { Audience } from "../wire/access.js";
import type { ClassLayout } from "../wire/layout/layout.js";
import { EVERYONE } from "../world/schema/client-half.js";
import type { EntityDescription } from "../world/schema/description.js";
import type { Kind } from "../world/schema/kinds.js";
import { BridgedKind } from "./bridged-kind.js";
import type { Fitter } from "./fitter.js";
import { defaultOf, withClass } from "./defaults.js";
import { type Link, type Target, linksOf } from "./links.js";
import { Regrid } from "./regrid.js";
import { type RpcPair, pairRpcs } from "./rpc-pairs.js";
import { putTree } from "./trees.js";
import { type KnownClass, type Schema, hasSameBits, hasSameWords, holderType } from "./build-types.js";
import type { Type } from "./types.js";

/** An entity class in its schema. */
export interface Side extends LaidOutClass {
  readonly schema: Schema;
  readonly entity: EntityDescription;
}

/** The class of a server or a recording. */
export interface Sender extends KnownClass {
  readonly schema: Schema;
  /** Whether a shot may rewind it. */
  readonly isRewound?: boolean;
}

export function sideOf(schema: Schema, entity: EntityDescription): Side {
  return { ...layOutEntity(schema, entity), schema, entity };
}

export interface RpcLink extends RpcPair {
  readonly isSame: boolean;
}

export interface FieldLink extends Link {
  readonly regrid: Regrid | undefined;
}

export interface CollectionLink extends Link {
  /** Whether the source is a collection of the same kind. If not, each change replaces the whole contents. */
  readonly takesEdits: boolean;
  /** Whether the server's edits are the client's as they are, and both hide the collection from the same players. */
  readonly isSame: boolean;
}

function printAudience({ roles, groups }: Audience, schema: Schema): string {
  return [roles, ...groups.map((group) => schema.groups![group])].join();
}

function holdersIn(type: Type): (number | undefined)[] {
  return type.kind === "object" && !type.layout ? type.members.flatMap((each) => holdersIn(each.type)) : [type.holder];
}

/** What becomes of each member of a server's class. */
export class ClassBridge {
  readonly kind: BridgedKind;
  readonly sent: ClassLayout;
  readonly own: ClassLayout | undefined;
  /** The client's fields, or parts of them, whose values have to be fitted. */
  readonly fields: readonly FieldLink[];
  readonly collections: CollectionLink[] = [];
  /** Whether a collection of the client's is filled from another kind of value. */
  readonly fillsCollections: boolean;
  /** The server's collections that the client has in another form. */
  readonly reshaped: Set<number | undefined>;
  /** The paths of the sender's members whose place is a syncable that they cannot fill. */
  readonly misfits: string[] = [];
  /** By the server's index. */
  readonly rpcs: readonly (RpcLink | undefined)[];

  /** With no `client`, the class is only read past. */
  constructor(
    index: number,
    private readonly fitter: Fitter,
    /** The names of classes and structs that may mean another on each side. */
    private readonly reused: readonly string[],
    private readonly server: Sender,
    private readonly client?: Side & { readonly kind: Kind },
  ) {
    const own = client && withClass(holderType(client.schema, client), client.kind.type.class);
    const root = own && { from: holderType(server.schema, server), to: own, fresh: own.fresh, audience: EVERYONE };
    const missing: Target[] = [];
    const links = root ? linksOf(fitter, root, missing) : [];
    const holders = new Map<number | undefined, number | undefined>();
    const shared: Link[] = [];
    const fitted: Link[] = [];
    for (const link of links) {
      const { from, to } = link;
      if (to.layout && fitter.seesAll) {
        if (client!.wire.fields.some(({ value }) => value === to.layout)) fitted.push(link);
      } else if (!link.isLeaf) holders.set(from.holder, to.holder);
      else if (to.layout) (hasSameWords(from, to) && this.isClear(to.layout) ? shared : fitted).push(link);
      else if (to.kind === "list") this.linkCollection(link);
      else this.misfits.push(from.path);
    }
    this.misfits.forEach(fitter.drop);
    this.rpcs = (client ? pairRpcs(server, client, holders, fitter.isFromNewer, fitter.drop) : []).map(
      (rpc) => rpc && { ...rpc, isSame: hasSameBits(rpc.from.layout, rpc.to.layout) && this.isClear(rpc.to.layout) },
    );
    const filled = this.collections.filter(({ takesEdits }) => !takesEdits);
    this.fillsCollections = filled.length > 0;
    this.reshaped = new Set([...fitted, ...filled].flatMap(({ from }) => holdersIn(from)));
    this.sent = server.wire;
    this.own = client?.wire;
    this.kind = new BridgedKind(index, server, client, links, shared, (rows, row) => {
      for (const { to, fresh } of missing) if (to.layout) putTree(to.layout, rows, row, defaultOf(to, fresh));
    });
    // The server's words have their last places only now.
    this.fields = fitted.map(({ from, to, fresh, audience }) => ({
      from,
      to,
      fresh,
      audience,
      regrid: fitter.seesAll ? undefined : Regrid.between(from.layout, to.layout!),
    }));
  }

  /** Whether a layout that looks the same on both sides also means the same. */
  private isClear(layout: unknown): boolean {
    return !this.fitter.seesAll && !this.reused.some((name) => JSON.stringify(layout).includes(`"${name}"`));
  }

  private linkCollection(link: Link): void {
    const from = this.server.wire.syncables[link.from.holder!];
    const to = this.client!.wire.syncables[link.to.holder!]!;
    const takesEdits = from?.kind === to.kind;
    const isSame =
      takesEdits &&
      hasSameBits(from.key, to.key) &&
      hasSameBits(from.item, to.item) &&
      this.isClear([to.key, to.item]) &&
      printAudience(from.audience, this.server.schema) === printAudience(to.audience, this.client!.schema);
    this.collections.push({ ...link, takesEdits, isSame });
  }
}
