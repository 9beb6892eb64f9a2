import type { Loader } from "../server/entities/lifecycle.js";
import type { Offspring, ServerReplica } from "../server/entities/server-replica.js";
import type { SavePort } from "../server/tools.js";
import { messageOf } from "../world/errors.js";
import type { Kind } from "../world/schema/kinds.js";
import { SaveError } from "./save-error.js";
import { savedClassOf } from "./schema.js";

/**
 * Runs the hooks of loaded entities, so that they rebuild what no save holds. A hook that spawns what it spawned the
 * first time gets that entity from the save. If the save lacks it, the hook gets a stand-in that never enters the world.
 */
export class LoadHooks implements Loader {
  /** The loaded entities whose `onConstructed` has begun, and those that hooks have really spawned. */
  readonly constructed: Set<ServerReplica> = new Set();
  readonly standIns: Set<ServerReplica> = new Set();
  /** For each loaded entity, what it has spawned before and not asked for yet. */
  private readonly owed: Map<ServerReplica, Offspring[]> = new Map();
  /** Kept, because a hook that runs inside another's `spawn` may be caught there. */
  private failure: SaveError | null = null;

  constructor(
    private readonly tools: Pick<SavePort, "lifecycle" | "registry" | "reporter">,
    /** The loaded entities, in the order of their ids, each with its place in the save. */
    private readonly loaded: ReadonlyMap<ServerReplica, string>,
  ) {}

  /** Throws `SaveError` if a hook throws. The game's listeners hear of the entities only after that cannot happen. */
  run(awaitingLateHook: ReadonlySet<ServerReplica>): void {
    const { lifecycle, registry } = this.tools;
    const replicas = [...this.loaded.keys()];
    for (const replica of replicas) if (replica.offspring) this.owed.set(replica, [...replica.offspring]);
    for (const replica of replicas) this.construct(replica);
    for (const replica of replicas) if (!awaitingLateHook.has(replica)) this.runHook(replica, "onLateConstructed");
    for (const replica of replicas) {
      if (replica.alive) lifecycle.construct(replica, () => registry.announceSpawn(replica, "spawned"));
    }
  }

  respawn(maker: ServerReplica, kind: Kind, init: (replica: ServerReplica) => void): ServerReplica | null {
    const owed = this.owed.get(maker) ?? [];
    const index = owed.findIndex((each) => each.kind === kind);
    if (index < 0) return null;
    const living = this.tools.registry.byId.get(owed.splice(index, 1)[0]!.id);
    // A character that is back from a move may have spawned what has stayed in the world, and is another's by now.
    const loaded = living && this.loaded.has(living) ? living : null;
    if (living && !loaded && !savedClassOf(kind.type).isSaved) return living;
    const replica = loaded ?? this.tools.lifecycle.create(kind, 0);
    if (!loaded) this.standIns.add(replica);
    init(replica);
    if (loaded) this.construct(loaded);
    return replica;
  }

  noteSpawn(replica: ServerReplica): void {
    this.constructed.add(replica);
  }

  private construct(replica: ServerReplica): void {
    if (this.constructed.has(replica)) return;
    this.constructed.add(replica);
    this.tools.lifecycle.despawned.delete(replica);
    this.runHook(replica, "onConstructed");
  }

  private runHook(replica: ServerReplica, hook: "onConstructed" | "onLateConstructed"): void {
    const { lifecycle, reporter } = this.tools;
    try {
      lifecycle.construct(replica, () => {
        const result: unknown = replica.alive && replica.entity[hook]();
        if (result instanceof Promise) reporter.attempt(`${hook}()`, replica, () => result);
      });
    } catch (cause) {
      this.failure ??= new SaveError(this.loaded.get(replica)!, `threw in ${hook}(): ${messageOf(cause)}`, { cause });
    }
    if (this.failure) throw this.failure;
  }
}
