import type { Host } from "../../world/replica.js";
import type { Kind } from "../../world/schema/kinds.js";
import { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import { FieldCopy } from "../entities/field-copy.js";
import type { Track } from "../entities/track.js";
import type { PredictedEntities } from "./predicted-entities.js";

/** Provisional ids sort after all real ones, as their entities were created after them. */
const FIRST_PROVISIONAL_ID = 2 ** 31;

type Hook = "onConstructed" | "onLateConstructed";

/** What a hook did. A replay does that again and skips the hook, which may have made a sprite or a physics body. */
interface Effect {
  readonly written: FieldCopy;
  readonly alive: boolean;
  readonly asleep: boolean;
}

interface Unconfirmed {
  readonly replica: ClientReplica;
  /** Its values before `init`, which a replay starts it from. */
  readonly blank: FieldCopy;
  readonly effects: Map<Hook, Effect>;
  /** Whether the present line of prediction has spawned it. */
  spawned: boolean;
}

export function cannotSpawn({ type }: Kind): Error {
  return new Error(
    `A client cannot spawn ${type.name} here. It predicts spawns only in the update of an entity that it ` +
      "owns, and never of controllers or singletons. Put this spawn under `if (this.world.server)`.",
  );
}

/** Entities that the client has spawned ahead of the server, by their keys. */
export class PredictedSpawns {
  private readonly bySpawnKey: Map<number, Unconfirmed> = new Map();
  private readonly constructed: Unconfirmed[] = [];
  private inHook: boolean = false;
  private nextId: number = FIRST_PROVISIONAL_ID + 1;

  constructor(
    private readonly entities: EntityParts,
    private readonly predicted: PredictedEntities,
  ) {}

  spawn(kind: Kind, tick: number, init: (replica: ClientReplica) => void): ClientReplica {
    const { simulation, registry } = this.entities;
    const spawner = simulation.current;
    if (spawner && !spawner.entity.isMine) return this.standIn(spawner.host, kind, init);
    const spawnKey = this.inHook ? 0 : simulation.takeSpawnKey(kind);
    if (spawnKey === 0) throw cannotSpawn(kind);
    const earlier = this.bySpawnKey.get(spawnKey);
    const replica = earlier?.replica ?? new ClientReplica(spawner!.host, kind, this.nextId++);
    simulation.start(replica, spawnKey);
    const entry = earlier ?? this.add(replica);
    if (earlier) this.reset(earlier, tick);
    else registry.add(replica);
    simulation.as(replica, () => {
      init(replica);
      entry.spawned = true;
      this.constructed.push(entry);
      this.construct(entry, "onConstructed");
    });
    return replica;
  }

  confirm(track: Track, spawnKey: number): ClientReplica | undefined {
    const entry = this.bySpawnKey.get(spawnKey);
    if (entry?.replica.kind !== track.kind) return undefined;
    this.forget(entry);
    this.predicted.changeId(entry.replica, track.id);
    return entry.replica;
  }

  /** Takes them all out of the world without a word. The replay brings back those that it spawns again. */
  rollBack(): void {
    for (const entry of this.bySpawnKey.values()) {
      entry.spawned = false;
      this.entities.lifecycle.setAlive(entry.replica, false);
    }
  }

  rejectMissing(): void {
    for (const entry of this.bySpawnKey.values()) {
      if (entry.spawned) continue;
      this.forget(entry);
      this.predicted.release(entry.replica);
      this.entities.lifecycle.remove(entry.replica);
      this.entities.lifecycle.announceDespawn(entry.replica, "rejected");
    }
  }

  finishTick(): void {
    for (const entry of this.constructed) this.construct(entry, "onLateConstructed");
    this.constructed.length = 0;
  }

  /** Only an owner is told what a spawn was matched with. Others run the same code on an entity that is in no world. */
  private standIn(host: Host, kind: Kind, init: (replica: ClientReplica) => void): ClientReplica {
    const replica = new ClientReplica(host, kind, FIRST_PROVISIONAL_ID);
    replica.alive = false;
    replica.removed = true;
    this.entities.simulation.as(replica, () => init(replica));
    return replica;
  }

  private add(replica: ClientReplica): Unconfirmed {
    replica.ownerId = replica.host.playerId;
    this.predicted.enrol(replica);
    const entry = { replica, blank: new FieldCopy(this.entities.store, replica), effects: new Map(), spawned: false };
    this.bySpawnKey.set(replica.spawnKey, entry);
    return entry;
  }

  private construct({ replica, effects }: Unconfirmed, hook: Hook): void {
    const { simulation, registry, store, changes, lifecycle } = this.entities;
    if (!replica.alive) return;
    const effect = effects.get(hook);
    if (effect) {
      effect.written.restore();
      if (effect.asleep) simulation.setAsleep(replica, true);
      if (!effect.alive) this.predicted.destroy(replica);
      return;
    }
    const written = new FieldCopy(store, replica);
    this.inHook = true;
    registry.runHook(replica, hook);
    written.fields = written.changedFields();
    written.take();
    effects.set(hook, { written, alive: replica.alive, asleep: replica.asleep });
    changes.touch(replica);
    if (replica.alive && hook === "onConstructed") lifecycle.announceSpawn(replica, "predicted");
    this.inHook = false;
  }

  private reset({ replica, blank }: Unconfirmed, tick: number): void {
    const prediction = this.predicted.of(replica)!;
    blank.restore();
    prediction.restart(tick - 1);
    prediction.motion?.restart();
    this.entities.lifecycle.setAlive(replica, true);
  }

  private forget({ replica, blank, effects }: Unconfirmed): void {
    this.bySpawnKey.delete(replica.spawnKey);
    blank.free();
    for (const { written } of effects.values()) written.free();
  }
}
