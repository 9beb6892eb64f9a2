import type { Track } from "../client/entities/track.js";
import type { QueuedEvent } from "../client/playback/state-queue.js";
import { type Edit, type Entry, RecordedCollection } from "../recording/conversion/recorded-collection.js";
import { contentsEdit, writeEdit } from "../recording/conversion/recorded-collection.js";
import { type Rows, sameBlob } from "../store/rows.js";
import { type Access, admits } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../wire/bits/bit-writer.js";
import { EDIT } from "../wire/messages/events.js";
import { flatten } from "../wire/plain/pages.js";
import type { Branch, Tree } from "../wire/plain/tree.js";
import type { ClassBridge, CollectionLink } from "./class-bridge.js";
import { type Fitter, NOTHING } from "./fitter.js";
import { readTree, treeAt, writeTree } from "./trees.js";
import type { Type, TypeOf } from "./types.js";

/** The collections of one entity, where the two sides have them in different forms. */
export class BridgedCollections {
  /** Those that need their whole contents at the end of this tick. */
  readonly stale: Set<CollectionLink> = new Set();
  /** As the server has them, by its index. */
  private readonly copies: RecordedCollection[] = [];
  /** Those that lack an item of the server's, so that its edits would name the wrong ones. */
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
    return this.copyOf(type.holder!).json;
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
    if (!this.partial.has(link) && items.length === edit.items.length) return this.write(link, { ...edit, items });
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

  private copyOf(index: number): RecordedCollection {
    return (this.copies[index] ??= new RecordedCollection(this.bridge.sent.syncables[index]!, {
      read: readTree,
    }));
  }

  private contentsOf(link: CollectionLink): Edit {
    const { from, to, takesEdits } = link;
    if (takesEdits) {
      const { contents } = this.copyOf(from.holder!);
      const items = this.fitEntries(link, contents.items);
      this.partial[items.length < contents.items.length ? "add" : "delete"](link);
      return { ...contents, items };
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
    const [from, to] = [link.from, link.to].map((type) => {
      const { form, item } = type as TypeOf<"list">;
      return form === "map" ? (item as TypeOf<"tuple">).items : [item];
    }) as [Type[], Type[]];
    const isSet = (link.to as TypeOf<"list">).form === "set";
    return entries.flatMap((entry) => {
      const item = this.fitter[isSet ? "convertKey" : "convert"](from.at(-1)!, to.at(-1)!, entry.item);
      const hasKey = from.length > 1 && "key" in entry;
      const key = hasKey ? this.fitter.convertKey(from[0]!, to[0]!, entry.key) : undefined;
      return item === NOTHING || key === NOTHING ? [] : { serial: entry.serial, item, ...(hasKey && { key }) };
    });
  }

  private write({ to }: CollectionLink, edit: Edit): Payload {
    const { key, item } = this.bridge.own!.syncables[to.holder!]!;
    const out = new BitWriter();
    writeEdit(out, edit, (entry) => {
      if ("key" in entry) writeTree(out, key!, entry.key);
      writeTree(out, item!, entry.item);
    });
    return out.toPayload();
  }
}
