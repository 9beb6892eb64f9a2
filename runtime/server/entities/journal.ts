import type { ServerReplica } from "./server-replica.js";

/** What step 4 hands on: the entities to which something has happened. */
export interface TickChanges {
  readonly tick: number;
  /** Whether this tick has a state. */
  readonly isState: boolean;
  /** In this tick. */
  readonly born: readonly ServerReplica[];
  readonly dead: readonly ServerReplica[];
  /** Born since the last state, this tick included. Until their first state, they are followed tick by tick. */
  readonly young: ReadonlySet<ServerReplica>;
  /** Since the last state: those for whom the visibility rule may give any player a new answer. */
  readonly touched: ReadonlySet<ServerReplica>;
  /** Since the last state: those that it must look at, such as the born, the woken and the called. Some may have died. */
  readonly stirred: readonly ServerReplica[];
}

export function hasAny({ dead, young, touched, stirred }: TickChanges): boolean {
  return dead.length + stirred.length + young.size + touched.size > 0;
}

const NONE: ReadonlySet<ServerReplica> = new Set();
const NOBODY: readonly ServerReplica[] = [];

/** Collects a tick's changes, so that the later steps never search the world for them. */
export class Journal {
  stirred: ServerReplica[] = [];
  born: ServerReplica[] = [];
  dead: ServerReplica[] = [];
  /** Grows whenever an entity that has a sight is touched or dies. Until then, its owner and parent are as they were. */
  sightedRevision: number = 0;
  private young: Set<ServerReplica> = new Set();
  private touched: Set<ServerReplica> = new Set();
  /** The dead of the tick that was closed last. They leave the sets once that tick has used them. */
  private buried: readonly ServerReplica[] = [];
  /** Whether nothing has been noted since the last state. A tick then fetches none of the lists from memory. */
  private isBlank: boolean = true;

  noteBirth(replica: ServerReplica): void {
    this.born.push(replica);
    this.young.add(replica);
    this.touchIfSighted(replica);
    this.stir(replica);
  }

  /** A newborn is hidden until its tests have shown it, even if it dies in this tick. */
  touchIfSighted(newborn: ServerReplica): void {
    if (newborn.kind.sights.length === 0) return;
    this.isBlank = false;
    this.touched.add(newborn);
  }

  noteDeath(replica: ServerReplica): void {
    this.isBlank = false;
    this.dead.push(replica);
    this.revise(replica);
  }

  touch(replica: ServerReplica): void {
    if (replica.diedAt !== 0) return;
    this.isBlank = false;
    this.touched.add(replica);
    this.refresh(replica);
    this.revise(replica);
  }

  /** For an entity that somebody may gain. They must not get a sleeper's value that has since been overwritten. */
  refresh(replica: ServerReplica): void {
    if (replica.asleep) this.stir(replica);
  }

  /** Makes sure that the next state looks at this entity, even if it sleeps. */
  stir(replica: ServerReplica): void {
    this.isBlank = false;
    if (!replica.isStirred) this.stirred.push(replica);
    replica.isStirred = true;
  }

  /** For newborns that nobody is to hear of. */
  forget(replicas: ReadonlySet<ServerReplica>): void {
    this.born = this.born.filter((replica) => !replicas.has(replica));
    this.dead = this.dead.filter((replica) => !replicas.has(replica));
    this.stirred = this.stirred.filter((replica) => !replicas.has(replica));
    for (const replica of replicas) for (const set of [this.young, this.touched]) set.delete(replica);
    this.sightedRevision++;
  }

  /** What `take` would give if the open tick ended now, with a state. */
  peek(tick: number): TickChanges {
    const { born, dead, stirred } = this;
    const [young, touched] = [new Set(this.young), new Set(this.touched)];
    for (const replica of this.buried) for (const set of [young, touched]) set.delete(replica);
    return { tick, isState: true, born, dead, young, touched, stirred };
  }

  /** Between two states the sets are lent, and hold only until game code runs. */
  take(tick: number, isState: boolean): TickChanges {
    if (this.isBlank) return { tick, isState, born: NOBODY, dead: NOBODY, young: NONE, touched: NONE, stirred: NOBODY };
    const { born, dead, young, touched, stirred } = this;
    for (const replica of this.buried) for (const set of [young, touched]) set.delete(replica);
    this.buried = isState ? [] : dead;
    this.born = [];
    this.dead = [];
    if (!isState) return { tick, isState, born, dead, young, touched, stirred };
    for (const replica of stirred) replica.isStirred = false;
    this.stirred = [];
    this.isBlank = true;
    if (young.size + touched.size === 0) return { tick, isState, born, dead, young: NONE, touched: NONE, stirred };
    [this.young, this.touched] = [new Set(), new Set()];
    return { tick, isState, born, dead, young, touched, stirred };
  }

  private revise({ kind }: ServerReplica): void {
    if (kind.sights.length > 0) this.sightedRevision++;
  }
}

/** Where spawns, destructions, teleports and new relations are logged, in order with the RPCs around them. */
export interface Announcer {
  announce(kind: number, replica: ServerReplica): void;
  /** Forgets all events of an entity whose spawn has failed. */
  retract(replica: ServerReplica): void;
  retractAll(replicas: ReadonlySet<ServerReplica>): void;
}
