import { describe, expect, test } from "vitest";
import { IDLE, messageType } from "../../../runtime/wire/messages/message-type.js";
import { Hero, Pilot } from "../../fixtures/hostile/schema/index.js";
import { hello, rawClient } from "../../wire/peers.js";
import { aimAt } from "../../wire/raw-inputs.js";
import { SECOND } from "../../game.js";
import { type Game, type Seat, startGame } from "../../scenes/hostile.js";

const KINDS = ["stream", "datagram"] as const;

/** Notes the aim that the server runs each tick with. */
function watchAims({ server, everyTick }: Game) {
  const aims = new Map<number, number>();
  // Locals run before the tick's inputs are applied.
  everyTick(() => aims.set(server.tick - 1, server.entities(Pilot)[0]?.currentInput.aim ?? 0));
  return aims;
}

function aim({ client }: Seat, value: number) {
  client.controller(Pilot)!.pendingInput.aim = value;
}

describe.each(KINDS)("on a %s link", (kind) => {
  test("an input that is held takes at most 6 bytes a tick, with its view", () => {
    const game = startGame();
    const seat = game.join({ kind, latencyMs: 50, frameRate: 60 });
    aim(seat, 0.3);
    game.step(2 * SECOND);
    const before = seat.link.bytesToServer;
    game.step(10 * SECOND);
    expect((seat.link.bytesToServer - before) / (10 * SECOND)).toBeLessThanOrEqual(6);
  });

  test("a rewind during a held input gives exactly what was drawn", () => {
    const game = startGame();
    const { server } = game;
    const target = server.spawn(Hero, (hero) => (hero.walk = 1));
    const drawn = new Set<number>();
    const { player } = game.join({
      kind,
      latencyMs: 50,
      frameRate: 47,
      onFrame: (client) => client.entities(Hero).forEach((hero) => hero.isMine || drawn.add(client.view(hero).x)),
    });
    game.step(2 * SECOND);
    const rewound: number[] = [];
    game.everyTick(() => rewound.push(server.withLagCompensation(player, () => target.x)));
    game.step(3 * SECOND);
    expect(new Set(rewound).size).toBe(3 * SECOND);
    expect(rewound.filter((x) => !drawn.has(x))).toEqual([]);
  });

  test("a change that arrives too late for its tick still takes effect", () => {
    const game = startGame();
    const seat = game.join({ kind, latencyMs: 20 });
    game.step(2 * SECOND);
    seat.link.configure({ latencyMs: 300 });
    aim(seat, 2);
    game.step(3 * SECOND);
    expect(game.server.stats.lateInputs).toBeGreaterThan(0);
    expect(game.server.entities(Pilot)[0]!.currentInput.aim).toBe(2);
  });
});

test.each([1, 2, 3])(
  "through loss, reordering, cuts and changes of channel, no old input comes back (seed %i)",
  (seed) => {
    const game = startGame({ seed });
    const aims = watchAims(game);
    const seat = game.join({
      kind: "datagram",
      latencyMs: 60,
      jitterMs: 50,
      loss: 0.2,
      duplicates: 0.1,
      frameRate: 60,
    });
    let idleCount = 0;
    seat.link.on("toServer", (bytes) => void (idleCount += Number(messageType(bytes) === IDLE)));
    for (let value = 1; value <= 40; value++) {
      aim(seat, value);
      if (value % 3 === 0) seat.link.configure({ kind: KINDS[Math.floor(2 * game.roll())]! });
      if (value % 17 === 0) seat.link.cut();
      game.step(1 + Math.floor(2 * SECOND * game.roll()));
    }
    game.step(3 * SECOND);
    const values = [...aims.values()];
    expect(values).toEqual(values.toSorted((a, b) => a - b));
    expect(values.at(-1)).toBe(40);
    expect(idleCount).toBeGreaterThan(values.length / 4);
    expect(game.leaves.size).toBe(0);
  },
);

test.each([1, 3, 4, 5, 8, 16])("an input that a local delivers %i ticks ahead displaces none that waits", (lead) => {
  const game = startGame();
  const { server } = game;
  const link = rawClient(game).say(hello());
  const pilot = server.entities(Pilot)[0]!;
  game.everyTick(() => link.say(aimAt(server.tick + lead, [pilot.id], server.tick + lead, server.tick)));
  game.step(lead);
  for (let i = 0; i < 2 * SECOND; i++) {
    game.step();
    expect(pilot.currentInput.aim).toBe(server.tick);
  }
});
