import { type Access, admits } from "../../wire/access.js";
import type { Payload } from "../../wire/bits/bit-writer.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { readerOf } from "../../wire/values/parts.js";
import { WireError } from "../../wire/wire-error.js";
import { bindSyncables } from "../../world/bind-syncables.js";
import { type ClientPort, type Replication, replicationOf } from "../../world/collection-port.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Changes } from "./changes.js";
import type { ClientReplica } from "./client-replica.js";
import type { ReferenceIndex } from "./reference-index.js";

/** Joins collections to the client, gives them the server's edits, and empties the syncables that become hidden. */
export class Syncables {
  /** Written by `Predictor`: whether predicted code is running. */
  isLending: boolean = false;
  /** The collections whose items that code has been given, and may have changed. */
  private readonly lent: Map<Replication, ClientReplica> = new Map();

  constructor(
    private readonly resolver: Resolver,
    private readonly references: ReferenceIndex,
    private readonly changes: Changes,
    private readonly runner: GameRunner,
  ) {}

  bind(replica: ClientReplica): void {
    bindSyncables(replica, this);
  }

  portFor(replica: ClientReplica, index: number): ClientPort {
    const resolve: Resolver["resolve"] = (id, classes) => {
      this.references.note(replica, id);
      return this.resolver.resolve(id, classes);
    };
    return {
      side: "client",
      info: replica.kind.type.syncables[index]!,
      resolver: { resolve, require: resolve },
      edited: () => this.changes.noteEdit(replica, index),
      lends: () => this.isLending && !!this.lent.set(replicationOf(replica.syncables[index]!)!, replica),
      call: (listener) => this.runner.attempt("A collection's listener", replica, listener),
    };
  }

  applyEdit(replica: ClientReplica, index: number, edit: Payload): void {
    const replication = replicationOf(replica.syncables[index]!);
    if (!replication) throw new WireError("an edit names no collection");
    replication.rollBack();
    replication.receive(readerOf(edit));
  }

  /** Follows a new record. `before` is null for the entity's first. */
  hideWithheld(replica: ClientReplica, before: Access | null): void {
    const { syncables } = replica.kind.type;
    for (let index = 0; index < syncables.length; index++) {
      const { audience } = syncables[index]!;
      if (!admits(audience, replica.access!) && (!before || admits(audience, before))) this.hide(replica, index);
    }
  }

  /** Follows predicted code, so that its writes inside items are reported and undone like its edits. */
  adoptWrites(): void {
    if (this.lent.size === 0) return;
    for (const [collection, replica] of this.lent) {
      this.runner.attempt("Reading a collection", replica, () => collection.adoptWrites());
    }
    this.lent.clear();
  }

  /** Undoes what game code has done to collections. */
  rollBackEdits(): void {
    const { changes } = this;
    for (const replica of changes.edited) {
      for (const [index, syncable] of replica.syncables.entries()) {
        replicationOf(syncable)?.rollBack();
        if (replicationOf(syncable)) changes.touchSyncable(replica, index);
      }
    }
    changes.edited.clear();
  }

  private hide(replica: ClientReplica, index: number): void {
    const syncable = replica.syncables[index]!;
    replicationOf(syncable)?.rollBack();
    replicationOf(syncable)?.hide();
    this.runner.attempt("onHidden()", replica, () => syncable.onHidden());
    this.changes.touchSyncable(replica, index);
  }
}
