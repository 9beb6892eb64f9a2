import { replicationOf } from "../world/collection-port.js";
import { printValue } from "../world/collections/held.js";
import type { SyncableInfo } from "../world/schema/protocol.js";
import type { Syncable } from "../world/syncable.js";
import type { Server } from "./server.js";
import { type ServerTools, serverToolsOf } from "./tools.js";

/**
 * Warns of a write inside a collection's item that did not go through `edit` or `set`, and so reached no client. It
 * encodes every item at every tick, which is why only the test harness and the dev server run it.
 */
export class UnsentWriteCheck {
  /** For each collection, its objects as they were when it last sent them. */
  private readonly sent: WeakMap<Syncable, WeakMap<object, string>> = new WeakMap();

  constructor(private readonly server: Pick<ServerTools, "registry" | "reporter">) {}

  run(): void {
    for (const { kind, syncables } of this.server.registry.byId.values()) {
      for (const [index, info] of kind.type.syncables.entries()) {
        if (!info.item || !this.hasUnsentWrite(syncables[index]!, info)) continue;
        const path = [info.name];
        for (let at = info.holder; at >= 0; at = kind.type.syncables[at]!.holder) {
          path.unshift(kind.type.syncables[at]!.name);
        }
        const place = [kind.type.name, ...path].join(".");
        const cure = "Change it through edit(), or make the field a plain array, Map or Set, where any write is sent.";
        this.server.reporter.warn(`${place} unsent`, `An item of ${place} was changed in place, and not sent. ${cure}`);
      }
    }
  }

  private hasUnsentWrite(collection: Syncable, { item: codec }: SyncableInfo): boolean {
    const store = replicationOf(collection)!;
    const print = (item: object): string => {
      try {
        return printValue(codec!, item);
      } catch {
        // A getter that throws is reported when the item is sent.
        return "";
      }
    };
    const sent = this.sent.get(collection) ?? new WeakMap<object, string>();
    if (!this.sent.has(collection)) {
      this.sent.set(collection, sent);
      store.onStored = (item) => sent.set(item as object, print(item as object));
    }
    let found = false;
    for (const item of store.uses.keys() as Iterable<object>) {
      const now = print(item);
      found ||= (sent.get(item) ?? now) !== now;
      sent.set(item, now);
    }
    return found;
  }
}

export function watchUnsentWrites(server: Server): void {
  const check = new UnsentWriteCheck(serverToolsOf(server));
  server.on("tick", () => check.run());
}
