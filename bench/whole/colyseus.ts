/** A real Colyseus server with its ws transport, and its own clients. */
import { type Client, Room } from "@colyseus/core";
import { Encoder, type Schema, StateView } from "@colyseus/schema";
import { Client as Sdk } from "@colyseus/sdk";
import { valuesOf } from "../measure/check.js";
import { walk } from "../schema/steered/steered.js";
import { InterestGrid, type Watcher } from "../sides/colyseus-grid.js";
import { type State, defineSchemas } from "../sides/colyseus-schemas.js";
import { UNIT_FIELDS, type Unit } from "../workloads/scenario.js";
import { openRooms } from "./colyseus-rooms.js";
import type { Shape } from "./contract.js";
import { GameWorld } from "./game-world.js";
import { type Seat, serveLoad } from "./load.js";
import { type Site, serveWorlds } from "./serve.js";

const INPUT = 0;
const PAWN_ID = 1;
/** One buffer holds a tick's patches for all views. If it overflows, Colyseus encodes again. */
const CROWD_BUFFER_BYTES = 16 * 1024 * 1024;

interface Sticks {
  moveX: number;
  moveY: number;
  aim: number;
}

function defineRoom({ world: workload, tickRate }: Shape, site: Site): new () => Room {
  const { radius, size } = workload;
  const schemas = defineSchemas(workload);
  return class extends Room {
    private readonly ids: Map<Unit, number> = new Map();
    private readonly sticks: Sticks[] = [];
    private readonly watchers: Watcher[] = [];
    private world!: GameWorld;
    private grid: InterestGrid | null = null;

    override onCreate(): void {
      const { ids } = this;
      const state = (this.state = new schemas.State());
      const spawn = (_classIndex: number, values: Partial<Unit>): Unit => {
        const unit = Object.assign(new schemas.classes[0]!(), values as Unit);
        state.units.set(String(ids.size), unit);
        ids.set(unit, ids.size);
        return unit;
      };
      const world = (this.world = new GameWorld(workload, spawn, (unit) => ids.get(unit)!));
      site.worlds.push(world);
      if (radius !== null) this.grid = new InterestGrid([...world.pawns, ...world.wander.bodies], size, radius);
      this.autoDispose = false;
      this.onMessageBytes(INPUT, (client: Client, bytes: Uint8Array) => {
        const sticks = client.userData as Sticks;
        sticks.moveX = bytes[0]! - 1;
        sticks.moveY = bytes[1]! - 1;
        sticks.aim = (bytes[2]! * Math.PI) / 128;
      });
      // One timer both ticks and sends the patch.
      this.setTimestep(() => this.tick(), 1000 / tickRate);
      this.patchRate = 0;
    }

    override onJoin(client: Client): void {
      const around = this.world.pawns[this.sticks.length]!;
      this.sticks.push((client.userData = { moveX: 0, moveY: 0, aim: 0 }));
      client.send(PAWN_ID, this.ids.get(around.unit));
      if (this.grid)
        this.watchers.push({ view: (client.view = new StateView()), around, inside: new Int32Array(0), count: 0 });
    }

    private tick(): void {
      const { world, sticks, grid } = this;
      site.playerTicks += sticks.length;
      world.move();
      for (let i = 0; i < sticks.length; i++) {
        const pawn = world.pawns[i]!;
        pawn.unit.x = pawn.x = walk(pawn.x, sticks[i]!.moveX);
        pawn.unit.y = pawn.y = walk(pawn.y, sticks[i]!.moveY);
        pawn.unit.angle = sticks[i]!.aim;
      }
      grid?.sort();
      for (const watcher of this.watchers) grid!.refresh(watcher);
      this.broadcastPatch();
    }
  };
}

function open(shape: Shape, site: Site): Promise<string[]> {
  const { worlds, world } = shape;
  if (world.radius !== null) Encoder.BUFFER_SIZE = CROWD_BUFFER_BYTES;
  return openRooms(defineRoom(shape, site), worlds, site);
}

async function connect(address: string): Promise<Seat> {
  const [url, roomId] = address.split(" ");
  const room = await new Sdk(url).joinById(roomId!);
  const pawnId = await new Promise<number>((resolve) => room.onMessage(PAWN_ID, resolve));
  return {
    frame: (moveX, moveY, aim) => room.sendBytes(INPUT, Uint8Array.of(moveX + 1, moveY + 1, aim)),
    picture: () => ({
      pawnId,
      units: [...(room.state as State).units].map(([id, unit]) => [
        Number(id),
        valuesOf(unit as Schema & Unit, UNIT_FIELDS),
      ]),
    }),
  };
}

if (process.argv[2] === "server") serveWorlds(open);
else serveLoad(connect);
