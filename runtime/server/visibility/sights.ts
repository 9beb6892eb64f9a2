import type { SightOptions } from "../../world/authority.js";
import { Entity, type EntityClass } from "../../world/entity.js";
import type { GameRunner } from "../../world/reporter.js";
import type { Journal, TickChanges } from "../entities/journal.js";
import { hasFailed } from "../entities/lifecycle.js";
import type { ServerKind } from "../entities/server-kind.js";
import type { ServerReplica } from "../entities/server-replica.js";
import type { Settings } from "../settings.js";
import type { VisibilityRule } from "./rule.js";
import { Sight, type SightSettings } from "./sight.js";
import type { Viewpoint } from "./viewpoint.js";

/** Runs the game's tests of line of sight. They are game code, so the rule reads only what they have answered. */
export class Sights {
  private readonly byClass: Map<EntityClass, Sight> = new Map();
  /** Replaced on each change, since a test may set another sight. */
  private all: readonly Sight[] = [];
  private isAsking: boolean = false;

  constructor(
    private readonly settings: Settings,
    private readonly kinds: readonly ServerKind[],
    private readonly replicas: ReadonlyMap<number, ServerReplica>,
    private readonly journal: Journal,
    private readonly rule: VisibilityRule,
    private readonly runner: GameRunner,
  ) {}

  set(type: EntityClass, test: SightSettings["test"] | null, options: SightOptions): void {
    const kinds = this.kindsOf(type);
    const known = this.byClass.get(type);
    const settings = test === null ? null : this.check(test, options);
    if (known && settings) return void (known.settings = settings);
    const sight = settings && new Sight(type.name, settings, this.rule, this.runner);
    if (sight) this.byClass.set(type, sight);
    else this.byClass.delete(type);
    this.all = [...this.byClass.values()];
    for (const kind of kinds) kind.sights = sight ? [...kind.sights, sight] : kind.sights.filter((s) => s !== known);
    for (const replica of this.journal.born) this.journal.touchIfSighted(replica);
    for (const replica of this.replicas.values()) {
      if (!kinds.includes(replica.kind)) continue;
      sight?.add(replica);
      replica.walk((each) => this.journal.touch(each));
    }
  }

  /** Asks for every player, at the end of the open tick's game code. */
  askAll(tick: number): void {
    const sights = this.all;
    if (sights.length === 0) return;
    const viewers: Viewpoint[] = [];
    for (const viewpoint of this.rule.viewpoints) if (viewpoint.isPlaying) viewers.push(viewpoint);
    this.ask(viewers, tick, this.journal.sightedRevision);
    for (const sight of sights) {
      sight.keepViewers(viewers);
      sight.isNew = false;
    }
  }

  /** Runs `action` with answers of this moment, for a last state. Whoever shares these views notices nothing. */
  asOfNow(viewpoints: readonly Viewpoint[], tick: number, action: () => void): void {
    this.rule.spectators.settleAll();
    // A test may kick a player.
    if (this.all.length === 0 || this.isAsking) return action();
    const viewers = [...new Set(viewpoints.map(({ source }) => source))].filter(({ isPlaying }) => isPlaying);
    const undos = this.all.flatMap((sight) => viewers.map((viewer) => sight.remember(viewer)));
    try {
      this.ask(viewers, tick, null);
      action();
    } finally {
      for (const undo of undos) undo();
    }
  }

  /** Comes after the tick has been routed. Game code may have spawned since the round of asking. */
  finishTick({ born, dead }: TickChanges): void {
    if (this.all.length === 0) return;
    this.enrol(born);
    for (const sight of this.all) for (const replica of dead) sight.remove(replica);
  }

  private ask(viewers: readonly Viewpoint[], tick: number, revision: number | null): void {
    const { meter } = this.runner;
    const sights = this.all;
    const hasInterests = viewers.some(({ interest }) => interest !== null);
    const interrupted = meter?.charge("setSight()") ?? null;
    this.isAsking = true;
    try {
      this.enrol(this.journal.born);
      for (const sight of sights) sight.prepare(tick, revision, hasInterests);
      for (const sight of sights) for (const viewer of viewers) sight.askRoots(viewer);
      for (const { sight, slot } of childrenOf(sights)) for (const viewer of viewers) sight.askChild(viewer, slot);
    } finally {
      this.isAsking = false;
      meter?.charge(interrupted);
    }
  }

  private enrol(born: readonly ServerReplica[]): void {
    if (born.length === 0) return;
    for (const sight of this.all)
      for (const replica of born) if (replica.kind.sights.includes(sight) && !hasFailed(replica)) sight.add(replica);
  }

  private kindsOf(type: EntityClass): ServerKind[] {
    const isClass = type === Entity || type?.prototype instanceof Entity;
    const kinds = this.kinds.filter(
      ({ construct }) => isClass && (construct === type || construct.prototype instanceof type),
    );
    if (kinds.length > 0) return kinds;
    throw new TypeError(`setSight: ${type?.name ?? "the first argument"} is not an entity class of this schema.`);
  }

  private check(test: SightSettings["test"], { lingerMs = 0, perTeam = false }: SightOptions): SightSettings {
    if (typeof test !== "function") throw new TypeError("setSight: the test must be a function, or null to remove it.");
    if (!(lingerMs >= 0)) throw new RangeError(`setSight: lingerMs must be at least 0, but is ${lingerMs}.`);
    return { test, lingerTicks: this.settings.ticksIn(lingerMs), perTeam };
  }
}

/** Parents first, since nobody is asked about the child of a hidden entity. */
function childrenOf(sights: readonly Sight[]): { sight: Sight; slot: number }[] {
  if (sights.every(({ childSlots }) => childSlots.length === 0)) return [];
  const children = sights.flatMap((sight) =>
    sight.childSlots.map((slot) => ({ sight, slot, depth: depthOf(sight.members[slot]!) })),
  );
  return children.sort((a, b) => a.depth - b.depth);
}

function depthOf(replica: ServerReplica): number {
  let depth = 0;
  for (let above = replica.parent; above; above = above.parent) depth++;
  return depth;
}
