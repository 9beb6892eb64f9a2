/** Plays a real game, and damages its messages on their way to one side. */
import { deflateSync, inflateSync } from "fflate";
import { type Link, type LinkReceiver, RequestError } from "netgen";
import { BASELINE_HEADER_BYTES } from "../../runtime/wire/messages/baseline.js";
import { BASELINE, messageType } from "../../runtime/wire/messages/message-type.js";
import { createClient } from "../fixtures/hostile/generated/index.js";
import { Pilot } from "../fixtures/hostile/schema/index.js";
import { packBaseline } from "../wire/peers.js";
import { act, below, changeWorld, pick } from "./traffic.js";
import { letHandlersReply, settledDifferences } from "../game.js";
import { type Game, startGame } from "../scenes/hostile.js";

export type Target = "server" | "client";

const TICKS_A_ROUND = 300;

function mutate(bytes: Uint8Array, roll: () => number, earlier: readonly Uint8Array[]): Uint8Array {
  // Damage to compressed bytes would seldom get past inflating.
  if (messageType(bytes) === BASELINE && roll() < 0.8) {
    const body = damage(inflateSync(bytes.subarray(BASELINE_HEADER_BYTES)), roll, earlier);
    return packBaseline(body.length, deflateSync(body));
  }
  return damage(bytes, roll, earlier);
}

function damage(bytes: Uint8Array, roll: () => number, earlier: readonly Uint8Array[]) {
  const copy = [...bytes];
  const at = below(roll, copy.length);
  const other = [...(pick(roll, earlier) ?? [])];
  const flip = () => (copy[below(roll, copy.length)]! ^= 1 << below(roll, 8));
  const edits = [
    flip,
    flip,
    flip,
    () => [flip(), flip(), flip()],
    () => (copy[at] = below(roll, 256)),
    () => copy.fill(roll() < 0.5 ? 0 : 255, at, at + 1 + below(roll, 4)),
    () => copy.splice(at),
    () => copy.splice(at, 1),
    () => copy.splice(at, 0, below(roll, 256)),
    () => copy.splice(at, Infinity, ...other.slice(below(roll, other.length))),
    () => copy.splice(0, Infinity, ...other),
  ];
  pick(roll, edits)!();
  return Uint8Array.from(copy);
}

/** Links that deliver once a tick, and damage some of what goes to the target. */
class NoisyNetwork {
  damaged = 0;
  readonly typesDamaged = new Set<number>();
  private readonly inFlight: (() => void)[] = [];
  private readonly earlier: Uint8Array[] = [];
  private ends: LinkReceiver[] = [];

  constructor(
    private readonly game: Game,
    private readonly target: Target,
  ) {}

  readonly connector = (): Link => {
    const { roll } = this.game;
    const ends: LinkReceiver[] = (this.ends = []);
    const datagramBytes = pick(roll, [0, 24, 1200])!;
    const chance = pick(roll, [0.03, 0.1, 0.3])!;
    const end = (index: number, isNoisy: boolean): Link => {
      const send = (bytes: Uint8Array) => {
        const sent = isNoisy ? this.pass(bytes, chance) : bytes;
        this.inFlight.push(() => ends[1 - index]!.receive(sent));
      };
      const close = () =>
        void this.inFlight.push(() => ends[1 - index]!.closed({ code: "lost", message: "The peer hung up." }));
      const listen = (receiver: LinkReceiver) => void (ends[index] = receiver);
      return { datagramBytes, bufferedBytes: 0, send, sendDatagram: send, close, listen };
    };
    this.game.server.accept(end(0, this.target === "client"));
    return end(1, this.target === "server");
  };

  deliver() {
    for (const arrive of this.inFlight.splice(0)) arrive();
  }

  cut() {
    for (const end of this.ends) end.closed({ code: "lost", message: "The link was cut." });
  }

  private pass(bytes: Uint8Array, chance: number) {
    const { roll } = this.game;
    this.earlier[below(roll, Math.min(this.earlier.length + 1, 64))] = bytes;
    if (roll() >= chance) return bytes;
    this.damaged++;
    this.typesDamaged.add(messageType(bytes));
    return mutate(bytes, roll, this.earlier);
  }
}

/**
 * Throws if anything escapes netgen or reaches an "error" listener, if the server's game code sees a value that its
 * type rules out, or if an honest player is disturbed.
 */
export async function fuzz(target: Target, seed: number) {
  const game = startGame({ seed, sendEvery: 1 + (seed % 2), limits: { graceMs: 1000, timeoutMs: 2000 } });
  const { server, roll } = game;
  const honest = game.join();
  const problems: unknown[] = [];
  game.everyTick(() => [1, 2, 3].forEach(() => changeWorld(game)));
  server.onDespawn(Pilot, (pilot) => pilot.sawNonsense && problems.push(new Error("Game code saw a forbidden value.")));
  server.on("warning", () => {});
  server.on("join", (player) => {
    if (roll() < 0.3) player.setBudget({ bytes: 20 });
    if (roll() < 0.3) player.setInterest({ around: { x: 0, y: 0 }, radius: 700 });
  });
  const peers = Array.from({ length: 4 }, () => {
    const client = createClient({ clock: game.clock, limits: { timeoutMs: 1000 } });
    // A damaged welcome may state a size that no request fits, and the game is rightly told.
    client.on("error", (error) => error.cause instanceof RequestError || problems.push(error));
    client.on("warning", () => {});
    return { client, network: new NoisyNetwork(game, target) };
  });
  for (let tick = 0; tick < TICKS_A_ROUND && problems.length === 0; tick++) {
    game.step();
    for (const { client, network } of peers) {
      const fate = roll();
      if (["idle", "closed"].includes(client.status))
        client.connect(network.connector, { data: { a: [1] } }).catch(() => {});
      else if (fate < 0.01) network.cut();
      else if (fate < 0.02) client.close();
      else if (fate < 0.03) server.players.find(({ id }) => id === client.playerId && id > 1)?.kick();
      network.deliver();
      client.update();
      act(client, roll, 0.5);
    }
    await letHandlersReply();
  }
  if (problems.length > 0) throw problems[0];
  const disturbances = [...honest.seen.statuses, ...settledDifferences(game, honest.client)];
  if (disturbances.length > 0) throw new Error(`An honest player was disturbed: ${disturbances.join("; ")}`);
  server.close();
  if (problems.length > 0) throw problems[0];
  return {
    damaged: peers.reduce((sum, { network }) => sum + network.damaged, 0),
    types: peers.flatMap(({ network }) => [...network.typesDamaged]),
  };
}
