import { expect, test } from "vitest";
import { Ball, Crate } from "../fixtures/shared/schema/index.js";
import { warningsOf } from "../game.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

/** A ball and a crate move side by side, and a player shoots on every tick. */
function range() {
  const shots = { server: new Map<number, number[]>(), client: new Map<number, number[]>() };
  const { game, server, join } = pitch({
    fire(car) {
      const { world } = car;
      const seen = world.withLagCompensation(car, () => [Ball, Crate].map((type) => world.entities(type)[0]?.x ?? 0));
      if (!world.isReplaying) shots[world.server ? "server" : "client"].set(world.tick, seen);
    },
  });
  const seat = join();
  const ball = server.spawn(Ball, (each) => (each.speed = 10));
  server.spawn(Crate, (each) => (each.speed = 10));
  seat.drive().input.fire = true;

  /** Checks that both sides see the ball in one place, and returns how far that is ahead of the rewound crate. */
  function leadOfBall() {
    game.step(TICK_RATE);
    const [onServer, onClient] = [shots.server.get(server.tick)!, shots.client.get(server.tick)!];
    expect(onClient).toEqual([expect.closeTo(onServer[0]!, 1), onServer[1]]);
    return onServer[0]! - onServer[1]!;
  }
  return { game, server, ball, leadOfBall, ...seat };
}

test("neither side rewinds what the shooter predicts, and both rewind it once it is switched off", () => {
  const { client, seen, ball, leadOfBall } = range();
  expect(leadOfBall()).toBeGreaterThan(2);
  client.setPredicted(seen(ball), false);
  expect(leadOfBall()).toBe(0);
  client.setPredicted(seen(ball), true);
  expect(leadOfBall()).toBeGreaterThan(2);
});

test("a switch holds across a reconnection, even if it is made while the link is down", () => {
  const { game, client, link, seen, ball, leadOfBall } = range();
  client.setPredicted(seen(ball), false);
  game.step(10);
  link.cut();
  game.step(2 * TICK_RATE);
  expect(leadOfBall()).toBe(0);
  link.cut();
  client.setPredicted(seen(ball), true);
  game.step(2 * TICK_RATE);
  expect(leadOfBall()).toBeGreaterThan(2);
});

test("an entity that comes into view again is predicted again, on both sides", () => {
  const { game, server, client, player, seen, ball, leadOfBall } = range();
  client.setPredicted(seen(ball), false);
  server.setVisible(player, ball, false);
  game.step(10);
  server.setVisible(player, ball, true);
  expect(leadOfBall()).toBeGreaterThan(2);
});

test("the server rewinds everything for a client that does not predict", () => {
  const gaps: number[] = [];
  const { game, server, join } = pitch({
    fire: (car) => void gaps.push(car.world.withLagCompensation(car, () => ball!.x - crate!.x)),
  });
  const { client, drive } = join();
  const [ball, crate] = [Ball, Crate].map((type) => server.spawn(type, (each) => (each.speed = 10)));
  client.predicts = false;
  drive().input.fire = true;
  game.step(TICK_RATE);
  expect([...new Set(gaps)]).toEqual([0]);
});

test("setPredicted warns of an entity that only its owner can predict", () => {
  const { client, seen, server } = range();
  const warnings = warningsOf(client);
  client.setPredicted(seen(server.entities(Crate)[0]!), true);
  expect(warnings).toEqual([
    expect.stringContaining('only its owner can predict a Crate. Mark the class with predict: "all"'),
  ]);
});
