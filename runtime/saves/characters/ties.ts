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
  readonly passengers: readonly Ride[];
}

/** A passenger, with the owners of all in its family, which a change of parent overwrites. */
interface Ride {
  readonly passenger: Entity;
  readonly owners: readonly (readonly [Entity, number])[];
}

type MarkOf = (replica: ServerReplica) => string | undefined;

/** Each entity that has gone ahead, with what has come back for it, or null until then. A party's moves fail together. */
const returns: WeakMap<Entity, Entity | null> = new WeakMap();
/** The rides that wait for an entity that is away. */
const awaited: WeakMap<Entity, readonly (readonly [carrier: Entity, ride: Ride])[]> = new WeakMap();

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
    passengers: below.filter(isPassenger).map(rideOf),
  };
}

/** Puts a character that has been loaded again in the place of its former self. What has changed meanwhile stays. */
export function retie(tools: SavePort, ties: Ties, root: ServerReplica, markOf: MarkOf): void {
  const { relations, rule, registry, sessions } = tools;
  const pairs = pairUp(ties, root, markOf);
  const successors = new Map(pairs.map(([{ replica }, successor]) => [replica.entity, successor.entity]));
  // References within the character are as the other world has left them.
  forget(ties);
  const parent = ties.parent && presentOf(ties.parent.entity);
  if (parent && !parent.isDestroyed) relations.setParent(root, replicaOf(parent) as ServerReplica);
  for (const [{ controller, pawn }, replica] of pairs) {
    if (controller?.alive && !pawnOf(controller)) relations.possess(controller, replica);
    if (pawn?.alive && !pawn.controller) relations.possess(replica, pawn);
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
  if (parent?.isDestroyed) board(tools, parent, rideOf(root));
  for (const [{ replica, passengers }] of pairs) {
    for (const ride of passengers) board(tools, replica.entity, ride);
    for (const [carrier, ride] of awaited.get(replica.entity) ?? []) board(tools, carrier, ride);
  }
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

/**
 * The other world may have added, removed or moved children, so they are known by their marks. One that is not saved, or
 * that the other world's schema has no class for, comes without a mark. Those keep their order.
 */
function pairUp(ties: Ties, root: ServerReplica, markOf: MarkOf): [Ties, ServerReplica][] {
  const marked = new Map<string | undefined, ServerReplica>();
  root.walk((replica) => void (replica !== root && markOf(replica) && marked.set(markOf(replica), replica)));
  const pairs: [Ties, ServerReplica][] = [[ties, root]];
  const pairBelow = ({ children }: Ties, parent: ServerReplica | undefined): void => {
    const unmarked = parent ? childrenOf(parent).filter((replica) => !markOf(replica)) : [];
    for (const child of children) {
      let successor = marked.get(markOf(child.replica));
      const index = successor ? -1 : unmarked.findIndex(({ kind }) => kind === child.replica.kind);
      if (index >= 0) [successor] = unmarked.splice(index, 1);
      if (successor?.kind === child.replica.kind) pairs.push([child, successor]);
      pairBelow(child, successor);
    }
  };
  pairBelow(ties, root);
  return pairs;
}

/** Puts a passenger back on its carrier, as soon as neither is away. */
function board(tools: SavePort, carrier: Entity, ride: Ride): void {
  const ends = [presentOf(carrier), presentOf(ride.passenger)];
  if (ends.includes(null)) return;
  const away = ends.find((entity) => entity!.isDestroyed);
  if (away) return void awaited.set(away, [...(awaited.get(away) ?? []), [carrier, ride]]);
  const [above, below] = ends.map((entity) => replicaOf(entity!)) as [ServerReplica, ServerReplica];
  if (below.parent || isBelow(above, below)) return;
  const owners = new Map(ride.owners.map(([entity, ownerId]) => [presentOf(entity), ownerId]));
  tools.relations.setParent(below, above);
  below.walk((each) => {
    const ownerId = owners.get(each.entity);
    if (ownerId !== undefined && !each.controller) tools.relations.setOwner(each, ownerId);
  });
}

function rideOf(passenger: ServerReplica): Ride {
  const owners: [Entity, number][] = [];
  passenger.walk(({ entity, ownerId }) => void owners.push([entity, ownerId]));
  return { passenger: passenger.entity, owners };
}

function childrenOf({ children }: ServerReplica): ServerReplica[] {
  return children.map(replicaOf) as ServerReplica[];
}

function isBelow({ parent }: ServerReplica, other: ServerReplica): boolean {
  return parent !== null && (parent === other || isBelow(parent, other));
}
