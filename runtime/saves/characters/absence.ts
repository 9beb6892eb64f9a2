import type { ServerReplica } from "../../server/entities/server-replica.js";
import { pawnOf } from "../../server/entities/teams.js";
import type { SavePort } from "../../server/tools.js";
import type { Viewpoint } from "../../server/visibility/viewpoint.js";
import { replicaOf } from "../../world/replica.js";
import type { EntitySave } from "../format.js";
import { saveFamily } from "../save.js";
import { unveilPawn, veilPawn } from "./veils.js";

/**
 * Sets a character's entities aside while it has gone ahead of its player. To the game they are destroyed, so that it
 * trades nothing with them, and no save has them. But all their relations hold, and clients see them stand still. So
 * they can come back as they were.
 */
export class Absence {
  /** The character first. */
  readonly family: readonly ServerReplica[];
  /** Each pawn whose controller is no part of the family, with the owner that the controller had. */
  private readonly driven: Map<ServerReplica, number> = new Map();
  /** Those whose "join" listeners were over. A later one misses it in the game's own lists, and may fail to hide it. */
  private readonly witnesses: ReadonlySet<Viewpoint>;

  constructor(
    private readonly tools: SavePort,
    readonly root: ServerReplica,
    isPassenger: (child: ServerReplica) => boolean,
    showsAway: () => boolean,
  ) {
    const family = [root];
    for (const { children } of family)
      for (const child of children.map(replicaOf) as ServerReplica[]) if (!isPassenger(child)) family.push(child);
    this.family = family;
    for (const pawn of family) {
      const controller = pawn.controller as ServerReplica | null;
      if (!controller || family.includes(controller)) continue;
      this.driven.set(pawn, controller.ownerId);
      tools.relations.showPawn(controller, null);
      veilPawn(controller.entity, pawn.entity, showsAway);
    }
    this.witnesses = new Set(tools.sessions.all.flatMap(({ parts, isJoining }) => (isJoining ? [] : parts.viewpoint)));
    for (const replica of [root.parent, ...family]) if (replica) replica.showsAway = showsAway;
    this.setAway(true);
  }

  /** Runs `onDestroy` and the listeners, which may end the absence. A game lets go of an entity there. */
  announce(): void {
    const { lifecycle, registry } = this.tools;
    for (const replica of this.family) {
      if (!replica.isAway) return;
      lifecycle.despawned.add(replica);
      registry.announceDespawn(replica, "destroyed");
    }
  }

  /** The entities as they are now. Null if a hook has left something that cannot be saved. */
  save(): EntitySave | null {
    const { family, root } = this;
    const { isAway } = root;
    for (const replica of family) replica.isAway = false;
    try {
      return saveFamily(this.tools, root, (replica) => family.includes(replica));
    } catch {
      return null;
    } finally {
      for (const replica of family) replica.isAway = isAway;
    }
  }

  end(): void {
    const { relations } = this.tools;
    for (const pawn of this.driven.keys()) unveilPawn(pawn.controller!.entity, pawn.entity);
    this.setAway(false);
    for (const [pawn, ownerId] of this.driven) {
      const controller = pawn.controller as ServerReplica;
      if (controller.alive && !pawnOf(controller)) {
        relations.showPawn(controller, pawn);
        if (controller.ownerId !== ownerId) relations.setOwner(pawn, controller.ownerId);
      } else relations.forgetController(pawn);
    }
    this.hideFromNewcomers();
  }

  /** The carrier is about to be destroyed. Its hooks must not find the character, or they could drop what that has. */
  endWithCarrier(): void {
    this.end();
    this.root.unlist();
    for (const pawn of this.driven.keys()) this.tools.relations.release(pawn);
  }

  /** They get nothing that is kept from any other player. */
  private hideFromNewcomers(): void {
    const { sessions, rule, settings } = this.tools;
    const viewpoints = sessions.all.map(({ parts }) => parts.viewpoint);
    for (const newcomer of viewpoints.filter((each) => !this.witnesses.has(each))) {
      for (const replica of this.family.filter((each) => !newcomer.overrides.has(each))) {
        for (const { visible, groups } of viewpoints.flatMap(({ overrides }) => overrides.get(replica) ?? [])) {
          if (visible === false) rule.setVisible(newcomer, replica, false);
          groups?.forEach((isOn, i) => isOn || !settings.groups[i] || rule.setGroup(newcomer, replica, i, false));
        }
      }
    }
  }

  private setAway(isAway: boolean): void {
    const { registry, rule } = this.tools;
    for (const replica of this.family) replica.isAway = isAway;
    for (const replica of this.family) registry.relist(replica);
    rule.setWitnesses(this.root, isAway ? this.witnesses : null);
  }
}
