import { Rows } from "../store/rows.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { ServerPort } from "../world/collection-port.js";
import type { Host } from "../world/replica.js";
import { Reporter, type WorldEvents } from "../world/reporter.js";
import { type Kind, Kinds } from "../world/schema/kinds.js";
import { ON_ENTITY, type Protocol } from "../world/schema/protocol.js";
import { Locals } from "../world/simulation/locals.js";
import { Registry } from "../world/simulation/registry.js";
import { Rewinder } from "../world/simulation/rewind.js";
import { Simulation } from "../world/simulation/simulation.js";
import type { World, WorldCore } from "../world/world.js";
import { EventLog } from "./event-log.js";
import { Players } from "./players.js";
import { Population } from "./population.js";
import { Recorder } from "./recorder.js";
import { Records } from "./records.js";
import { Replicator } from "./replicator.js";
import { Requests } from "./requests.js";
import { Rpcs } from "./rpcs.js";
import type { ServerPlayer } from "./server-player.js";
import { type ServerReplica, replicaIn } from "./server-replica.js";
import { type ServerOptions, Settings } from "./settings.js";
import { TickTimer } from "./tick-timer.js";
import { Visibility } from "./visibility.js";

interface CoreEvents extends WorldEvents {
  join: [player: ServerPlayer];
  leave: [player: ServerPlayer, reason: DisconnectReason];
}

/** The parts of a server, and the door through which its entities reach them. Games see `Server`. */
export class ServerCore implements Host, WorldCore {
  tick: number = 0;
  readonly playerId: number = 0;
  readonly deltaTime: number;
  /** Whether any class is lag compensated, so that inputs carry views. */
  readonly rewinds: boolean;
  readonly stats = {
    bytesSent: 0,
    bytesReceived: 0,
    lateInputs: 0,
    baselines: 0,
    skippedStates: 0,
    skippedTicks: 0,
    refusedRequests: 0,
  };
  readonly rows: Rows = new Rows();
  readonly log: EventLog = new EventLog();
  readonly reporter: Reporter<CoreEvents> = new Reporter<CoreEvents>(["join", "leave"], this);
  readonly registry: Registry<ServerReplica> = new Registry(this.reporter);
  readonly locals: Locals = new Locals(this.reporter);
  readonly simulation: Simulation = new Simulation(this, this.locals, this.reporter);
  readonly rewinder: Rewinder = new Rewinder(this.rows, this.registry, this.reporter);
  readonly players: Players;
  readonly population: Population = new Population(this);
  readonly recorder: Recorder = new Recorder(this);
  readonly requests: Requests = new Requests(this);
  readonly rpcs: Rpcs = new Rpcs(this);
  readonly settings: Settings;
  readonly kinds: Kinds;
  readonly timer: TickTimer;
  readonly records: Records;
  readonly visibility: Visibility;
  readonly replicator: Replicator;

  constructor(
    readonly world: World,
    readonly protocol: Protocol,
    options: ServerOptions,
  ) {
    this.settings = new Settings(protocol, options);
    this.players = new Players(this);
    this.deltaTime = 1 / this.settings.tickRate;
    this.rewinds = protocol.entities.some((type) => type.rewind);
    this.simulation.seed = this.settings.seed;
    this.kinds = new Kinds(protocol, options.classes ?? []);
    for (const kind of this.kinds.all) refuseAsyncUpdates(kind);
    this.timer = new TickTimer(this.settings);
    this.records = new Records(this);
    this.visibility = new Visibility(this);
    this.replicator = new Replicator(this);
  }

  destroy(replica: ServerReplica): void {
    this.population.destroy(replica);
  }

  teleport(replica: ServerReplica): void {
    this.population.teleport(replica);
  }

  setAsleep(replica: ServerReplica, asleep: boolean): void {
    this.population.setAsleep(replica, asleep);
  }

  setParent(replica: ServerReplica, parent: ServerReplica | null): void {
    this.population.setParent(replica, parent && replicaIn(this, parent.entity, "parent"));
  }

  possess(controller: ServerReplica, pawn: ServerReplica | null): void {
    this.population.possess(controller, pawn && replicaIn(this, pawn.entity, "possess"));
  }

  callRpc(replica: ServerReplica, index: number, args: unknown[]): void {
    this.rpcs.call(replica, index, args);
  }

  /** On the server a request is an ordinary method, which lets a bot make one. */
  callRequest(replica: ServerReplica, index: number, args: unknown[]): unknown {
    return replica.invoke(ON_ENTITY, replica.kind.type.requests[index]!.name, args);
  }

  portFor(replica: ServerReplica, index: number): ServerPort {
    return this.rpcs.portFor(replica, index);
  }

  tickOf(): number {
    return this.tick;
  }
}

/** The generator checks the schema's classes, but never sees a replacement. */
function refuseAsyncUpdates({ construct }: Kind): void {
  for (const hook of ["update", "beforeControlledUpdate"]) {
    if (Object.prototype.toString.call(Reflect.get(construct.prototype as object, hook)) !== "[object AsyncFunction]")
      continue;
    throw new Error(
      `${construct.name}.${hook}() is async, but a tick does not wait. Move what awaits to another method.`,
    );
  }
}
