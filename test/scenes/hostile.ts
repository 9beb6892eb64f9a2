import type { Client, DisconnectReason, ServerOptions } from "netgen";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { BASELINE, DELTA, PACED, messageType } from "../../runtime/wire/messages/message-type.js";
import { type Schema, protocol } from "../fixtures/hostile/generated/index.js";
import { Board, Hero, Noise, Pilot, Unit } from "../fixtures/hostile/schema/index.js";

export type Game = ReturnType<typeof startGame>;
export type Seat = ReturnType<Game["join"]>;

/** A game with a board, in which each player gets a hero. `leaves` has the server's reason for each who has left. */
export function startGame(options: Omit<ServerOptions<Schema>, "clock"> = {}) {
  const game = createTestGame(protocol, { seed: 1, ...options });
  const { server } = game;
  const board = server.spawn(Board);
  const leaves = new Map<number, DisconnectReason>();
  const roll = seededRandom(options.seed ?? 1);
  const scripts: (() => void)[] = [];
  server.addLocal({ update: () => scripts.forEach((script) => script()) });
  server.on("join", (player) => void server.spawnController(Pilot, player, server.spawn(Hero)));
  server.on("leave", (player, reason) => void leaves.set(player.id, reason));

  function join(conditions: ConnectOptions<Schema> = {}) {
    const connection = game.connect(conditions);
    const seen = { statuses: [] as string[], resyncs: [] as boolean[], baselines: 0, deltas: 0 };
    connection.client.on("status", (status, reason) =>
      seen.statuses.push(reason ? `${status}: ${reason.code}` : status),
    );
    connection.client.on("resync", ({ eventsLost }) => seen.resyncs.push(eventsLost));
    connection.link.on("toClient", (bytes) => {
      if (messageType(bytes) === BASELINE) seen.baselines++;
      if ([DELTA, PACED].includes(messageType(bytes))) seen.deltas++;
    });
    return Object.assign(connection, { seen });
  }

  const everyTick = (script: () => void) => void scripts.push(script);
  return Object.assign(game, { board, leaves, roll, join, everyTick });
}

/** The arena workload: units that move, turn and bounce. */
export function addArena({ server, roll, everyTick }: Game, count: number) {
  const units = Array.from({ length: count }, () => {
    const unit = Object.assign(server.spawn(Unit), { x: roll() * 1000, y: roll() * 1000 });
    unit.angle = roll() * 2 * Math.PI;
    return { unit, stride: (5 + 5 * roll()) * server.deltaTime };
  });
  everyTick(() => {
    for (const { unit, stride } of units) {
      if (roll() < 0.05) unit.angle = roll() * 2 * Math.PI;
      if (roll() < 0.01) unit.hp = Math.floor(roll() * 256);
      const x = unit.x + Math.cos(unit.angle) * stride;
      const y = unit.y + Math.sin(unit.angle) * stride;
      if (x < 0 || x > 1000 || y < 0 || y > 1000) unit.angle += Math.PI;
      else Object.assign(unit, { x, y });
    }
  });
}

/** Adds about 4 bytes to a baseline for each of `count`, and as many to a delta for each of `changing`. */
export function addNoise({ server, roll, everyTick }: Game, count: number, changing = count) {
  const scramble = (noise: Noise) => void (noise.value = Math.floor(roll() * 2 ** 32));
  const restless = Array.from({ length: count }, () => server.spawn(Noise, scramble)).slice(0, changing);
  everyTick(() => restless.forEach(scramble));
}

/** Calls a numbered RPC on every tick until it is stopped. */
export function announceEveryTick(game: Game, text = "") {
  const sent: number[] = [];
  let running = true;
  game.everyTick(() => running && game.board.announce(sent.push(sent.length + 1), text));
  return { sent, stop: () => void (running = false) };
}

export function boardOf(client: Client<Schema>) {
  return [...client.entities(Board)][0]!;
}
