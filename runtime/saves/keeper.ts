import type { SavedMember } from "../world/schema/saved-shapes.js";
import { BuiltObjects } from "./built-objects.js";
import type { Place } from "./findings.js";
import type { JsonObject } from "./format.js";
import { type HiddenItem, type Holder, KEPT, KEPT_NAMES, type Kept, type KeptMember, type KeptObject } from "./kept.js";
import { KeptReference, type KeptValue, type Patch, fingerprint } from "./kept.js";
import { namesOf } from "./linking.js";
import { formerNames } from "./matching.js";
import type { SchemaChange } from "./schema-change.js";
import { isUntagged, put, tagged } from "./tags.js";
import { matchKeys, valueAt } from "./variants.js";

/** What the reading of one object has left over. Several types may read it, if several places hold it. */
interface Note {
  readonly json: JsonObject;
  readonly place: Place;
  /** The keys that no type has taken yet. */
  left: readonly string[];
  /** The members that the save lacks. */
  gained: readonly string[];
  replaced: Map<string, unknown> | null;
}

/** Where a live container sits: in a member of an object, or in another container. */
interface Link {
  readonly value: object;
  readonly owner: object;
  readonly key: unknown;
}

/** Collects what one load has no place for, and leaves it on the objects that the load has made. */
export class Keeper {
  readonly objects: BuiltObjects = new BuiltObjects();
  private readonly notes: Map<object, Note> = new Map();
  /** By their containers. Their values are still those of the save. */
  private readonly hidden: Map<object, HiddenItem[]> = new Map();
  private readonly links: Link[] = [];
  private readonly copies: Map<object, object> = new Map();

  constructor(
    readonly change: SchemaChange,
    /** The entity, live or kept, that has this id in the save. */
    private readonly targetOf: (id: unknown) => object | null,
  ) {}

  /** For each member, the name that holds its value. */
  match(
    members: readonly SavedMember<unknown>[],
    json: JsonObject,
    holder: object,
    place: Place,
  ): readonly (string | undefined)[] {
    const { change, notes } = this;
    const earlier = notes.get(holder)?.json === json ? notes.get(holder) : undefined;
    const isBefore = (name: string, heir: string): boolean =>
      (change.isRollback || !earlier || earlier.left.includes(heir)) && change.isBefore(name, heir, place.member(heir));
    const { sources, dropped } = matchKeys(members, json, isBefore);
    const note = earlier ?? { json, place, left: dropped, gained: [], replaced: null };
    if (earlier) note.left = note.left.filter((name) => dropped.includes(name));
    else notes.set(holder, note);
    if (!sources.includes(undefined)) return sources;
    const gained = members.filter(({ shape }, i) => !sources[i] && (change.knowsWriter || shape.kind !== "optional"));
    note.gained = [...new Set([...note.gained, ...gained.map(({ name, label }) => label ?? name)])];
    return sources;
  }

  hasTaken(holder: object, name: string): boolean {
    return this.notes.get(holder)?.left.includes(name) === false;
  }

  replace(holder: object, name: string, json: unknown): void {
    (this.notes.get(holder)!.replaced ??= new Map()).set(name, json);
  }

  hide(container: object, index: number, value: unknown, hasStandIn: boolean): void {
    if (!this.hidden.has(container)) this.hidden.set(container, []);
    this.hidden.get(container)!.push({ index, value, hasStandIn });
  }

  /** Before a container is filled. */
  forgetHidden(container: object): void {
    this.hidden.delete(container);
  }

  link(value: unknown, owner: object, key: unknown): void {
    if (typeof value === "object" && value !== null) this.links.push({ value, owner, key });
  }

  /** Once all is read. It reports the members that no type has taken, and refuses a likely rename. */
  settle(): void {
    const patches = this.patchesByHolder();
    for (const [holder, note] of this.notes) {
      const { json, left, replaced } = note;
      // A character that is back is read into the objects that it had.
      if (KEPT in holder) delete holder[KEPT];
      if (left.length === 0 && !replaced && json.$class === undefined && !patches.has(holder)) continue;
      const kept: Kept = {
        members: this.leftOver(note),
        replaced: new Map(
          [...(replaced ?? [])].map(([name, saved]) => {
            const value = tagged(saved, "$kept") ?? saved;
            const standIn = fingerprint((holder as Holder)[name]);
            return [name, { value: this.keep(saved), standIn, isThing: Array.isArray(value) || isUntagged(value) }];
          }),
        ),
        patches: patches.get(holder) ?? new Map(),
        class: this.classOf(holder, json),
      };
      const size = kept.members.length + kept.replaced.size + kept.patches.size;
      if (size > 0 || kept.class) (holder as Holder)[KEPT] = kept;
    }
  }

  /** A copy of a part of the save that no longer needs the save: its references lead to objects. */
  keep(json: unknown): KeptValue {
    const waiting: [from: object, to: object][] = [];
    const copy = (part: unknown): KeptValue => {
      if (typeof part !== "object" || part === null) return part;
      const id = tagged(part, "$entity");
      if (id !== undefined) return new KeptReference(this.targetOf(id));
      const known = this.objects.from(part) ?? this.copies.get(part);
      if (known) return known;
      const out = Array.isArray(part) ? [] : {};
      this.copies.set(part, out);
      waiting.push([part, out]);
      return out;
    };
    const root = copy(json);
    for (const [from, to] of waiting) {
      for (const [key, part] of Object.entries(from)) put(to, key, copy(part));
      if (Object.keys(namesOf(from)).length > 0) (to as KeptObject)[KEPT_NAMES] = structuredClone(namesOf(from));
    }
    return root;
  }

  private leftOver({ json, place, left, gained }: Note): KeptMember[] {
    const { change } = this;
    const names = namesOf(json);
    return left.flatMap((name) => {
      if (change.forgets(place.member(name))) return [];
      const isLost = !names.kept?.includes(name) && change.mayRefuse(place);
      if (isLost && gained.length > 0) change.refuseRename(place.member(name), name, gained);
      change.findings.drop(place.member(name));
      return { name, was: [...formerNames(names, name)], value: this.keep(valueAt(json, name)) };
    });
  }

  private classOf(holder: object, json: JsonObject): Kept["class"] {
    const shape = this.objects.from(json)?.shape;
    const isTold = shape?.kind === "object" && shape.name !== undefined;
    if (typeof json.$class !== "string" || isTold || this.objects.from(json)?.value !== holder) return null;
    return { name: json.$class, was: [...(namesOf(json).classWas ?? [])] };
  }

  /** Leads each container that has hidden items up to the members that hold it. */
  private patchesByHolder(): Map<object, Map<string, Patch>> {
    const byHolder = new Map<object, Map<string, Patch>>();
    const patches = new Map<object, Patch>();
    for (const [container, items] of this.hidden) {
      patches.set(container, { hidden: items.map((item) => ({ ...item, value: this.keep(item.value) })), inner: [] });
    }
    const links = new Map<object, Link[]>();
    for (const link of patches.size > 0 ? this.links : []) {
      if (!links.has(link.value)) links.set(link.value, []);
      links.get(link.value)!.push(link);
    }
    // This loop also meets those that it adds.
    for (const [container, patch] of patches) {
      for (const { owner, key } of links.get(container) ?? []) {
        if (this.notes.has(owner)) {
          byHolder.set(owner, (byHolder.get(owner) ?? new Map<string, Patch>()).set(key as string, patch));
          continue;
        }
        if (!patches.has(owner)) patches.set(owner, { hidden: [], inner: [] });
        patches.get(owner)!.inner.push({ key, container, patch });
      }
    }
    return byHolder;
  }
}
