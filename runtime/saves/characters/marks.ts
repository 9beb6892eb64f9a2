import type { ServerReplica } from "../../server/entities/server-replica.js";
import type { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { EntitySave, SavedEntity } from "../format.js";

type Marked = SavedEntity & { mark?: string };

/**
 * Tells the entities of one character apart from its first move on, although each world gives them new ids. A mark is
 * the claim under which it was given, which no other world has had for this account, and the entity's id there.
 */
export type Marks = WeakMap<ServerReplica, string>;

/** Null if the save has none. */
export function readMarks(save: EntitySave | null, entityOf: (savedId: number) => Entity | undefined): Marks | null {
  let marks: Marks | null = null;
  for (const { id, mark } of (save?.entities ?? []) as Marked[]) {
    const entity = entityOf(id);
    if (entity && typeof mark === "string") (marks ??= new WeakMap()).set(replicaOf(entity) as ServerReplica, mark);
  }
  return marks;
}

/** Adds the marks to a save that has just been made of `root`. An entity that has none gets one. */
export function writeMarks(save: EntitySave, root: ServerReplica, marks: Marks, claim: number): void {
  const byId = new Map<number, Marked>(save.entities.map((entity) => [entity.id, entity]));
  root.walk((replica) => {
    const saved = byId.get(replica.id);
    if (saved) marks.set(replica, (saved.mark = marks.get(replica) ?? `${claim}.${replica.id}`));
  });
}

export function markOf(entity: SavedEntity): string | undefined {
  return (entity as Marked).mark;
}
