import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { SEED } from "../workloads/definitions.js";
import { type BoardPicture, type Picture, type Shape, obey } from "./contract.js";

const JOINS_AT_ONCE = 10;
const TURN_CHANCE = 0.05;
/** A player who let go at once might never move, and the check could not tell that from lost inputs. */
const STRAIGHT_FRAMES = 20;
const AIM_STEPS = 256;

interface Player<Seen> {
  frame(isPlaying: boolean): void;
  picture(): Seen;
}

/** Makes this process the clients, world after world. Each runs one frame a tick, at a moment of its own. */
export function runClients<Seen extends Picture | BoardPicture>(
  connect: (address: string, shape: Shape, index: number) => Promise<Player<Seen>>,
): void {
  const random = seededRandom(SEED);
  const players: { player: Player<Seen>; dueMs: number }[] = [];
  let isPlaying = true;
  let frames = 0;
  let tickMs = 0;
  setInterval(() => {
    const nowMs = performance.now();
    for (const each of players) {
      if (each.dueMs > nowMs) continue;
      each.dueMs += tickMs * Math.ceil((nowMs - each.dueMs) / tickMs + 1e-9);
      frames++;
      each.player.frame(isPlaying);
    }
  }, 1);
  obey({
    async join({ shape, addresses }) {
      tickMs = 1000 / shape.tickRate;
      const waiting = addresses.flatMap((address) => Array<string>(shape.world.players).fill(address));
      while (waiting.length > 0) {
        const joining = waiting.splice(0, JOINS_AT_ONCE).map((url, i) => connect(url, shape, players.length + i));
        for (const player of await Promise.all(joining))
          players.push({ player, dueMs: performance.now() + random() * tickMs });
      }
    },
    countFrames: () => frames,
    freeze: () => void (isPlaying = false),
    pictures: (count) => players.slice(0, count).map(({ player }) => player.picture()),
  });
}

/** One real client with a pawn. */
export interface Seat {
  /** Runs a frame with this input. The aim is in 256ths of a turn. */
  frame(moveX: number, moveY: number, aim: number): void;
  picture(): Picture;
}

/** Makes this process clients who steer, and who aim anew in every frame. */
export function serveLoad(connect: (address: string, shape: Shape) => Promise<Seat>): void {
  const random = seededRandom(SEED + 2);
  const axis = (): number => Math.floor(3 * random()) - 1;
  runClients(async (address, shape) => {
    const seat = await connect(address, shape);
    let [moveX, moveY, aim, frames] = [1, -1, 0, 0];
    return {
      frame(isPlaying) {
        if (!isPlaying) moveX = moveY = 0;
        else if (++frames > STRAIGHT_FRAMES && random() < TURN_CHANCE) [moveX, moveY] = [axis(), axis()];
        if (isPlaying) aim = (aim + 1 + Math.floor(3 * random())) % AIM_STEPS;
        seat.frame(moveX, moveY, aim);
      },
      picture: () => seat.picture(),
    };
  });
}
