import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { SEED } from "../workloads/definitions.js";
import { type Picture, type Shape, obey } from "./contract.js";

const JOINS_AT_ONCE = 10;
const TURN_CHANCE = 0.05;
const AIM_STEPS = 256;
const CHECKED_CLIENTS = 10;

/** One real client. */
export interface Seat {
  /** Runs a frame with this input. The aim is in 256ths of a turn. */
  frame(moveX: number, moveY: number, aim: number): void;
  picture(): Picture;
}

/** Makes this process the clients. Each runs one frame a tick, at a moment of its own, and aims anew in every one. */
export function serveLoad(connect: (address: string, shape: Shape) => Promise<Seat>): void {
  const random = seededRandom(SEED);
  const axis = (): number => Math.floor(3 * random()) - 1;
  const players: { seat: Seat; dueMs: number; moveX: number; moveY: number; aim: number }[] = [];
  let isSteering = true;
  let frames = 0;
  let tickMs = 0;
  setInterval(() => {
    const nowMs = performance.now();
    for (const player of players) {
      if (player.dueMs > nowMs) continue;
      player.dueMs += tickMs * Math.ceil((nowMs - player.dueMs) / tickMs + 1e-9);
      if (!isSteering) player.moveX = player.moveY = 0;
      else if (random() < TURN_CHANCE) Object.assign(player, { moveX: axis(), moveY: axis() });
      if (isSteering) player.aim = (player.aim + 1 + Math.floor(3 * random())) % AIM_STEPS;
      frames++;
      player.seat.frame(player.moveX, player.moveY, player.aim);
    }
  }, 1);
  obey({
    async join({ shape, addresses }) {
      tickMs = 1000 / shape.tickRate;
      const waiting = addresses.flatMap((address) => Array<string>(shape.world.players).fill(address));
      while (waiting.length > 0) {
        const seats = await Promise.all(waiting.splice(0, JOINS_AT_ONCE).map((address) => connect(address, shape)));
        for (const seat of seats)
          players.push({ seat, dueMs: performance.now() + random() * tickMs, moveX: 1, moveY: -1, aim: 0 });
      }
    },
    countFrames: () => frames,
    freeze: () => void (isSteering = false),
    pictures: () => players.slice(0, CHECKED_CLIENTS).map(({ seat }) => seat.picture()),
  });
}
