/**
 * The edits of a collection say which of its hidden entities has moved, so a player from whom it hides some gets other
 * edits. They are worked out from two masked versions alone, and so cannot tell more than those do.
 */
import { BitWriter, type Payload } from "../../wire/bits/bit-writer.js";
import { ADD, DELETE, REPLACE, writeEntries, writeKeyedEdit } from "../../wire/messages/keyed-edit.js";
import { CONTENTS, IN_PLACE, OVERWRITE, PATCH, SPLICE, writeListEdit } from "../../wire/messages/list-edit.js";
import { writeItemBits } from "../../wire/values/parts.js";
import type { Item } from "./collection-copy.js";
import type { Value } from "./item-value.js";

const out = new BitWriter();

/** What one client holds of a collection. Its entries have serials of their own. */
export class MaskedCollection {
  private items: readonly Item[] | null = null;
  private serials: number[] = [];
  private nextSerial: number = 0;

  constructor(private readonly isList: boolean) {}

  /** The edits that give the client `items`. The first call replaces whatever it has. */
  editsTo(items: readonly Item[]): Payload[] {
    const old = this.items;
    this.items = items;
    if (this.isList) return old ? listEdits(old, items) : [listEdit(CONTENTS, 0, 0, items)];
    return (old && this.keyedEdits(old, items)) ?? [this.keyedContents(items)];
  }

  private keyedContents(items: readonly Item[]): Payload {
    this.serials = [...items.keys()];
    this.nextSerial = items.length;
    const entries = this.serials.map((serial) => ({ serial }));
    writeEntries(out.reset(), entries, items.length, ({ serial }) => write(items[serial]!.key, items[serial]!.value));
    return out.toPayload();
  }

  /** Null if an entry comes before one that stays, which no edit can say. */
  private keyedEdits(old: readonly Item[], items: readonly Item[]): Payload[] | null {
    const edits: Payload[] = [];
    const serials: number[] = [];
    const edit = (operation: number, serial: number, ...values: (Value | null)[]): void => {
      writeKeyedEdit(out.reset(), { operation, serial }, this.nextSerial);
      write(...values);
      edits.push(out.toPayload());
    };
    const lastIndexes = lastIndexesOf(old);
    let cursor = 0;
    let isAdding = false;
    for (const item of items) {
      const isKnown = (lastIndexes.get(nameOf(item)) ?? -1) >= cursor;
      if (isKnown && isAdding) return null;
      while (isKnown && nameOf(old[cursor]!) !== nameOf(item)) edit(DELETE, this.serials[cursor++]!);
      isAdding ||= !isKnown && item.key !== null;
      const was: Item | undefined = isAdding ? undefined : old[cursor];
      const isSame: boolean = !!was?.value.equals(item.value);
      const patch: Payload | null = was && !isSame ? item.value.patchFrom(was.value) : null;
      // The member of a set is its own key, so an edited one is known only by its slot, or by its likeness.
      isAdding ||= !isKnown && was?.slot !== item.slot && !patch;
      if (isAdding) {
        edit(ADD, this.nextSerial, item.key, item.value);
        serials.push(this.nextSerial++);
      } else {
        if (patch) edits.push(keyedPatch(this.serials[cursor]!, this.nextSerial, patch));
        else if (!isSame) edit(REPLACE, this.serials[cursor]!, item.value);
        serials.push(this.serials[cursor++]!);
      }
    }
    while (cursor < old.length) edit(DELETE, this.serials[cursor++]!);
    this.serials = serials;
    return edits;
  }
}

/** One edit for each stretch that differs. An item that has moved is sent again, and a large one that has changed is patched. */
function listEdits(old: readonly Item[], items: readonly Item[]): Payload[] {
  const isSame = (from: number, to: number): boolean => old[from]!.value.equals(items[to]!.value);
  let front = 0;
  let back = 0;
  const most = Math.min(old.length, items.length);
  while (front < most && isSame(front, front)) front++;
  while (front + back < most && isSame(old.length - 1 - back, items.length - 1 - back)) back++;
  const [before, after] = [old.slice(front, old.length - back), items.slice(front, items.length - back)];
  const [lastBefore, lastAfter] = [lastIndexesOf(before), lastIndexesOf(after)];
  const edits: Payload[] = [];
  let from = 0;
  let to = 0;
  const isLeft = (): boolean => from < before.length || to < after.length;
  for (; isLeft(); from++, to++) {
    const [first, start] = [from, to];
    let patch: Payload | null = null;
    while (isLeft()) {
      const [was, is] = [before[from]?.value, after[to]?.value];
      if (was && is && was.equals(is)) break;
      const stays = !was || (lastAfter.get(was.name) ?? -1) >= to;
      const wasThere = !is || (lastBefore.get(is.name) ?? -1) >= from;
      const isPair = was && is && ((!stays && !wasThere) || was.name === is.name);
      if (isPair && (patch = is.patchFrom(was))) break;
      // Of two that are unlike, one on the shorter side may yet find its like.
      const surplus = isPair ? before.length - from - (after.length - to) : 0;
      if ((!stays || wasThere) && surplus >= 0) from++;
      if ((stays || !wasThere) && surplus <= 0) to++;
    }
    const operation = from - first === to - start ? OVERWRITE : SPLICE;
    if (from > first || to > start)
      edits.push(listEdit(operation, front + start, from - first, after.slice(start, to)));
    if (patch) edits.push(listPatch(front + to, patch));
  }
  return edits;
}

function listPatch(start: number, patch: Payload): Payload {
  const edit = { operation: PATCH, origin: IN_PLACE, start, count: 1, items: [patch] };
  writeListEdit(out.reset(), edit, (bits) => writeItemBits(out, bits));
  return out.toPayload();
}

function keyedPatch(serial: number, nextSerial: number, patch: Payload): Payload {
  writeKeyedEdit(out.reset(), { operation: REPLACE, serial, isPatch: true }, nextSerial);
  writeItemBits(out, patch);
  return out.toPayload();
}

function listEdit(operation: number, start: number, count: number, items: readonly Item[]): Payload {
  writeListEdit(out.reset(), { operation, start, count, items }, ({ value }) => write(value));
  return out.toPayload();
}

function nameOf({ key, value }: Item): string {
  return (key ?? value).name;
}

function lastIndexesOf(items: readonly Item[]): Map<string, number> {
  return new Map(items.map((item, index) => [nameOf(item), index]));
}

function write(...values: (Value | null)[]): void {
  for (const value of values) if (value) writeItemBits(out, value.bits);
}
