import type { Link } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Authority, Player } from "../world/authority.js";
import { type AiController, Controller, type HumanController, type Pawn } from "../world/controllers.js";
import { Entity } from "../world/entity.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { WorldEvents } from "../world/reporter.js";
import type { ConcreteClass } from "../world/schema/kinds.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { groupIndex } from "../world/settings.js";
import { World, type WorldStats } from "../world/world.js";
import { Connection } from "./connection.js";
import { compensate } from "./lag-compensation.js";
import { ServerCore } from "./server-core.js";
import { ServerPlayer } from "./server-player.js";
import { replicaIn } from "./server-replica.js";
import type { ConnectionContext, ServerLimits, ServerOptions } from "./settings.js";

/** What `server.on` can listen for. */
export interface ServerEvents<Data> extends WorldEvents {
  /** A player has been admitted. What is spawned here is in their baseline. */
  join: [player: Player<Data>];
  /** A player has gone for good. Afterwards their controllers are destroyed, with the pawns that those still possess. */
  leave: [player: Player<Data>, reason: DisconnectReason];
}

/** A server's counters. */
export interface ServerStats extends WorldStats {
  /** Baselines sent, for joins and resyncs. */
  readonly baselines: number;
  /** States not sent because a link was backed up. */
  readonly skippedStates: number;
  /** Ticks of time given up because the server was too far behind. */
  readonly skippedTicks: number;
  /** Requests for an entity that was gone, out of view or another player's. */
  readonly refusedRequests: number;
}

/** The authoritative world. Make one with the generated `createServer`. */
export class Server<S extends SchemaTypes = SchemaTypes, Data = S["data"]>
  extends World
  implements Authority<S["group"], Data>
{
  protected readonly core: ServerCore;
  private stepping: boolean = false;

  constructor(protocol: Protocol<S>, options: ServerOptions<S, Data> = {}) {
    super();
    this.core = new ServerCore(this, protocol, options as ServerOptions);
    for (const local of options.locals?.(this) ?? []) this.addLocal(local);
  }

  get server(): Authority {
    return this as unknown as Authority;
  }

  get isReplaying(): boolean {
    return false;
  }

  get sender(): Player | null {
    return this.core.requests.sender as Player | null;
  }

  get stats(): ServerStats {
    return this.core.stats;
  }

  get players(): readonly Player<Data>[] {
    return this.core.players.all as readonly Player<unknown>[] as readonly Player<Data>[];
  }

  /** The limits in force. */
  get limits(): ServerLimits {
    return this.core.settings.limits;
  }

  /** Runs the ticks that are due, and returns the milliseconds until the next. The first call starts the clock. */
  update(): number {
    const { timer, stats } = this.core;
    stats.skippedTicks += timer.runDue(() => this.step());
    return timer.msUntilNextTick;
  }

  /** Runs one tick now. docs/tick-order.md describes the steps. */
  step(): void {
    const { simulation, requests, population, replicator } = this.core;
    this.startTick();
    simulation.updateLocals();
    requests.handlePending();
    this.applyInputs();
    simulation.updateEntities(population.updating.settle());
    population.finishConstruction();
    population.takeSpawnRecords();
    replicator.writeHistory();
    const { batch } = replicator;
    if (batch) {
      replicator.sendBaselines(batch);
      replicator.sendDeltas(batch);
      this.flush();
    }
    this.stepping = false;
  }

  /** Listens for an event. */
  on<Name extends keyof ServerEvents<Data>>(
    name: Name,
    listener: (...args: ServerEvents<Data>[Name]) => void,
  ): Unsubscribe {
    return this.core.reporter.events.on(name, listener as (...args: unknown[]) => void);
  }

  /** Takes a new link from a transport. `listen` does this for WebSockets. */
  accept(link: Link, context: ConnectionContext = {}): void {
    new Connection(this.core, link, context).open();
  }

  /** Tells every player that the server is closing, ends their connections, and accepts no more. */
  close(reason: string = "The server has closed."): void {
    this.core.players.close({ code: "shutdown", message: reason });
  }

  spawn<E extends Entity>(type: ConcreteClass<E>, init?: (entity: E) => void): E {
    return this.core.population.spawn(this.core.kinds.of(type), (replica) => init?.(replica.entity as E)).entity as E;
  }

  spawnController<C extends HumanController<unknown> | AiController>(
    type: ConcreteClass<C>,
    player: Player<unknown> | null,
    pawn: (Pawn & C["pawn"]) | null = null,
  ): C {
    if (!(type.prototype instanceof Controller)) throw new Error(`spawnController: ${type.name} is not a controller.`);
    return this.spawn(type, (controller) => {
      this.setOwner(controller, player);
      controller.possess(pawn);
    });
  }

  setOwner(entity: Entity, player: Player<unknown> | null): void {
    const owner = player && this.playerIn(player, "setOwner");
    if (owner?.hasLeft) throw new Error(`setOwner: player ${owner.id} has left.`);
    this.core.population.setOwner(replicaIn(this.core, entity, "setOwner"), owner?.id ?? 0);
  }

  setSyncGroup(player: Player<unknown>, entity: Entity, group: S["group"], on: boolean): void {
    const { core } = this;
    const replica = replicaIn(core, entity, "setSyncGroup");
    core.visibility.setGroup(this.playerIn(player, "setSyncGroup"), replica, groupIndex(core.protocol, group), on);
  }

  setVisible(player: Player<unknown>, entity: Entity, visible: boolean): void {
    const replica = replicaIn(this.core, entity, "setVisible");
    this.core.visibility.setVisible(this.playerIn(player, "setVisible"), replica, visible);
  }

  sendTo(players: Player<unknown> | Iterable<Player<unknown>>, action: () => void): void {
    const list = Symbol.iterator in players ? [...players] : [players];
    this.core.rpcs.sendTo(new Set(list.map((player) => this.playerIn(player, "sendTo"))), action);
  }

  withLagCompensation<T>(shooter: Entity | Player<unknown>, action: () => T): T {
    const id = shooter instanceof Entity ? shooter.ownerId : shooter.id;
    return compensate(this.core, this.core.players.byId.get(id), action);
  }

  private startTick(): void {
    if (this.stepping) throw new Error("step() and update() cannot be called from inside a tick.");
    this.stepping = true;
    this.core.tick++;
    this.core.timer.startTick();
    this.core.players.expire();
  }

  private applyInputs(): void {
    for (const { inputs } of this.core.players.all) inputs.applyFor(this.core.tick);
  }

  private flush(): void {
    for (const { connection } of this.core.players.all) connection?.flush();
  }

  private playerIn(player: Player<unknown>, method: string): ServerPlayer {
    if (player instanceof ServerPlayer && player.core === this.core) return player;
    throw new Error(`${method}: this is not a player of this server.`);
  }
}

/** For netgen's own tools. */
export function serverCoreOf(server: World): ServerCore {
  return (server as unknown as { core: ServerCore }).core;
}
