import { expect, test } from "vitest";
import { Ball, Crate, Puck } from "../fixtures/shared/schema/index.js";
import { stepsOf } from "../scenes/prediction.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

/** At a speed of 10 a frame moves 0.17, and the clocks are about 2 apart. */
function expectSmooth(frames: readonly number[]) {
  expect(Math.min(...stepsOf(frames))).toBeGreaterThanOrEqual(-0.001);
  expect(Math.max(...stepsOf(frames))).toBeLessThan(0.35);
}

test.each([Crate, Ball])("a change of owner has no jump on either client: %o", (type) => {
  const { game, server, join } = pitch();
  const seats = [join(), join()];
  const body = server.spawn(type, (each) => (each.speed = 10));
  server.setOwner(body, seats[0]!.player);
  game.step(2 * TICK_RATE);
  const films = seats.map(({ client, seen, film }) => film(() => client.view(seen(body)).x));
  server.setOwner(body, seats[1]!.player);
  game.step(2 * TICK_RATE);
  for (const frames of films) expectSmooth(frames);
  expect(films.map((frames) => frames.at(-1)! > body.x)).toEqual([type === Ball, true]);
  expect(seats.flatMap(({ corrections }) => corrections)).toEqual([]);
});

test("setPredicted eases to the playback clock and back, even if it is called again half way", () => {
  const { game, server, join } = pitch();
  const { client, seen, film } = join();
  const [ball, crate] = [Ball, Crate].map((type) => server.spawn(type, (each) => (each.speed = 10)));
  game.step(TICK_RATE);
  const frames = film(() => client.view(seen(ball!)).x);
  const lead = () => client.view(seen(ball!)).x - client.view(seen(crate!)).x;
  const before = lead();
  for (const [on, ticks] of [
    [false, 30],
    [true, 8],
    [false, 8],
    [true, 30],
  ] as const) {
    const drawn = client.view(seen(ball!)).x;
    client.setPredicted(seen(ball!), on);
    expect(client.isPredicted(seen(ball!))).toBe(on);
    expect(client.view(seen(ball!)).x).toBeCloseTo(drawn, 9);
    game.step(ticks);
    if (ticks === 30) expect(lead()).toBeCloseTo(on ? before : 0, on ? 0 : 9);
  }
  expectSmooth(frames);
});

test("a rotation eases between the clocks at about its own speed", () => {
  const { game, server, join } = pitch({
    update(body) {
      const half = body.world.tick * 0.05;
      Object.assign(body.tilt, { x: 0.6 * Math.sin(half), y: 0.8 * Math.sin(half), z: 0, w: Math.cos(half) });
    },
  });
  const { client, seen, film } = join();
  const ball = server.spawn(Ball);
  game.step(TICK_RATE);
  const frames = film(() => ({ ...client.view(seen(ball)).tilt }));
  for (let turn = 0; turn < 6; turn++, game.step(25)) client.setPredicted(seen(ball), turn % 2 === 1);
  const turns = frames.slice(1).map(({ x, y, z, w }, i) => {
    const last = frames[i]!;
    return 2 * Math.acos(Math.min(1, Math.abs(x * last.x + y * last.y + z * last.z + w * last.w)));
  });
  expect(Math.max(...turns)).toBeLessThan(0.11);
});

test("a teleport with a change of owner is not eased", () => {
  const { game, server, join } = pitch();
  const { client, player, seen, film } = join();
  const crate = server.spawn(Crate);
  game.step(TICK_RATE);
  const frames = film(() => client.view(seen(crate)).x);
  server.setOwner(crate, player);
  crate.x = 50;
  crate.teleport();
  game.step(TICK_RATE);
  expect([...new Set(frames)]).toEqual([0, 50]);
});

test("a teleport ends a handover that no frame has begun to ease", () => {
  const { game, server, join } = pitch();
  const { connection, client, player, seen } = join();
  const crate = server.spawn(Crate);
  game.step(TICK_RATE);
  connection.hidden = true;
  server.setOwner(crate, player);
  game.step(5);
  crate.x = 50;
  crate.teleport();
  game.step(3 * TICK_RATE);
  expect(client.view(seen(crate)).x).toBe(50);
});

test("a car that is switched off is played back, whatever its driver's input", () => {
  const { game, join } = pitch();
  const { client, seen, drive } = join();
  const { car, input } = drive();
  client.setPredicted(seen(car), false);
  input.throttle = 1;
  game.step(3);
  expect(seen(car).speed).toBe(0);
  game.step(TICK_RATE);
  expect(seen(car).speed).toBe(6);
  expect(seen(car).x).toBeLessThan(car.x);
});

test('a view shows a predicted rollback: "always" field at once, and plays the other fields back', () => {
  const { game, server, join } = pitch({
    fire: (car) => void (car.world.entities(Puck)[0]!.x = 5),
    late: (world) => void world.server?.entities(Puck).forEach((puck) => (puck.y += 0.1)),
  });
  const { client, seen, film, drive } = join();
  const puck = server.spawn(Puck);
  const { input } = drive();
  const frames = film(() => ({ ...client.view(seen(puck)) }));
  input.fire = true;
  game.step(3);
  expect([puck.x, frames.at(-1)!.x]).toEqual([0, 5]);
  game.step(TICK_RATE);
  expect(Math.min(...stepsOf(frames.map(({ x }) => x)))).toBe(0);
  for (const step of stepsOf(frames.map(({ y }) => y))) expect(step).toBeCloseTo(0.05, 1);
});

test('a wrong prediction of a rollback: "always" field is eased out', () => {
  let due = 0;
  const { game, server, join } = pitch({
    late: (world) => void (!world.server && world.tick === due && (world.entities(Puck)[0]!.x = 5)),
  });
  const { client, seen, film } = join();
  const puck = server.spawn(Puck);
  due = server.tick + 20;
  game.step(10);
  const frames = film(() => client.view(seen(puck)).x);
  game.step(2 * TICK_RATE);
  expect(Math.max(...frames)).toBe(5);
  expect(Math.min(...stepsOf(frames))).toBeGreaterThan(-1);
  expect(frames.at(-1)).toBeCloseTo(0, 4);
});
