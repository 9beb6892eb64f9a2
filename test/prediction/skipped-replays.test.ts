import { expect, test } from "vitest";
import { Ball, Car, Crate, Puck } from "../fixtures/shared/schema/index.js";
import { BAD_LINK, SEND_RATES, seeded } from "../scenes/prediction.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

test.each([false, true])("a right prediction is replayed only without skipReplays: %s", (skipReplays) => {
  let replayed = 0;
  const { game, server, join } = pitch({ late: (world) => (replayed += Number(world.isReplaying)) });
  const { drive, seen } = join({ skipReplays });
  const puck = server.spawn(Puck);
  server.spawn(Ball, (ball) => (ball.speed = 3));
  drive().input.throttle = 1;
  game.step(TICK_RATE);
  replayed = 0;
  for (let tick = 0; tick < 2 * TICK_RATE; tick++, game.step()) if (tick < 40) puck.x++;
  expect(replayed > 0).toBe(!skipReplays);
  expect(seen(puck).x).toBe(40);
});

test("a reference to an entity that has left reads null, though no number was wrong", () => {
  const { game, server, join } = pitch();
  const { seen } = join({ skipReplays: true });
  const crate = server.spawn(Crate);
  const ball = server.spawn(Ball, (each) => (each.touched = crate));
  game.step(TICK_RATE);
  expect(seen(ball).touched).toBe(seen(crate));
  crate.destroy();
  ball.touched = null;
  game.step(TICK_RATE);
  expect(seen(ball).touched).toBeNull();
});

/** All that one player's game shows on each frame of a busy match, and how many ticks it replayed. */
function playMatch(skipReplays: boolean, sendEvery: number) {
  let replayed = 0;
  const { game, server, join } = pitch(
    {
      late: (world) => (replayed += Number(world === me?.client && world.isReplaying)),
      update: (body) => void (body instanceof Crate && body.fuse.isDone && body.destroy()),
      fire(car) {
        if (car.fuse.isRunning) return;
        car.fuse.start(2);
        car.marks.push(1);
        car.world.entities(Puck)[0]!.x += 1;
        car.world.spawn(Crate).fuse.start(0.5);
      },
    },
    { sendEvery },
  );
  let me: ReturnType<typeof join> | null = null;
  me = join({ ...BAD_LINK, skipReplays });
  const { client } = me;
  const puck = server.spawn(Puck);
  const ball = server.spawn(Ball, (each) => (each.speed = 0.7));
  const seats = [me.drive(), join().drive()];
  const frames = me.film(() => [
    ...[...client.entities(Ball), ...client.entities(Car), ...client.entities(Crate)].flatMap((body) => [
      body.x.toFixed(6),
      client.view(body).x.toFixed(6),
      body.label,
      body.marks.length,
    ]),
    client.entities(Puck).map(({ x, y }) => [x, y]),
  ]);
  const random = seeded(sendEvery);
  const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)]!;
  const happenings = [
    () => (pick(seats).input.throttle = pick([-1, 0, 1])),
    () => (pick(seats).input.fire = random() < 0.4),
    () => (ball.wake(), (ball.speed = random())),
    () => (ball.wake(), ball.label++),
    () => (random() < 0.5 ? ball.sleep() : ball.wake()),
    () => puck.y++,
    () => seats[0]!.car.fuse.start(0.3),
  ];
  replayed = 0;
  for (let turn = 0; turn < 60; turn++, game.step(9)) pick(happenings)();
  return { frames, replayed };
}

test.each(SEND_RATES)("skipping changes nothing that a game shows, with a state every %i ticks", (sendEvery) => {
  const [always, skipping] = [false, true].map((skips) => playMatch(skips, sendEvery));
  expect(skipping!.frames).toEqual(always!.frames);
  expect(skipping!.replayed).toBeLessThan(0.7 * always!.replayed);
});
