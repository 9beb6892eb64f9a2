import type { Client } from "@colyseus/core";
import { ClientState } from "@colyseus/core/Transport";
import { SchemaSerializer } from "@colyseus/core/serializer/SchemaSerializer";
import { Decoder, Encoder, type Schema, StateView } from "@colyseus/schema";
import { type Workload, mutedUnitsOf } from "../workloads/definitions.js";
import type { Body, Unit } from "../workloads/scenario.js";
import { InterestGrid, type Watcher } from "./colyseus-grid.js";
import { OTHERS_TAG, OWNER_TAG, RADAR_TAG, type Schemas, type State, defineSchemas } from "./colyseus-schemas.js";
import type { Host, Reader, Side, Sink } from "./side.js";

// One buffer holds a tick's patches for all views. If it overflows, Colyseus encodes again.
Encoder.BUFFER_SIZE = 16 * 1024 * 1024;

let defined: Schemas | undefined;

/** A process runs one workload. Its worlds share their classes, so that a warm-up carries over. */
function schemasFor(workload: Workload): Schemas {
  return (defined ??= defineSchemas(workload));
}

/** Drives the serializer as a Colyseus room does, with clients that have no sockets. */
class ColyseusHost implements Host {
  private readonly schemas: Schemas;
  private readonly state: State;
  private readonly serializer: SchemaSerializer<State> = new SchemaSerializer();
  private readonly ids: Map<Unit, number> = new Map();
  private nextId: number = 0;
  private clients: Client[] = [];
  private watchers: Watcher[] = [];
  private grid: InterestGrid | null = null;

  constructor(private readonly workload: Workload) {
    this.schemas = schemasFor(workload);
    this.state = new this.schemas.State();
    this.serializer.reset(this.state);
  }

  spawn(classIndex: number, values: Partial<Unit>): Unit {
    const unit = Object.assign(new this.schemas.classes[classIndex]!(), values as Unit);
    this.ids.set(unit, this.nextId);
    this.state.units.set(String(this.nextId++), unit);
    return unit;
  }

  destroy(unit: Unit): void {
    this.state.units.delete(String(this.idOf(unit)));
    this.ids.delete(unit);
  }

  /** Its setters do the tracking, so an idle unit costs nothing as it is. */
  sleep(): void {}

  wake(): void {}

  idOf(unit: Unit): number {
    return this.ids.get(unit)!;
  }

  join(index: number, sink: Sink, bodies: readonly Body[]): void {
    const view = this.viewFor(index, bodies);
    const raw = (bytes: Uint8Array): void => sink.take(bytes);
    const client = { state: ClientState.JOINED, view, raw } as Client;
    this.clients.push(client);
    // The description of the schema, which the reader has no need of.
    sink.bytes += this.serializer.handshake().length;
    sink.take(this.serializer.getFullState(client));
  }

  removePlayers(): void {
    for (const { view } of this.clients) view?.dispose();
    this.clients = [];
    this.watchers = [];
  }

  writeAcks(): void {}

  readAcks(): void {}

  send(): void {
    const { grid } = this;
    if (grid) {
      grid.sort();
      for (const watcher of this.watchers) grid.refresh(watcher);
    }
    this.serializer.applyPatches(this.clients);
  }

  private viewFor(index: number, bodies: readonly Body[]): StateView | undefined {
    const { radius, size, schema } = this.workload;
    if (radius === null && schema !== "owned") return undefined;
    const view = new StateView();
    if (radius !== null) {
      this.grid ??= new InterestGrid(bodies, size, radius);
      this.watchers.push({ view, around: bodies[index]!, inside: new Int32Array(0), count: 0 });
      return view;
    }
    const muted = mutedUnitsOf(index, this.workload);
    for (const [at, body] of bodies.entries()) {
      const unit = body.unit as Unit & Schema;
      view.add(unit, at === index ? OWNER_TAG : OTHERS_TAG);
      if (!muted.includes(at)) view.add(unit, RADAR_TAG);
    }
    return view;
  }
}

class ColyseusReader implements Reader {
  tick: number = 0;
  private readonly decoder: Decoder<State>;

  constructor(workload: Workload) {
    this.decoder = new Decoder(new (schemasFor(workload).State)());
  }

  read(tick: number, packets: readonly Uint8Array[]): void {
    // The first byte is the room's message type.
    for (const packet of packets) this.decoder.decode(packet, { offset: 1 });
    this.tick = tick;
  }

  finish(): void {}

  units(): Map<number, Unit> {
    return new Map([...this.decoder.state.units].map(([key, unit]) => [Number(key), unit as Schema & Unit]));
  }
}

export const colyseus: Side = {
  createHost: (workload) => new ColyseusHost(workload),
  createReader: (workload) => new ColyseusReader(workload),
};
