/** A server's and a client's collection joined by hand, with codecs like those that the generator writes. */
import { SyncList, SyncMap, SyncSet } from "netgen";
import { writePatchedItem } from "../../runtime/server/events/item-patches.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter, type Payload } from "../../runtime/wire/bits/bit-writer.js";
import type { Referent, Resolver, ValueCodec } from "../../runtime/wire/values/codecs.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { replicationOf } from "../../runtime/world/collection-port.js";
import type { SyncableInfo } from "../../runtime/world/schema/protocol.js";
import type { Syncable } from "../../runtime/world/syncable.js";

export interface Stack {
  count: number;
  holder: Referent | null;
}

export const INTEGER: ValueCodec<number> = {
  hasReferences: false,
  write: (out, value) => out.writeSigned(value),
  read: (input) => input.readSigned(),
};

export const TENTHS: ValueCodec<number> = {
  hasReferences: false,
  write: (out, value) => out.writeSigned(Math.round(value * 10)),
  read: (input) => input.readSigned() / 10,
};

export const REFERENCE: ValueCodec<Referent | null> = {
  hasReferences: true,
  write: (out, value) => out.writeCount(value?.id ?? 0),
  read: (input, resolver) => resolver.resolve(input.readCount(), []),
};

export const STACK: ValueCodec<Stack> = {
  hasReferences: true,
  write(out, value, guard) {
    TENTHS.write(out, value.count, guard);
    REFERENCE.write(out, value.holder, guard);
  },
  read: (input, resolver) => ({ count: TENTHS.read(input, resolver), holder: REFERENCE.read(input, resolver) }),
};

export const stack = (count: number, holder: Referent | null = null): Stack => ({ count, holder });

export class Joined<C extends Syncable> {
  readonly inView = new Map<number, Referent>();
  readonly sent: Payload[] = [];
  /** Calls of the item codec and of the resolver, on both sides. */
  work = 0;

  constructor(
    readonly server: C,
    readonly client: C,
    item: ValueCodec,
    key: ValueCodec | null = null,
  ) {
    const counted: ValueCodec = {
      hasReferences: item.hasReferences,
      write: (...args) => (this.work++, item.write(...args)),
      read: (...args) => (this.work++, item.read(...args)),
    };
    const info = { item: counted, key } as SyncableInfo;
    const resolve: Resolver["resolve"] = (id) => (this.work++, this.inView.get(id) ?? null);
    replicationOf(server)!.attach({
      side: "server",
      info,
      guard: SILENT_GUARD,
      send: (write) => this.log(write),
      writePatchedItem,
    });
    this.remote.attach({
      side: "client",
      info,
      resolver: { resolve, require: resolve },
      edited: () => {},
      lends: () => false,
      call: (listener) => listener(),
    });
  }

  get remote() {
    return replicationOf(this.client)!;
  }

  /** Does what a client does when a state arrives, and returns whether the collection reported a change. */
  deliver(replay?: () => void): boolean {
    this.remote.rollBack();
    for (const payload of this.sent.splice(0)) this.remote.receive(BitReader.fromPayload(payload));
    replay?.();
    return this.remote.report();
  }

  resync(replay?: () => void): boolean {
    this.sent.length = 0;
    this.log((out) => replicationOf(this.server)!.writeContents(out));
    return this.deliver(replay);
  }

  /** Brings an entity into view as a new object, which it returns. */
  reveal(id: number): Referent {
    this.inView.set(id, { id });
    this.remote.relink(new Set([id]));
    return this.inView.get(id)!;
  }

  conceal(id: number): void {
    this.inView.delete(id);
    this.remote.relink(new Set([id]));
  }

  private log(write: (out: BitWriter) => void): void {
    const out = new BitWriter();
    write(out);
    this.sent.push(out.toPayload());
  }
}

function synced<C extends Syncable>(joined: Joined<C>): Joined<C> {
  joined.resync();
  return joined;
}

export const joinedLists = <T>(codec: ValueCodec<T>, items: Iterable<T> = []) =>
  synced(new Joined(new SyncList(items), new SyncList<T>(), codec));

export const joinedSets = <T>(codec: ValueCodec<T>, items: Iterable<T> = []) =>
  synced(new Joined(new SyncSet(items), new SyncSet<T>(), codec));

export const joinedMaps = <K, V>(key: ValueCodec<K>, item: ValueCodec<V>, entries: Iterable<[K, V]> = []) =>
  synced(new Joined(new SyncMap(entries), new SyncMap<K, V>(), item, key));
