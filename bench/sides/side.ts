import type { LinkKind, Workload } from "../workloads/definitions.js";
import type { Body, Stage, Unit } from "../workloads/scenario.js";

/** Where a player's socket would be. */
export class Sink {
  bytes: number = 0;
  /** This tick's packets, if the player is one of those that are recorded. */
  packets: Uint8Array[] | null = null;

  take(packet: Uint8Array): void {
    this.bytes += packet.length;
    this.packets?.push(packet);
  }
}

/** One library's server. */
export interface Host extends Stage {
  /** The id by which clients know a unit. */
  idOf(unit: Unit): number;
  /** Adds player `index`, who owns or looks around `bodies[index]` if the workload says so. */
  join(index: number, sink: Sink, bodies: readonly Body[]): void;
  removePlayers(): void;
  /** The clients' work between two ticks, which is not timed. */
  writeAcks(): void;
  /** The server's work between two ticks. */
  readAcks(): void;
  /** The tick, from the end of the movement to each player's finished bytes. */
  send(): void;
}

/** One library's real client, fed with recorded packets. */
export interface Reader {
  /** The tick that the units show. */
  readonly tick: number;
  /** Decodes one tick's packets, and brings the units up to date as a frame would. */
  read(tick: number, packets: readonly Uint8Array[]): void;
  /** Applies what still waits for playback. */
  finish(): void;
  units(): Map<number, Unit>;
}

export interface Side {
  createHost(workload: Workload, link: LinkKind): Host;
  createReader(workload: Workload, link: LinkKind): Reader;
}
