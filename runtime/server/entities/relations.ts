import { RELATE } from "../../wire/messages/events.js";
import { replicaOf } from "../../world/replica.js";
import type { Announcer, Journal } from "./journal.js";
import type { ServerReplica } from "./server-replica.js";
import { EntityTeams, pawnOf } from "./teams.js";

/** Owners, parents, pawns and teams. */
export class Relations {
  readonly teams: EntityTeams;
  /** By the id of each player who is in the game. */
  private readonly owned: Map<number, Set<ServerReplica>> = new Map();
  /** Those whose owner or parent has changed since their record or the last state. */
  private readonly changed: Set<ServerReplica> = new Set();

  constructor(
    private readonly journal: Journal,
    private readonly log: Announcer,
  ) {
    this.teams = new EntityTeams(journal);
  }

  addOwner(id: number): void {
    this.owned.set(id, new Set());
  }

  ownedBy(id: number): Iterable<ServerReplica> {
    return this.owned.get(id) ?? [];
  }

  /** Takes other players' pawns out of what is destroyed when this player leaves. */
  setDownPassengers(id: number): void {
    const visit = (carrier: ServerReplica): void => {
      for (const child of carrier.children.map(replicaOf) as ServerReplica[]) {
        if (child.controller?.ownerId && child.controller.ownerId !== id) this.setParent(child, null);
        else visit(child);
      }
    };
    for (const controller of [...this.ownedBy(id)].filter(({ kind }) => kind.isController)) {
      for (const carrier of [controller, pawnOf(controller)]) if (carrier) visit(carrier);
    }
  }

  /** Destroys the player's controllers and their pawns, and leaves the rest of their entities to nobody. */
  removeOwner(id: number): void {
    for (const replica of [...this.ownedBy(id)]) {
      if (!replica.kind.isController) continue;
      pawnOf(replica)?.entity.destroy();
      replica.entity.destroy();
    }
    const rest = this.ownedBy(id);
    this.owned.delete(id);
    for (const replica of rest) this.setOwner(replica, inheritedOwner(replica));
  }

  /** Ownership flows from a controller to its pawn, and to other children. A player who has left counts as nobody. */
  setOwner(root: ServerReplica, rootOwnerId: number): void {
    const { owned, journal } = this;
    let anyChanged = false;
    root.walk((replica) => {
      if (!replica.alive) return;
      const wanted = replica === root ? rootOwnerId : inheritedOwner(replica);
      const ownerId = owned.has(wanted) ? wanted : 0;
      // Who sees a child depends on who owns its ancestors, even if its own owner stays.
      if (replica.ownerId === ownerId) return void (anyChanged && journal.touch(replica));
      anyChanged = true;
      this.assignOwner(replica, ownerId);
      const pawn = pawnOf(replica);
      if (pawn) this.setOwner(pawn, ownerId);
    });
  }

  /** Changes the owner of this one entity. */
  assignOwner(replica: ServerReplica, ownerId: number): void {
    this.owned.get(replica.ownerId)?.delete(replica);
    this.owned.get(ownerId)?.add(replica);
    replica.ownerId = ownerId;
    this.noteChange(replica);
    this.journal.touch(replica);
    this.journal.stir(replica);
    if (replica.kind.isController) this.teams.noteRelation(replica);
  }

  setParent(replica: ServerReplica, parent: ServerReplica | null): void {
    if (!replica.alive || replica.parent === parent) return;
    if (parent && !parent.alive) throw new Error(`${parent.name} is destroyed, so it cannot be a parent.`);
    for (let above = parent; above; above = above.parent) {
      if (above === replica) throw new Error(`${parent!.name} cannot be the parent of ${replica.name}: a cycle.`);
    }
    replica.linkTo(parent);
    this.noteChange(replica);
    replica.walk((each) => this.journal.touch(each));
    this.setOwner(replica, inheritedOwner(replica));
  }

  possess(controller: ServerReplica, pawn: ServerReplica | null): void {
    const previous = pawnOf(controller);
    if (previous === pawn || controller.diedAt !== 0) return;
    if (pawn && !pawn.alive) throw new Error(`${pawn.name} is destroyed, so it cannot be possessed.`);
    if (pawn?.controller) this.assignPawn(pawn.controller as ServerReplica, null);
    this.assignPawn(controller, pawn);
    if (previous) this.setOwner(previous, previous.parent?.ownerId ?? 0);
    if (pawn) this.setOwner(pawn, controller.ownerId);
  }

  /** Writes `controller.pawn` alone. A pawn that is away keeps its controller, with the owner and the team from that. */
  showPawn(controller: ServerReplica, pawn: ServerReplica | null): void {
    Object.assign(controller.entity, { pawn: pawn?.entity ?? null });
    this.journal.stir(controller);
  }

  /** For a pawn that is back, and whose controller has been destroyed or has taken another. */
  forgetController(pawn: ServerReplica): void {
    pawn.controller = null;
  }

  /** For an entity that is being destroyed. Its owner and parent stay, since the rule reads them for its last events. */
  release(replica: ServerReplica): void {
    this.teams.keep(replica);
    if (replica.controller) this.assignPawn(replica.controller as ServerReplica, null);
    if (replica.kind.isController) this.possess(replica, null);
    this.owned.get(replica.ownerId)?.delete(replica);
    this.changed.delete(replica);
  }

  /** New owners and parents go out with a state, so that they show together with the fields. */
  announceChanges(): void {
    if (this.changed.size === 0) return;
    for (const replica of this.changed) this.log.announce(RELATE, replica);
    this.changed.clear();
  }

  /** The record of a spawn has its relations already. */
  private noteChange(replica: ServerReplica): void {
    if (replica.history.changedAt >= 0) this.changed.add(replica);
  }

  private assignPawn(controller: ServerReplica, pawn: ServerReplica | null): void {
    const previous = pawnOf(controller);
    if (previous) previous.controller = null;
    if (pawn) pawn.controller = controller;
    this.showPawn(controller, pawn);
    for (const each of [previous, pawn]) if (each) this.teams.noteRelation(each);
  }
}

/** A passenger stays with their own player, or the driver would get their secrets and call their requests. */
function inheritedOwner({ parent, controller }: ServerReplica): number {
  return (controller ?? parent)?.ownerId ?? 0;
}
