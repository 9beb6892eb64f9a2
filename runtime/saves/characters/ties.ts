import type { ServerReplica } from "../../server/entities/server-replica.js";
import { pawnOf } from "../../server/entities/teams.js";
import type { SavePort } from "../../server/tools.js";
import type { Override, Viewpoint } from "../../server/visibility/viewpoint.js";
import type { Team } from "../../world/authority.js";
import { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import { replaceReferences, restoreReferences } from "./references.js";

/** All that joins an entity to its world and is no part of a character's save, and the same for its children. */
export interface Ties {
  readonly replica: ServerReplica;
  readonly parent: ServerReplica | null;
  readonly controller: ServerReplica | null;
  readonly pawn: ServerReplica | null;
  readonly ownerId: number;
  readonly team: Team | null;
  readonly audiences: ReadonlySet<string>;
  readonly overrides: readonly (readonly [Viewpoint, Override])[];
  readonly children: readonly Ties[];
  readonly passengers: readonly (readonly [replica: ServerReplica, ownerId: number])[];
}

/** Each entity that has gone ahead, with what has come back for it, or null until then. A party's moves fail together. */
const returns: WeakMap<Entity, Entity | null> = new WeakMap();

export function tiesOf(tools: SavePort, replica: ServerReplica, isPassenger: (child: ServerReplica) => boolean): Ties {
  const { relations, rule } = tools;
  const below = childrenOf(replica);
  returns.set(replica.entity, null);
  return {
    replica,
    parent: replica.parent,
    controller: replica.controller as ServerReplica | null,
    pawn: pawnOf(replica),
    ownerId: replica.ownerId,
    team: relations.teams.givenTo(replica),
    audiences: rule.entityAudiences.namesOf(replica),
    overrides: [...rule.viewpoints].flatMap((viewpoint) => {
      const override = viewpoint.overrides.get(replica);
      return override ? [[viewpoint, override] as const] : [];
    }),
    children: below.filter((child) => !isPassenger(child)).map((child) => tiesOf(tools, child, isPassenger)),
    passengers: below.filter(isPassenger).map((passenger) => [passenger, passenger.ownerId]),
  };
}

/** Puts a character that has been loaded again in the place of its former self. What has changed meanwhile stays. */
export function retie(tools: SavePort, ties: Ties, root: ServerReplica): void {
  const { relations, rule, registry, sessions } = tools;
  const pairs = pairUp(ties, root);
  const successors = new Map(pairs.map(([{ replica }, successor]) => [replica.entity, successor.entity]));
  // References within the character are as the other world has left them.
  forget(ties);
  if (ties.parent?.alive) relations.setParent(root, ties.parent);
  for (const [{ controller, pawn, passengers }, replica] of pairs) {
    if (controller?.alive && !pawnOf(controller)) relations.possess(controller, replica);
    if (pawn?.alive && !pawn.controller) relations.possess(replica, pawn);
    for (const [passenger, ownerId] of passengers) {
      if (passenger.parent || isBelow(replica, passenger)) continue;
      relations.setParent(passenger, replica);
      if (!passenger.controller) relations.setOwner(passenger, ownerId);
    }
  }
  for (const [{ replica: former, ownerId, team, audiences, overrides }, replica] of pairs) {
    if (replica.ownerId !== ownerId && (ownerId === 0 || sessions.byId.has(ownerId)))
      relations.assignOwner(replica, ownerId);
    relations.teams.set(replica, team);
    if (replica.kind.isChosen) rule.setEntityAudiences(replica, audiences);
    for (const [viewpoint, { visible, groups }] of overrides) {
      if (!sessions.byId.has(viewpoint.id)) continue;
      rule.setVisible(viewpoint, replica, visible);
      groups?.forEach((isOn, group) => rule.setGroup(viewpoint, replica, group, isOn));
    }
    restoreReferences(former.entity, replica.entity, presentOf);
  }
  for (const { player, interest } of rule.viewpoints) {
    const around = interest?.around instanceof Entity && successors.get(interest.around);
    if (around) player?.setInterest({ ...interest, around });
  }
  replaceReferences(registry.byId.values(), successors);
  for (const [former, successor] of successors) returns.set(former, successor);
}

function forget({ replica, children }: Ties): void {
  returns.delete(replica.entity);
  children.forEach(forget);
}

/** One that is still away stands for itself, and is replaced everywhere if it comes back. */
function presentOf(entity: Entity): Entity | null {
  const successor = returns.get(entity);
  if (successor) return presentOf(successor);
  return successor === null || !entity.isDestroyed ? entity : null;
}

/** A load keeps the order of children. The other world may have added some, or taken some away. */
function pairUp(ties: Ties, root: ServerReplica): [Ties, ServerReplica][] {
  const pairs: [Ties, ServerReplica][] = [[ties, root]];
  for (const [{ children }, replica] of pairs) {
    const unpaired = childrenOf(replica);
    for (const child of children) {
      const index = unpaired.findIndex(({ kind }) => kind === child.replica.kind);
      if (index >= 0) pairs.push([child, unpaired.splice(index, 1)[0]!]);
    }
  }
  return pairs;
}

function childrenOf({ children }: ServerReplica): ServerReplica[] {
  return children.map(replicaOf) as ServerReplica[];
}

function isBelow({ parent }: ServerReplica, other: ServerReplica): boolean {
  return parent !== null && (parent === other || isBelow(parent, other));
}
