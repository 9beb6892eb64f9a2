import { type LaidOutClass, layOutEntity } from "../description/class-layout.js";
import { hasLagCompensation } from "../description/types.js";
import type { Audience } from "../wire/access.js";
import type { ClassLayout } from "../wire/layout/layout.js";
import { EVERYONE } from "../world/schema/client-half.js";
import type { Declarations, EntityDescription } from "../world/schema/description.js";
import type { Kind } from "../world/schema/kinds.js";
import { BridgedKind } from "./bridged-kind.js";
import type { Fitter } from "./fitter.js";
import { type Link, isLeaf, linksOf } from "./links.js";
import { Regrid } from "./regrid.js";
import { type Type, callType, hasSameBits, hasSameWords, holderType } from "./types.js";

/** An entity class in its schema. */
export interface Side {
  readonly schema: Declarations;
  readonly entity: EntityDescription;
}

export interface RpcLink {
  /** The client's. */
  readonly index: number;
  readonly from: Type;
  readonly to: Type;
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

function printAudience({ roles, groups }: Audience, schema: Declarations): string {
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
  /** Whether the server takes the client to predict the class, and so would not rewind it for the client's shots. */
  readonly needsSwitch: boolean;
  /** By the server's index. */
  readonly rpcs: (RpcLink | undefined)[] = [];

  /** With no `client`, the class is only read past. */
  constructor(
    index: number,
    private readonly fitter: Fitter,
    /** The names of classes and structs that may mean another on each side. */
    private readonly reused: readonly string[],
    private readonly server: Side,
    private readonly client?: Side & { readonly kind: Kind },
  ) {
    const sent = layOutEntity(server.schema, server.entity);
    const own = client && layOutEntity(client.schema, client.entity);
    const links = own ? linksOf(fitter, holderType(server.schema, sent), holderType(client.schema, own), EVERYONE) : [];
    const shared: Link[] = [];
    const fitted: Link[] = [];
    for (const link of links) {
      const { from, to } = link;
      if (!isLeaf(link)) this.linkRpcs(link, sent, own!);
      else if (to.layout) (hasSameWords(from, to) && this.isClear(to.layout) ? shared : fitted).push(link);
      else if (to.kind === "list") this.linkCollection(link, sent.wire, own!.wire);
      else fitter.drop(from.path);
    }
    for (const [index, { path }] of own ? sent.wire.rpcs.entries() : []) {
      if (!this.rpcs[index]) fitter.drop([server.entity.name, ...path].join("."));
    }
    const filled = this.collections.filter(({ takesEdits }) => !takesEdits);
    this.fillsCollections = filled.length > 0;
    this.reshaped = new Set([...fitted, ...filled].flatMap(({ from }) => holdersIn(from)));
    const isRewound = hasLagCompensation(server.schema, server.entity);
    this.needsSwitch = isRewound && !!server.entity.predict && !client?.entity.predict;
    this.sent = sent.wire;
    this.own = own?.wire;
    this.kind = new BridgedKind(index, sent.wire, isRewound, client?.kind, own?.wire, links, shared);
    // The server's words have their last places only now.
    this.fields = fitted.map(({ from, to, audience }) => ({
      from,
      to,
      audience,
      regrid: Regrid.between(from.layout, to.layout!),
    }));
  }

  /** Whether a layout that looks the same on both sides also means the same. */
  private isClear(layout: unknown): boolean {
    return !this.reused.some((name) => JSON.stringify(layout).includes(`"${name}"`));
  }

  private linkCollection(link: Link, sent: ClassLayout, own: ClassLayout): void {
    const from = sent.syncables[link.from.holder!];
    const to = own.syncables[link.to.holder!]!;
    const takesEdits = from?.kind === to.kind;
    const isSame =
      takesEdits &&
      hasSameBits(from.key, to.key) &&
      hasSameBits(from.item, to.item) &&
      this.isClear([to.key, to.item]) &&
      printAudience(from.audience, this.server.schema) === printAudience(to.audience, this.client!.schema);
    this.collections.push({ ...link, takesEdits, isSame });
  }

  private linkRpcs({ from, to }: Link, sent: LaidOutClass, own: LaidOutClass): void {
    const [theirs, ours] = [sent, own].map(({ rpcs }, side) =>
      rpcs.flatMap(({ declaration, holder }, index) =>
        holder === (side ? to : from).holder ? { ...declaration, index } : [],
      ),
    );
    for (const [index, rpc] of this.fitter.pair(theirs!, ours!, `${from.path}.`).entries()) {
      if (!rpc) continue;
      const source = callType(this.server.schema, rpc, `${from.path}.${rpc.name}`);
      const target = callType(this.client!.schema, ours![index]!, source.path);
      const isSame = hasSameBits(source.layout, target.layout) && this.isClear(target.layout);
      this.rpcs[rpc.index] = { index: ours![index]!.index, from: source, to: target, isSame };
    }
  }
}
