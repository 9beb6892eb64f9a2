import type { Kind } from "../world/schema/kinds.js";
import type { ClientCore } from "./client-core.js";
import { ClientReplica } from "./client-replica.js";
import { Snapshot } from "./snapshot.js";
import type { QueuedEvent, Track } from "./track.js";

/** Provisional ids sort after all real ones, as their entities were created after them. */
const FIRST_PROVISIONAL_ID = 2 ** 31;

type Hook = "onConstructed" | "onLateConstructed";

/** What a hook did. A replay does that again and skips the hook, which may have made a sprite or a physics body. */
interface Effect {
  readonly written: Snapshot;
  readonly alive: boolean;
  readonly asleep: boolean;
}

interface Unconfirmed {
  readonly replica: ClientReplica;
  /** Its values before `init`, which a replay starts it from. */
  readonly blank: Snapshot;
  readonly effects: Map<Hook, Effect>;
  /** Whether the present line of prediction has spawned it. */
  spawned: boolean;
}

/** Entities that the client has spawned ahead of the server, by their keys. */
export class PredictedSpawns {
  private readonly bySpawnKey: Map<number, Unconfirmed> = new Map();
  private readonly constructed: Unconfirmed[] = [];
  private inHook: boolean = false;
  private nextId: number = FIRST_PROVISIONAL_ID;

  constructor(private readonly core: ClientCore) {}

  spawn(kind: Kind, init: (replica: ClientReplica) => void): ClientReplica {
    const { simulation, registry } = this.core;
    const spawnKey = this.inHook ? 0 : simulation.takeSpawnKey(kind);
    if (spawnKey === 0) {
      throw new Error(
        `A client cannot spawn ${kind.type.name} here. It predicts spawns only in the update of an entity that it ` +
          "owns, and never of controllers or singletons. Put this spawn under `if (this.world.server)`.",
      );
    }
    const earlier = this.bySpawnKey.get(spawnKey);
    const entry = earlier ?? this.create(kind, spawnKey);
    const { replica } = entry;
    replica.alive = true;
    replica.firstPass = simulation.pass + 1;
    if (earlier) this.reset(earlier);
    else registry.add(replica);
    simulation.as(replica, () => {
      init(replica);
      entry.spawned = true;
      this.constructed.push(entry);
      this.construct(entry, "onConstructed");
    });
    return replica;
  }

  /** The entity that was predicted for this record, if any. It takes the real id. */
  confirm(track: Track, { spawnKey }: NonNullable<QueuedEvent["header"]>): ClientReplica | null {
    const entry = this.bySpawnKey.get(spawnKey!);
    if (entry?.replica.kind !== track.kind) return null;
    this.forget(entry);
    this.core.registry.changeId(entry.replica, track.id);
    this.core.prediction.predicted.reorder();
    return entry.replica;
  }

  /** Takes them all out of the world without a word. The replay brings back those that it spawns again. */
  rollBack(): void {
    for (const entry of this.bySpawnKey.values()) {
      entry.spawned = entry.replica.alive = false;
      this.core.registry.remove(entry.replica);
    }
  }

  rejectMissing(): void {
    for (const entry of this.bySpawnKey.values()) {
      if (entry.spawned) continue;
      this.forget(entry);
      this.core.registry.remove(entry.replica);
      this.core.prediction.release(entry.replica);
      entry.replica.linkTo(null);
      this.core.mirror.dismiss(entry.replica, "rejected");
    }
  }

  finishTick(): void {
    for (const entry of this.constructed) this.construct(entry, "onLateConstructed");
    this.constructed.length = 0;
  }

  private create(kind: Kind, spawnKey: number): Unconfirmed {
    const { core } = this;
    const replica = new ClientReplica(core, kind, this.nextId++);
    replica.spawnKey = spawnKey;
    replica.ownerId = core.playerId;
    core.prediction.enrol(replica);
    const entry = { replica, blank: new Snapshot(core, replica), effects: new Map(), spawned: false };
    this.bySpawnKey.set(spawnKey, entry);
    return entry;
  }

  private construct({ replica, effects }: Unconfirmed, hook: Hook): void {
    const { core } = this;
    if (!replica.alive) return;
    const effect = effects.get(hook);
    if (effect) {
      effect.written.restore();
      replica.asleep ||= effect.asleep;
      if (!effect.alive) core.destroy(replica);
      return;
    }
    const written = new Snapshot(core, replica);
    this.inHook = true;
    core.registry.runHook(replica, hook);
    written.fields = written.changedFields();
    written.take();
    effects.set(hook, { written, alive: replica.alive, asleep: replica.asleep });
    core.changes.touch(replica);
    if (replica.alive && hook === "onConstructed") {
      core.changes.start(replica);
      replica.announced = true;
      core.registry.announceSpawn(replica, "predicted");
    }
    this.inHook = false;
  }

  private reset({ replica, blank }: Unconfirmed): void {
    blank.restore();
    replica.spawnCount = 0;
    replica.asleep = false;
    replica.forecast!.restart(this.core.tick - 1);
    replica.forecast!.motion?.restart();
    this.core.registry.restore(replica);
  }

  private forget({ replica, blank, effects }: Unconfirmed): void {
    this.bySpawnKey.delete(replica.spawnKey);
    blank.free();
    for (const { written } of effects.values()) written.free();
  }
}
