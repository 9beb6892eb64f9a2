import { type Named, matchMembers, parameterNames } from "../../saves/matching.js";
import type { ClassLayout } from "../../wire/layout/layout.js";
import { type EntityType, ON_ENTITY } from "../../world/schema/protocol.js";
import type { ListShape, MapShape, SavedMember, Shape } from "../../world/schema/saved-shapes.js";
import type { Outline, OutlineMember } from "./outline.js";
import { type RecordedMember, isHeldBy, nameOf, recordedMembers } from "./recorded-members.js";

/** A present member, by its index in its class, and the recorded one that it takes its values from. */
export interface Link<Type extends Shape = Shape> {
  readonly index: number;
  readonly shape: Type;
  readonly source: RecordedMember;
  /** Of the source, after the name of its class, as in `.laps.total`. */
  readonly path: string;
}

export interface CollectionLink extends Link<ListShape | MapShape> {
  /** Whether the source is a collection of the same kind. If not, each change replaces the whole contents. */
  readonly takesEdits: boolean;
}

export interface RpcLink {
  readonly index: number;
  readonly parameters: readonly SavedMember[];
  readonly recordedParameters: readonly string[];
  readonly path: string;
}

interface Present extends Named {
  readonly index: number;
}

const COLLECTION_FORMS = { list: "SyncList", set: "SyncSet", map: "SyncMap", syncable: null };
/** The fields that netgen adds to a class. They come and go with its options, and the game has no name for them. */
const BUILT_IN_PREFIX = "netgen:";

function pathOf(names: readonly string[]): string {
  return names.map((name) => `.${name}`).join("");
}

/** Which member of a present class takes each member of a recorded one. */
export class ClassMatch {
  readonly fields: Link[] = [];
  readonly collections: CollectionLink[] = [];
  /** By the recorded index. */
  readonly rpcs: Map<number, RpcLink> = new Map();
  /** The paths of the recorded members that have no place, and of those that cannot fill the syncable in theirs. */
  readonly dropped: string[] = [];
  readonly misfits: string[] = [];

  constructor(
    readonly recorded: ClassLayout,
    readonly type: EntityType,
    readonly outline: Outline,
    /** Of `type` in its protocol. */
    readonly index: number,
  ) {
    this.matchHolder(ON_ENTITY, [], recordedMembers(recorded));
  }

  private matchHolder(holder: number, path: readonly string[], sources: readonly RecordedMember[]): void {
    const fields = this.presentIn(this.outline.fields, holder);
    const syncables = this.presentIn(this.outline.syncables, holder);
    for (const [member, source] of this.match([...fields, ...syncables], sources)) {
      if (!fields.includes(member)) this.linkSyncable(member.index, source);
      else this.fields.push(linkOf(member.index, this.outline.fields[member.index]!.shape, source));
    }
    const calls = this.recorded.rpcs.filter((rpc) => isHeldBy(path, rpc.path));
    for (const [member, call] of this.match(this.presentIn(this.outline.rpcs, holder), calls)) {
      this.rpcs.set(this.recorded.rpcs.indexOf(call), {
        index: member.index,
        parameters: this.parametersOf(member),
        recordedParameters: parameterNames(call.parameters),
        path: pathOf(call.path),
      });
    }
  }

  private linkSyncable(index: number, source: RecordedMember): void {
    const shape = this.outline.syncables[index]!.shape as ListShape | MapShape | null;
    const recorded = this.recorded.syncables[source.collection!];
    if (shape) {
      const takesEdits = recorded !== undefined && COLLECTION_FORMS[recorded.kind] === shape.form;
      this.collections.push({ ...linkOf(index, shape, source), takesEdits });
    } else if (source.members) this.matchHolder(index, source.path, source.members);
    else this.misfits.push(pathOf(source.path));
  }

  private presentIn(members: readonly OutlineMember[], holder: number): Present[] {
    return members.flatMap((member, index) => (member.holder === holder ? { ...member, index } : []));
  }

  private parametersOf({ index }: Present): SavedMember[] {
    const { parameters } = this.outline.rpcs[index]!;
    return parameterNames(parameters).map((name, at) => ({ ...parameters[at]!, name }));
  }

  private match<Source extends Pick<RecordedMember, "path">>(
    members: readonly Present[],
    recorded: readonly Source[],
  ): (readonly [Present, Source])[] {
    const byName = new Map(recorded.map((each) => [nameOf(each), each]));
    const { sources, dropped } = matchMembers(members, [...byName.keys()]);
    for (const name of dropped)
      if (!name.startsWith(BUILT_IN_PREFIX)) this.dropped.push(pathOf(byName.get(name)!.path));
    return sources.flatMap((name, at) => (name === undefined ? [] : [[members[at]!, byName.get(name)!] as const]));
  }
}

function linkOf<Type extends Shape>(index: number, shape: Type, source: RecordedMember): Link<Type> {
  return { index, shape, source, path: pathOf(source.path) };
}
