/** Plays one world for a client of the server's schema and for clients of two others, which take turns tick by tick. */
import { type ClientOptions, Entity, type Link, type LinkReceiver } from "netgen";
import { bridge } from "netgen/releases";
import { createClient as createRenamed } from "../generated/units-renamed/index.js";
import { createClient as createWider } from "../generated/units-wider/index.js";
import { createClient, createServer } from "../generated/units/index.js";
import { Unit } from "../schema/units/unit.js";
import type { BridgeFigures } from "./figures.js";

const UNITS = 1000;
const TICKS_A_ROUND = 300;

const CLIENTS = {
  "The server's schema": createClient,
  "A new field, a rename and a new order": createRenamed,
  "A new range for each moving field": createWider,
};

class End implements Link {
  readonly datagramBytes: number = 0;
  readonly bufferedBytes: number = 0;
  readonly sent: Uint8Array[] = [];
  private receiver!: LinkReceiver;

  listen(receiver: LinkReceiver): void {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array): void {
    this.sent.push(bytes);
  }

  close(): void {}

  hear(other: End): void {
    for (const bytes of other.sent.splice(0)) this.receiver.receive(bytes);
  }
}

function timed(action: () => void): number {
  const start = performance.now();
  action();
  return performance.now() - start;
}

/** Returns a function that plays one tick, and adds its times to the last round of `figures`. */
function start(
  create: (options: ClientOptions) => ReturnType<typeof createClient>,
  figures: BridgeFigures,
): () => void {
  const clock = { now: (): number => (server.tick * 1000) / 30 };
  const server = createServer({ clock: { now: () => 0 }, release: 1, oldestRelease: 1 });
  const client = create({ clock, release: 2, bridge });
  const [near, far] = [new End(), new End()];
  const units = Array.from({ length: UNITS }, () => server.spawn(Unit));
  server.accept(far);
  void client.connect(() => near);
  const add = (rounds: number[], ms: number): number => (rounds[rounds.length - 1]! += ms / TICKS_A_ROUND);
  const xAt = (id: number, tick: number): number => 500 + 400 * Math.cos(id + tick / 200);
  return () => {
    for (const unit of units) {
      unit.x = xAt(unit.id, server.tick + 1);
      unit.y = 500 + 400 * Math.sin(unit.id + server.tick / 200);
      unit.angle = unit.id + server.tick / 200;
      if ((unit.id + server.tick) % 50 === 0) unit.hp = server.tick % 256;
    }
    add(
      figures.serverMs,
      timed(() => (far.hear(near), server.step())),
    );
    figures.bytesPerTick += far.sent.reduce((sum, { length }) => sum + length, 0) / TICKS_A_ROUND;
    add(
      figures.decodeMs,
      timed(() => near.hear(far)),
    );
    add(
      figures.updateMs,
      timed(() => client.update()),
    );
    const copy = client.entities(Entity).at(-1) as Unit | undefined;
    const isRight = copy && Math.abs(copy.x - xAt(copy.id, client.serverTick)) < 0.01;
    if (server.tick > 30 && !(isRight && server.tick - client.serverTick < 10)) {
      throw new Error(`${figures.name}: the client does not have the server's world.`);
    }
  };
}

export function measureBridge(rounds: number): BridgeFigures[] {
  const all = Object.keys(CLIENTS).map((name) => ({ name, serverMs: [], decodeMs: [], updateMs: [], bytesPerTick: 0 }));
  const games = Object.values(CLIENTS).map((create, index) => start(create as typeof createClient, all[index]!));
  const lists = all.flatMap(({ serverMs, decodeMs, updateMs }: BridgeFigures) => [serverMs, decodeMs, updateMs]);
  // The first round warms the engine up.
  for (let round = 0; round <= rounds; round++) {
    for (const list of lists) list.push(0);
    for (const figures of all) figures.bytesPerTick = 0;
    for (let tick = 0; tick < TICKS_A_ROUND; tick++)
      for (const index of games.keys()) games[(index + tick) % games.length]!();
  }
  for (const list of lists) list.shift();
  return all;
}
