import { BitReader } from "../../wire/bits/bit-reader.js";
import { ADD, CONTENTS, DELETE, readEntries, readKeyedEdit } from "../../wire/messages/keyed-edit.js";
import { readListEdit } from "../../wire/messages/list-edit.js";
import { spliceAll } from "../../world/collections/splice.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { type MarkedBody, withoutIds } from "../events/marked-bits.js";
import { Value } from "./item-value.js";
import type { Targets } from "./targets.js";

const NOTHING: ReadonlySet<number> = new Set();
/** For a draft, which is known to nobody else. It keeps each entity that it has ever held among its `counts`. */
const UNTRACKED: Counter = { count: ({ counts }, id) => void counts.set(id, 1) };

type Counter = Pick<Targets<CollectionCopy>, "count">;

let slotCount = 0;

export interface Item {
  /** Null in a list and in a set. */
  readonly key: Value | null;
  readonly value: Value;
  /** Stays the same while an entry of a map or a set is edited. */
  readonly slot: number;
}

/** A collection that can hold entities, as its edits have built it. Step 5 may not read the game's own objects. */
export class CollectionCopy {
  readonly syncable: object;
  readonly isList: boolean;
  /** How often it holds each entity. Written by `Targets`. */
  readonly counts: Map<number, number> = new Map();
  /** Whether it has ever held an entity that was or may have been hidden from some player. */
  hadSecrets: boolean = false;
  private list: Item[] = [];
  private bySerial: Map<number, Item> = new Map();
  private nextSerial: number = 0;

  constructor(
    readonly replica: ServerReplica,
    readonly index: number,
    private readonly targets: Counter = UNTRACKED,
  ) {
    this.syncable = replica.syncables[index]!;
    this.isList = replica.kind.type.syncables[index]!.kind === "list";
  }

  /** One that can take edits which the tick has not closed. */
  draft(): CollectionCopy {
    const draft = new CollectionCopy(this.replica, this.index);
    for (const id of this.counts.keys()) draft.counts.set(id, 1);
    draft.list = [...this.list];
    draft.bySerial = new Map(this.bySerial);
    draft.nextSerial = this.nextSerial;
    return draft;
  }

  apply(edit: MarkedBody): void {
    const input = BitReader.fromPayload(edit.bits);
    const next = valueReader(input, edit);
    const keep = (): Value => {
      const value = next();
      for (const id of value.referred) this.targets.count(this, id, 1);
      return value;
    };
    // The old are let go last, so that an entity which only moves stays a target throughout.
    for (const gone of this.isList ? this.editList(input, keep) : this.editEntries(input, keep)) {
      for (const id of gone?.referred ?? []) this.targets.count(this, id, -1);
    }
  }

  /** A hidden entity reads null, and an entry that has one as its key is left out. */
  itemsWithout(hidden: ReadonlySet<number>): Item[] {
    const items: Item[] = [];
    for (const item of this.isList ? this.list : this.bySerial.values()) {
      const key = item.key?.without(hidden) ?? null;
      const value = item.value.without(hidden);
      const name = item.key ?? item.value;
      if (!this.isList && name.kind === "entity" && name !== (key ?? value)) continue;
      items.push(key === item.key && value === item.value ? item : { key, value, slot: item.slot });
    }
    return items;
  }

  /** These two return the values that are gone. */
  private editList(input: BitReader, read: () => Value): Value[] {
    const { start, count, items } = readListEdit(input, this.list.length, () => ({
      key: null,
      value: read(),
      slot: 0,
    }));
    return spliceAll(this.list, start, count, items).map(({ value }) => value);
  }

  private editEntries(input: BitReader, read: () => Value): (Value | null)[] {
    const { bySerial } = this;
    const isMap = this.replica.kind.type.syncables[this.index]!.key !== null;
    const add = (serial: number): unknown =>
      bySerial.set(serial, { key: isMap ? read() : null, value: read(), slot: slotCount++ });
    const { operation, serial } = readKeyedEdit(input, this.nextSerial);
    if (operation === CONTENTS) {
      const gone = [...bySerial.values()].flatMap(({ key, value }) => [key, value]);
      bySerial.clear();
      this.nextSerial = readEntries(input, add);
      return gone;
    }
    if (operation === ADD) return (add(this.nextSerial++), []);
    const old = bySerial.get(serial)!;
    if (operation === DELETE) return (bySerial.delete(serial), [old.key, old.value]);
    bySerial.set(serial, { ...old, value: read() });
    return [old.value];
  }
}

/** Gives a function that takes the edit's next key or item from `input`. */
function valueReader(input: BitReader, { bits, ids, values }: MarkedBody): () => Value {
  let valueCount = 0;
  let idCount = 0;
  return () => {
    const start = input.position;
    const { end, isEntity, object } = values[valueCount++]!;
    const first = idCount;
    while (idCount < ids.length && ids[idCount]!.at < end) idCount++;
    input.position = end;
    if (object) return new Value(object.bits, object.ids, "object");
    const own = ids.slice(first, idCount).map(({ id, at }) => ({ id, at: at - start }));
    return new Value(withoutIds(bits, [], NOTHING, start, end), own, isEntity ? "entity" : "other");
  };
}
