import type { Interest } from "../../world/authority.js";
import { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { GameRunner } from "../../world/reporter.js";
import type { TickChanges } from "../entities/journal.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { Grid, readPosition } from "./grid.js";
import type { Viewpoint } from "./viewpoint.js";

/** The players' interests, and the grid that serves them. It costs nothing until a player has one. */
export class Interests {
  readonly grid: Grid = new Grid();
  private readonly viewpoints: Set<Viewpoint> = new Set();
  private readonly movedList: ServerReplica[] = [];
  private isGridFilled: boolean = false;
  /** Until the first interest is set, a tick touches nothing here. */
  private isUsed: boolean = false;

  constructor(
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly runner: GameRunner,
  ) {}

  /** Where a capture lists the entities that have changed, or null while the grid has no use for them. */
  get moved(): ServerReplica[] | null {
    return this.isGridFilled ? this.movedList : null;
  }

  /** Nothing announces that the centre of an interest has moved. */
  get hasAny(): boolean {
    return this.isUsed && this.viewpoints.size > 0;
  }

  set(viewpoint: Viewpoint, interest: Interest | null): void {
    viewpoint.interest = interest;
    if (!interest) return void this.viewpoints.delete(viewpoint);
    this.isUsed = true;
    this.viewpoints.add(viewpoint);
    readCentre(interest, viewpoint.centre);
  }

  /** A point's getter is game code, so this runs before the tick is closed. If it throws, the centre stays. */
  readCentres(tick: number): void {
    if (!this.isUsed) return;
    for (const { interest, centre, player } of this.viewpoints) {
      if (wasDestroyedBefore(interest!.around, tick)) continue;
      try {
        readCentre(interest!, centre);
      } catch (error) {
        this.runner.report("Reading the interest's point", null, error, player);
      }
    }
  }

  updateGrid({ isState, young, touched, dead }: TickChanges): void {
    const { grid, viewpoints, movedList } = this;
    if (this.isGridFilled) for (const replica of dead) grid.remove(replica);
    if (!isState || !this.isUsed) return;
    if (viewpoints.size > 0) {
      let logSum = 0;
      for (const { interest } of viewpoints) logSum += Math.log(Math.min(Math.max(interest!.radius, 1e-9), 1e15));
      grid.fit(Math.exp(logSum / viewpoints.size));
      for (const replicas of this.isGridFilled ? [young, touched] : [this.replicas.values()]) {
        for (const replica of replicas) if (replica.diedAt === 0) grid.place(replica);
      }
      for (let i = 0; i < movedList.length; i++) grid.place(movedList[i]!);
    } else if (this.isGridFilled) for (const replica of grid.replicas) if (replica) grid.remove(replica);
    movedList.length = 0;
    this.isGridFilled = viewpoints.size > 0;
    grid.finishState();
  }
}

export function checkInterest({ around, radius, margin = 0 }: Interest): void {
  if (!(radius >= 0) || !(margin >= 0)) {
    throw new RangeError(`setInterest: radius and margin must be at least 0, but are ${radius} and ${margin}.`);
  }
  if (around instanceof Entity) {
    const { kind } = replicaOf(around);
    if (!kind.type.position) throw new Error(`setInterest: ${kind.type.name} needs @entity({ position }).`);
  } else if (![around?.x, around?.y, around?.z ?? 0].every(Number.isFinite)) {
    throw new RangeError("setInterest: `around` must be an entity, or a point with finite x, y and perhaps z.");
  }
}

/** Such an entity leaves the centre where it was last, wherever its parents go. */
function wasDestroyedBefore(around: Interest["around"], tick: number): boolean {
  const diedAt = around instanceof Entity ? (replicaOf(around) as ServerReplica).diedAt : 0;
  return diedAt !== 0 && diedAt < tick;
}

function readCentre({ around }: Interest, centre: Float64Array): void {
  if (around instanceof Entity) {
    let anchor = replicaOf(around) as ServerReplica;
    for (let above = anchor.parent; above; above = above.parent) if (above.kind.type.position) anchor = above;
    readPosition(anchor, centre, 0);
  } else centre.set([around.x, around.y, around.z ?? 0]);
}
