import { OWNER } from "../../wire/access.js";
import { AiController, type Controller } from "../controllers.js";
import { Singleton } from "../entity.js";
import { REPLICA } from "../identity.js";
import type { Kind } from "../schema/kinds.js";
import type { Locals } from "./locals.js";
import type { Replica } from "../replica.js";
import type { GameRunner } from "../reporter.js";

/** Where the count of draws starts in a new entity's set-up. All other counts stay below it. */
const SET_UP_DRAWS = 1 << 29;

/** Runs a tick's game logic, in the same order and with the same random numbers on both sides. */
export class Simulation {
  /** The entity whose update is running. */
  current: Replica | null = null;
  seed: number = 0;
  /** Counts the passes of updates. A client makes several for one tick. */
  pass: number = 0;
  /** What `random` draws from while no entity updates. */
  private phase: number = 0;
  /** How many numbers the present asker has drawn. */
  draws: number = 0;
  /** Where each entity's draws in `actFor` have got to in this phase, so that no entity's depend on another's. */
  private readonly actorDraws: Map<Replica, number> = new Map();
  /** The entity that the running code was started for. Unlike `current`, it stays in the set-up of a spawn. */
  private actor: Replica | null = null;
  /** Whether no client runs this part of an update, even if it predicts the rest. */
  private isServerOnly: boolean = false;
  /** Counts the draws of such parts in this tick. They must not shift the predicted ones. */
  private serverOnlyDraws: number = 0;

  constructor(
    private readonly time: { readonly tick: number },
    private readonly locals: Locals,
    private readonly runner: GameRunner,
    /** The server's source for the draws that no client predicts. */
    private readonly secret?: { word(tick: number, asker: number, draw: number): number },
  ) {}

  updateLocals(): void {
    this.serverOnlyDraws = 0;
    this.enterPhase(1);
    this.locals.run("update");
    this.enterPhase(2);
  }

  /** `replicas` is in creation order. */
  updateEntities(replicas: readonly Replica[]): void {
    this.pass++;
    for (let i = 0; i < replicas.length; i++) {
      const replica = replicas[i]!;
      if (replica.controller) this.decide(replica.controller, replica);
      else if (replica.kind.isController && !this.pawnWillUpdate(replica)) this.decide(replica, replica);
      if (!this.updates(replica)) continue;
      this.begin(replica, 0);
      this.runner.meter?.charge(replica.kind.type.name);
      try {
        replica.entity.update();
      } catch (error) {
        this.runner.report("update()", replica, error);
      }
    }
    this.enterPhase(3);
    this.locals.run("lateUpdate");
    this.enterPhase(4);
  }

  /** A function of the seed, the tick, who asks and how often they have asked, so there is no state to roll back. */
  random(): number {
    const { current, secret } = this;
    const { tick } = this.time;
    const asker = current ? current.spawnKey || current.id : -this.phase;
    if (secret && current && this.isServerOnly) return toFraction(secret.word(tick, asker, ~this.serverOnlyDraws++));
    const draw = this.draws++;
    const isSecret = secret && !(current && isPredictable(current, draw));
    return toFraction(isSecret ? secret.word(tick, asker, draw) : mix(mix(mix(this.seed, tick), asker), draw));
  }

  /** The game has read `world.server`. What it draws from here on is secret, unless the generator has seen otherwise. */
  noteServerRead(): void {
    if (this.actor && !this.actor.kind.type.predictsLateDraws) this.isServerOnly = true;
  }

  /** Runs game code that is no part of a client's prediction, even if a predicted update has caused it. */
  secretly<T>(action: () => T): T {
    const { isServerOnly } = this;
    this.isServerOnly = true;
    try {
      return action();
    } finally {
      this.isServerOnly = isServerOnly;
    }
  }

  /** The key that a spawn of `kind` would get now, or 0 if no client could predict it. It uses up the key. */
  takeSpawnKey(kind: Kind): number {
    const spawner = this.current;
    if (!spawner?.ownerId || kind.isController || kind.construct.prototype instanceof Singleton) return 0;
    return mix(mix(spawner.spawnKey || spawner.id, spawner.spawnCount++), kind.onServer.index) || 1;
  }

  /** Starts a new entity's life, or a predicted spawn's once more. It first updates in the next pass. */
  start(replica: Replica, spawnKey: number, spawnCount: number = 0): void {
    replica.spawnKey = spawnKey;
    replica.spawnCount = spawnCount;
    replica.asleep = false;
    replica.firstPass = this.pass + 1;
  }

  /** An entity that wakes first updates in the next pass. Returns whether anything has changed. */
  setAsleep(replica: Replica, asleep: boolean): boolean {
    if (replica.asleep === asleep) return false;
    replica.asleep = asleep;
    if (!asleep) replica.firstPass = this.pass + 1;
    return true;
  }

  /**
   * Runs a new entity's set-up, or with null an effect, apart from the update that is under way. That update then
   * draws the same numbers and keys whether or not a replay skips the action.
   */
  as(replica: Replica | null, action: () => void): void {
    const { current, draws, isServerOnly } = this;
    if (current) this.current = replica;
    if (current && !isPredictable(current, draws)) this.isServerOnly = true;
    this.draws = current ? SET_UP_DRAWS : draws;
    try {
      action();
    } finally {
      this.current = current;
      this.isServerOnly = isServerOnly;
      if (current) this.draws = draws;
    }
  }

  actFor<T>(replica: Replica, action: () => T): T {
    const { current, draws, actor, isServerOnly, phase } = this;
    if (current === replica) return action();
    this.begin(replica, this.actorDraws.get(replica) ?? (1 + phase) << 24);
    // Outside updates, a client's prediction runs only the hooks of locals.
    this.isServerOnly = isServerOnly || (current ? !isPredictable(current, draws) : phase !== 1 && phase !== 3);
    try {
      return action();
    } finally {
      this.actorDraws.set(replica, this.draws);
      this.current = current;
      this.draws = draws;
      this.actor = actor;
      this.isServerOnly = isServerOnly;
    }
  }

  /** Goes on from between two ticks of a saved world. */
  resume(seed: number, draws: number): void {
    this.enterPhase(this.time.tick > 0 ? 4 : 0);
    this.seed = seed;
    this.draws = draws;
  }

  private enterPhase(phase: number): void {
    if (this.actorDraws.size > 0) this.actorDraws.clear();
    this.phase = phase;
    this.begin(null, 0);
  }

  private begin(actor: Replica | null, draws: number): void {
    this.current = this.actor = actor;
    this.draws = draws;
    this.isServerOnly = false;
  }

  private isActive(replica: Replica): boolean {
    return replica.alive && !replica.asleep && !replica.isAway && replica.firstPass <= this.pass;
  }

  private updates(replica: Replica): boolean {
    return replica.kind.updateable && this.isActive(replica);
  }

  private pawnWillUpdate(controller: Replica): boolean {
    const { pawn } = controller.entity as Controller;
    // Game code can assign anything to `pawn`, and nothing here may throw.
    const replica = (pawn?.[REPLICA] as (() => Replica) | null | undefined)?.();
    return replica?.controller === controller && this.updates(replica);
  }

  private decide(controller: Replica, turnOf: Replica): void {
    if (controller.decidedIn === this.pass || !this.isActive(controller) || !this.isActive(turnOf)) return;
    controller.decidedIn = this.pass;
    this.begin(controller, 1 << 28);
    this.runner.meter?.charge(controller.kind.type.name);
    try {
      (controller.entity as Controller).beforeControlledUpdate();
    } catch (error) {
      this.runner.report("beforeControlledUpdate()", controller, error);
    }
  }
}

/** Whether some client may make the same draw. */
function isPredictable({ spawnKey, ownerId, kind: { type }, entity }: Replica, draw: number): boolean {
  if (draw >= SET_UP_DRAWS) return spawnKey !== 0;
  if (type.shared) return true;
  return ownerId !== 0 && (type.roles & OWNER) !== 0 && !(entity instanceof AiController);
}

function toFraction(word: number): number {
  return (word >>> 0) / 2 ** 32;
}

/** Folds a value into a 32-bit hash. */
function mix(hash: number, value: number): number {
  let x = (Math.imul(hash, 0x2c1b3c6d) + value + 0x297a2d39) | 0;
  x = Math.imul(x ^ (x >>> 16), 0x21f0aaad);
  x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
  return x ^ (x >>> 15);
}
