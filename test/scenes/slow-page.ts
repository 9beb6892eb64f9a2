import type { Link, LinkReceiver } from "netgen";
import { VirtualClock, seededRandom } from "../../runtime/testing/virtual-clock.js";
import { createClient, createServer } from "../fixtures/prediction/generated/index.js";
import { Hero, HeroController, Rules } from "../fixtures/prediction/schema/index.js";

const TICK_RATE = 60;
const LATENCY_MS = 50;

type Range = readonly [least: number, most: number];

export interface Trouble {
  /** How long a frame keeps the page busy. Meanwhile no message reaches the client. */
  readonly frameMs?: Range;
  /** Whether messages also leave only between frames, as through a timer or a busy browser. */
  readonly holdsSends?: boolean;
  /** What is added to each message's latency. */
  readonly delayMs?: Range;
  readonly hasDatagrams?: boolean;
  /** Whether the player holds one key, in place of pressing a new one in each frame. */
  readonly isHeld?: boolean;
  readonly seed?: number;
}

/** A player on a page with one busy thread. The server runs at 60 Hz. */
export function slowPage(trouble: Trouble) {
  const { frameMs = [16, 16], holdsSends = false, delayMs = [0, 0], hasDatagrams = false, seed = 1 } = trouble;
  const clock = new VirtualClock();
  const random = seededRandom(seed);
  const draw = ([least, most]: Range) => least + random() * (most - least);
  const locals = () => [new Rules({})];
  const server = createServer({ clock, locals, tickRate: TICK_RATE, sendEvery: 2, limits: { inputHoldMs: 500 } });
  const client = createClient({ clock, locals });
  server.on("join", (player) => server.spawnController(HeroController, player, server.spawn(Hero)));

  const tasks: (() => void)[] = [];
  const receivers: LinkReceiver[] = [];
  const [PAGE, SERVER] = [0, 1];
  function openEnd(from: number): Link {
    let lastDueMs = 0;
    function carry(bytes: Uint8Array, isOrdered: boolean) {
      let dueMs = clock.now() + LATENCY_MS + draw(delayMs);
      if (isOrdered) dueMs = lastDueMs = Math.max(lastDueMs, dueMs);
      const deliver = () => receivers[1 - from]!.receive(bytes);
      clock.at(dueMs, from === PAGE ? deliver : () => tasks.push(deliver));
    }
    const send = (bytes: Uint8Array, isOrdered: boolean) =>
      from === PAGE && holdsSends ? tasks.push(() => carry(bytes, isOrdered)) : carry(bytes, isOrdered);
    return {
      datagramBytes: hasDatagrams ? 1200 : 0,
      bufferedBytes: 0,
      listen: (receiver) => void (receivers[from] = receiver),
      send: (bytes) => void send(bytes.slice(), true),
      sendDatagram: (bytes) => void send(bytes.slice(), false),
      close() {},
    };
  }

  /** When each key was first pressed. The first is no key. */
  const pressedMs = [0];
  function frame() {
    while (tasks.length > 0) tasks.shift()!();
    const input = client.controller(HeroController)?.pendingInput;
    if (input && !(trouble.isHeld && input.shot > 0)) input.shot = pressedMs.push(clock.now()) - 1;
    client.update();
    clock.at(clock.now() + draw(frameMs), frame);
  }

  server.accept(openEnd(SERVER));
  void client.connect(() => openEnd(PAGE));
  frame();

  /** Returns the key that the server ran each tick with, and how long before that it was pressed. */
  function play(seconds: number) {
    return Array.from({ length: seconds * TICK_RATE }, () => {
      clock.advanceTo(clock.now() + 1000 / TICK_RATE);
      server.update();
      const key = server.entities(HeroController)[0]?.currentInput.shot ?? 0;
      return { key, ageMs: clock.now() - pressedMs[key]! };
    });
  }

  return { server, play };
}
