import type { ServerReplica } from "../../server/entities/server-replica.js";
import { pawnOf } from "../../server/entities/teams.js";
import type { SavePort } from "../../server/tools.js";
import type { Viewpoint } from "../../server/visibility/viewpoint.js";
import { replicaOf } from "../../world/replica.js";

/**
 * Sets a character's entities aside while it has gone ahead of its player. To the game they are destroyed, so that it
 * trades nothing with them, and no save has them. But no hook runs and all their relations hold, and clients see them
 * stand still. So they can come back as they were.
 */
export class Absence {
  /** The character first. */
  readonly family: readonly ServerReplica[];
  /** Each pawn whose controller is no part of the family. */
  private readonly driven: readonly ServerReplica[];
  private readonly lastPlayerId: number;
  private readonly newcomers: Set<Viewpoint> = new Set();
  private readonly keptFrom: Viewpoint[] = [];

  constructor(
    private readonly tools: SavePort,
    readonly root: ServerReplica,
    isPassenger: (child: ServerReplica) => boolean,
  ) {
    const family = [root];
    for (const { children } of family)
      for (const child of children.map(replicaOf) as ServerReplica[]) if (!isPassenger(child)) family.push(child);
    this.family = family;
    this.driven = family.filter(({ controller }) => controller && !family.includes(controller as ServerReplica));
    this.lastPlayerId = tools.sessions.lastId;
    for (const { controller } of this.driven) tools.relations.showPawn(controller as ServerReplica, null);
    if (root.parent) root.parent.mayHaveAwayChild = true;
    this.setAway(true);
  }

  /** A "join" listener does not find these entities, so it cannot hide them. */
  hideFromNewcomers(): void {
    const { sessions, rule } = this.tools;
    if (sessions.lastId === this.lastPlayerId) return;
    for (const { parts, isJoining } of sessions.all) {
      const { viewpoint } = parts;
      if (viewpoint.id <= this.lastPlayerId || isJoining || this.newcomers.has(viewpoint)) continue;
      this.newcomers.add(viewpoint);
      if ((viewpoint.overrides.get(this.root)?.visible ?? null) !== null) continue;
      this.keptFrom.push(viewpoint);
      rule.setVisible(viewpoint, this.root, false);
    }
  }

  end(): void {
    const { relations } = this.tools;
    this.setAway(false);
    for (const pawn of this.driven) {
      const controller = pawn.controller as ServerReplica;
      if (controller.alive && !pawnOf(controller)) relations.showPawn(controller, pawn);
      else relations.forgetController(pawn);
    }
    this.showToNewcomers();
  }

  /** They get nothing that is kept from any other player. */
  private showToNewcomers(): void {
    const { sessions, rule, settings } = this.tools;
    for (const viewpoint of this.keptFrom) rule.setVisible(viewpoint, this.root, null);
    const viewpoints = sessions.all.map(({ parts }) => parts.viewpoint);
    for (const newcomer of viewpoints.filter(({ id }) => id > this.lastPlayerId)) {
      for (const replica of this.family.filter((each) => !newcomer.overrides.has(each))) {
        for (const { visible, groups } of viewpoints.flatMap(({ overrides }) => overrides.get(replica) ?? [])) {
          if (visible === false) rule.setVisible(newcomer, replica, false);
          groups?.forEach((isOn, i) => isOn || !settings.groups[i] || rule.setGroup(newcomer, replica, i, false));
        }
      }
    }
  }

  private setAway(isAway: boolean): void {
    for (const replica of this.family) replica.isAway = isAway;
    for (const replica of this.family) this.tools.registry.relist(replica);
  }
}
