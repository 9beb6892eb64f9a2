import { withRoom } from "../store/rows.js";
import type { Access } from "../wire/access.js";
import type { Hold } from "./budget.js";
import { countBelow } from "./count-below.js";
import type { ServerReplica } from "./server-replica.js";

/** With more changes than this at once, sorting costs less than splicing each in. */
const MAX_SPLICES = 16;

/** What one player has of one entity. */
export interface Sighting {
  readonly id: number;
  readonly replica: ServerReplica;
  readonly access: Access | null;
  /** The tick of the last record that they were sent. No delta reaches further back. */
  readonly since: number;
  /** Set once a budget has held the entity back. */
  hold: Hold | null;
}

/** One player's sightings. `of` follows a change at once, and the lists follow it in `settle`. */
export class Sightings {
  /** In order of id. */
  all: Sighting[] = [];
  /** Their number, which spares each tick a visit to the array. */
  count: number = 0;
  /**
   * For each, the head of its history, so that the encoder need not visit it. It is stored as `~head` until the
   * encoder has found that the player's bodies for the entity are those of every other stranger.
   */
  heads: Int32Array = new Int32Array(0);
  private ids: Int32Array = new Int32Array(0);
  private readonly byReplica: Map<ServerReplica, Sighting> = new Map();
  private readonly added: Sighting[] = [];
  private readonly removed: Sighting[] = [];

  of(replica: ServerReplica): Sighting | undefined {
    return this.byReplica.size > 0 ? this.byReplica.get(replica) : undefined;
  }

  add(replica: ServerReplica, access: Access | null, since: number): void {
    const sighting = { id: replica.id, replica, access, since, hold: null };
    this.byReplica.set(replica, sighting);
    this.added.push(sighting);
  }

  drop(sighting: Sighting): void {
    this.byReplica.delete(sighting.replica);
    this.removed.push(sighting);
  }

  clear(): void {
    this.byReplica.clear();
    this.all = [];
    this.count = 0;
  }

  settle(): void {
    const { added, removed, byReplica } = this;
    if (added.length + removed.length === 0) return;
    this.ids = withRoom(this.ids, byReplica.size);
    this.heads = withRoom(this.heads, byReplica.size);
    if (added.length + removed.length > MAX_SPLICES) {
      this.all = [...byReplica.values()].sort((a, b) => a.id - b.id);
      this.count = this.all.length;
      this.all.forEach((sighting, index) => this.put(sighting, index));
    } else {
      for (let sighting = removed.pop(); sighting; sighting = removed.pop()) this.cut(sighting);
      for (let sighting = added.pop(); sighting; sighting = added.pop()) this.insert(sighting);
    }
    if (added.length + removed.length > 0) added.length = removed.length = 0;
  }

  private cut({ id }: Sighting): void {
    const index = countBelow(this.ids, this.count, id);
    this.all.splice(index, 1);
    this.ids.copyWithin(index, index + 1, this.count);
    this.heads.copyWithin(index, index + 1, this.count--);
  }

  private insert(sighting: Sighting): void {
    const index = countBelow(this.ids, this.count, sighting.id);
    this.all.splice(index, 0, sighting);
    this.ids.copyWithin(index + 1, index, this.count);
    this.heads.copyWithin(index + 1, index, this.count++);
    this.put(sighting, index);
  }

  private put({ id, replica }: Sighting, index: number): void {
    this.ids[index] = id;
    this.heads[index] = ~replica.history.head;
  }
}
