import { type Host, type Side, Sink } from "../sides/side.js";
import type { LinkKind, Workload } from "../workloads/definitions.js";
import { Jerky } from "../workloads/jerky.js";
import type { Scenario } from "../workloads/scenario.js";
import { type Frames, Trace } from "../workloads/trace.js";
import { Wander } from "../workloads/wander.js";

/** A scenario on one library's server. */
export class Game {
  readonly host: Host;
  readonly scenario: Scenario;
  readonly sinks: Sink[];
  tick: number = 1;
  /** The last tick, from the movement to each player's finished bytes. */
  tickMs: number = 0;
  /** Reading the acks that came before it. */
  ackMs: number = 0;

  constructor(side: Side, workload: Workload, link: LinkKind, frames: Frames | null = null) {
    const host = (this.host = side.createHost(workload, link));
    if (frames) this.scenario = new Trace(frames, host);
    else this.scenario = workload.schema === "jerky" ? new Jerky(workload, host) : new Wander(workload, host);
    this.sinks = Array.from({ length: workload.players }, () => new Sink());
    host.send();
  }

  get bytesSent(): number {
    return this.sinks.reduce((sum, sink) => sum + sink.bytes, 0);
  }

  /** Joins the players from `first` up to `end`. */
  join(first: number = 0, end: number = this.sinks.length): void {
    for (let index = first; index < end; index++) this.host.join(index, this.sinks[index]!, this.scenario.bodies);
  }

  step(): void {
    const { host, scenario } = this;
    host.writeAcks();
    const acksAt = performance.now();
    host.readAcks();
    const tickAt = performance.now();
    scenario.move();
    host.send();
    this.tickMs = performance.now() - tickAt;
    this.ackMs = tickAt - acksAt;
    this.tick++;
  }
}
