import type { Track } from "../client/entities/track.js";
import type { QueuedEvent } from "../client/playback/state-queue.js";
import { type Rows, sameBlob } from "../store/rows.js";
import { type Access, admits } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import type { Payload } from "../wire/bits/bit-writer.js";
import { EDIT } from "../wire/messages/events.js";
import { IN_PLACE, PATCH } from "../wire/messages/list-edit.js";
import { flatten } from "../wire/plain/pages.js";
import type { Branch, Tree } from "../wire/plain/tree.js";
import { PartWriter } from "../wire/values/parts.js";
import type { ClassBridge, CollectionLink } from "./class-bridge.js";
import type { Fitter } from "./fitter.js";
import { NOTHING } from "./notes.js";
import { type Edit, type Entry, SentCollection, contentsEdit, writeEdit } from "./sent-collection.js";
import { treeAt, writeTree } from "./trees.js";
import type { Part, Type, TypeOf } from "./types.js";

/** The collections of one entity, where the two sides have them in different forms. */
export class BridgedCollections {
  /** Those that need their whole contents at the end of this tick. */
  readonly stale: Set<CollectionLink> = new Set();
  /** As the server has them, by its index. */
  private readonly copies: SentCollection[] = [];
  /** Those that cannot follow single edits: they lack an item of the server's, or have a key that a new one may meet. */
  private readonly partial: Set<CollectionLink> = new Set();
  /** What each that takes no edits was last filled from. */
  private readonly sources: Map<CollectionLink, Tree> = new Map();

  constructor(
    private readonly bridge: ClassBridge,
    private readonly fitter: Fitter,
    private readonly rows: Rows,
  ) {}

  /** The server's value, wherever it keeps the parts. */
  treeOf(type: Type, row: number): Tree {
    if (type.layout) return treeAt(type.layout, this.rows, row);
    if (type.kind === "object") return type.members.map((member) => this.treeOf(member.type, row));
    return this.copyOf(type.holder!).tree;
  }

  /** Each side empties a collection that its own schema hides, and the two may disagree. */
  takeRecord(track: Track, sent: Access, own: Access): void {
    const { collections, sent: layout } = this.bridge;
    this.copies.forEach((copy, index) => admits(layout.syncables[index]!.audience, sent) || copy.clear());
    for (const link of collections) {
      const isShown = admits(link.audience, sent) && admits(track.kind.type.syncables[link.to.holder!]!.audience, own);
      if (link.isSame || isShown) continue;
      this.sources.delete(link);
      if (link.takesEdits) this.stale.add(link);
    }
  }

  /** Follows a new row, and an edit. */
  noteChange(row: number, access: Access): void {
    for (const link of this.bridge.collections) {
      if (link.takesEdits) continue;
      const source = admits(link.audience, access) ? this.treeOf(link.from, row) : NOTHING;
      if (this.sources.has(link) && sameBlob(source, this.sources.get(link))) continue;
      this.sources.set(link, source);
      this.stale.add(link);
    }
  }

  /** Returns the client's edit, unless there is none or the whole contents will follow. */
  takeEdit(index: number, payload: Payload, link: CollectionLink | undefined): Payload | undefined {
    const edit = this.copyOf(index).receive(BitReader.fromPayload(payload));
    if (!link || this.stale.has(link)) return undefined;
    const items = this.fitEntries(link, edit.items);
    if (!this.partial.has(link)) return this.write(link, { ...edit, items });
    this.stale.add(link);
    return undefined;
  }

  /** Adds the edits that give the stale collections their contents. */
  refresh(track: Track, tick: number, events: QueuedEvent[]): void {
    for (const link of this.stale) {
      events.push({
        tick,
        kind: EDIT,
        track,
        index: link.to.holder!,
        payload: this.write(link, this.contentsOf(link)),
      });
    }
    this.stale.clear();
  }

  private copyOf(index: number): SentCollection {
    return (this.copies[index] ??= new SentCollection(this.bridge.sent.syncables[index]!));
  }

  private contentsOf(link: CollectionLink): Edit {
    const { from, to, takesEdits } = link;
    if (takesEdits) {
      const { contents } = this.copyOf(from.holder!);
      this.partial.delete(link);
      return { ...contents, items: this.fitEntries(link, contents.items) };
    }
    const source = this.sources.get(link);
    const list = source === NOTHING ? source : this.fitter.convert(from, to, source);
    const { form } = to as TypeOf<"list">;
    const items = (list === NOTHING ? [] : flatten(list as Branch)).map((item, serial): Entry => {
      return form === "map" ? { serial, key: (item as Branch)[0], item: (item as Branch)[1] } : { serial, item };
    });
    return contentsEdit(form === "array", items, items.length);
  }

  /** Leaves out those that have no place. */
  private fitEntries(link: CollectionLink, entries: readonly Entry[]): Entry[] {
    const { fitter } = this;
    const { form } = link.to as TypeOf<"list">;
    const [from, to] = [link.from, link.to].map((type) => {
      const { item } = type as TypeOf<"list">;
      return form === "map" ? (item as TypeOf<"tuple">).items : [item];
    }) as [Type[], Type[]];
    // An edit that replaces the item of a map has no key.
    const keyed = form === "array" ? [] : entries.filter((entry) => form === "set" || "key" in entry);
    const sent = keyed.map(({ key, item }): Part => [from[0]!, form === "set" ? item : key]);
    const { keys, areExact } = fitter.convertKeys(sent, to[0]!);
    const kept = entries.flatMap((entry, index) => {
      const key = keys[index];
      const item = form === "set" ? key : fitter.convert(from.at(-1)!, to.at(-1)!, entry.item);
      const hasKey = form === "map" && "key" in entry;
      return item === NOTHING || key === NOTHING ? [] : { serial: entry.serial, item, ...(hasKey && { key }) };
    });
    if (!areExact || kept.length < entries.length) this.partial.add(link);
    return kept;
  }

  private write({ to }: CollectionLink, edit: Edit): Payload {
    const { key, item } = this.bridge.own!.syncables[to.holder!]!;
    // The client takes the parts as they are. As a patch that names each item whole, they update its objects in place.
    const out = new PartWriter();
    const isPatch = "start" in edit && edit.origin === IN_PLACE;
    writeEdit(out, isPatch ? { ...edit, operation: PATCH } : edit, (entry) => {
      if (isPatch) out.writeBoolean(false);
      if ("key" in entry) writeTree(out, key!, entry.key);
      writeTree(out, item!, entry.item);
    });
    return out.finish().toPayload();
  }
}
