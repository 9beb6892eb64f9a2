import { describe, expect, test } from "vitest";
import { Ball, Bot, Car, Crate } from "../fixtures/shared/schema/index.js";
import { SEND_RATES, stepsOf } from "../scenes/prediction.js";
import { TICK_RATE, pitch } from "../scenes/shared.js";

describe('an entity with predict: "all"', () => {
  test.each(SEND_RATES)("is drawn under its rider, with a state every %i ticks", (sendEvery) => {
    const { game, server, join } = pitch({}, { sendEvery });
    const { client, player, seen, film, corrections } = join();
    const raft = server.spawn(Ball, (ball) => (ball.speed = 5));
    const rider = server.spawn(Crate, (crate) => (crate.speed = 5));
    server.setOwner(rider, player);
    game.step(TICK_RATE);
    const gaps = film(() => Math.abs(client.view(seen(rider)).x - client.view(seen(raft)).x));
    game.step(2 * TICK_RATE);
    expect(Math.max(...gaps)).toBeLessThan(0.01);
    expect(corrections).toEqual([]);
  });

  test("is predicted on a client, and nothing is on the server", () => {
    const { game, server, join } = pitch();
    const { client, seen } = join();
    const [ball, crate] = [server.spawn(Ball), server.spawn(Crate)];
    game.step(10);
    expect([client.isPredicted(seen(ball)), client.isPredicted(seen(crate))]).toEqual([true, false]);
    expect(server.isPredicted(ball)).toBe(false);
  });

  test("updates in the server's order among owned entities, between its rollback hooks", () => {
    const log: string[] = [];
    const { game, server, join } = pitch({
      update: (body) => void (body.world.server || log.push(`update ${body.id}`)),
      hook: (name, { id }) => log.push(`${name} ${id}`),
    });
    const { player } = join();
    server.spawn(Ball);
    server.setOwner(server.spawn(Crate), player);
    server.spawn(Ball);
    game.step(20);
    const expected = ["onBeforeRollback", "onRollback", "update"].flatMap((name) =>
      [1, 2, 3].map((id) => `${name} ${id}`),
    );
    expect(log.slice(log.lastIndexOf(expected[0]!)).slice(0, 9)).toEqual(expected);
  });

  test("moves evenly when a tick takes it a small part of a step", () => {
    const { game, server, join } = pitch({ update: (body) => (body.heading += 0.0007) });
    const { client, seen, film, corrections } = join();
    const ball = server.spawn(Ball, (each) => Object.assign(each, { x: 0.004, speed: 0.037, heading: 0.002 }));
    game.step(4 * TICK_RATE);
    const frames = film(() => ({ ...client.view(seen(ball)) }));
    game.step(4 * TICK_RATE);
    for (const step of stepsOf(frames.map(({ x }) => x))) expect(step / (0.037 / 60)).toBeCloseTo(1, 0);
    for (const step of stepsOf(frames.map(({ heading }) => heading))) expect(step / 0.000_35).toBeCloseTo(1, 0);
    expect(corrections).toEqual([]);
  });

  test("has no correction for an error within a step, and one for a larger error", () => {
    const { game, server, join } = pitch();
    const { seen, corrections } = join();
    const ball = server.spawn(Ball, (each) => (each.charge = 50));
    game.step(20);
    Object.assign(ball, { x: 0.009, charge: 51, heading: -0.006 });
    ball.tilt.x = 0.0003;
    game.step(20);
    expect(corrections).toEqual([]);
    expect([seen(ball).x, seen(ball).charge]).toEqual([0.01, 51]);
    ball.x = 0.04;
    game.step(20);
    expect(corrections).toMatchObject([{ field: "x", predicted: 0.01, server: 0.04 }]);
    game.settle();
  });

  test("costs a client that does not own it no bytes for what rounding hides", () => {
    const bytesWith = (speed: number) => {
      const { game, server, join } = pitch();
      const { client } = join();
      const ball = server.spawn(Ball);
      for (let tick = 0; tick < 60; tick++, game.step()) ball.x += speed;
      return client.stats.bytesReceived;
    };
    expect(bytesWith(0.000_05)).toBe(bytesWith(0));
  });

  test("runs its timer and a predicted RPC on the predicted tick, once, and not an RPC for its owner", () => {
    const calls: [string, number][] = [];
    const { game, server, join } = pitch({
      update(body) {
        if (!body.fuse.isDone) return;
        body.fuse.stop();
        body.thud();
        body.rumble();
      },
      hook: (name, { world }) => void (name.startsWith("on") || calls.push([name, world.tick])),
    });
    join();
    server.spawn(Ball).fuse.start(1);
    const due = server.tick + TICK_RATE;
    game.step(2 * TICK_RATE);
    expect(calls).toEqual([["thud", due]]);
  });

  test("stands still while it sleeps on the server", () => {
    const { game, server, join } = pitch();
    const { seen } = join();
    const ball = server.spawn(Ball, (each) => (each.speed = 3));
    game.step(20);
    ball.sleep();
    game.step(20);
    expect(seen(ball).x).toBeCloseTo(ball.x, 1);
    ball.wake();
    game.step(20);
    expect(seen(ball).x).toBeGreaterThan(ball.x);
  });

  test("draws the server's random numbers, even if another player's update spawned it", () => {
    const { game, server, join } = pitch({
      update: (body) => (body.roll = body.world.random()),
      fire: (car) => void (car.world.entities(Ball).length > 0 || car.world.spawn(Ball)),
    });
    const [shooter, watcher] = [join(), join()];
    shooter.drive().input.fire = true;
    game.step(TICK_RATE);
    expect(watcher.client.isPredicted(watcher.seen(server.entities(Ball)[0]!))).toBe(true);
    expect(watcher.corrections).toEqual([]);
  });

  test("can spawn in its update, and a client that does not own it gets the server's entity only", () => {
    const { game, server, join } = pitch({
      update: (body) => void (body instanceof Ball && body.world.tick === due && body.world.spawn(Crate).fuse.start(1)),
    });
    const { client } = join();
    const due = server.tick + 20;
    const news: string[] = [];
    client.onSpawn(Crate, (_crate, reason) => news.push(reason));
    client.onDespawn(Crate, (_crate, reason) => news.push(reason));
    server.spawn(Ball);
    game.step(40);
    expect(news).toEqual(["spawned"]);
  });

  test("can be destroyed ahead of the server, and comes back if the server disagrees", () => {
    const { game, server, join } = pitch({ update: (body) => void (body.fuse.isDone && body.destroy()) });
    const { client } = join();
    const [doomed, spared] = [server.spawn(Ball), server.spawn(Ball)];
    for (const ball of [doomed, spared]) ball.fuse.start(1);
    game.step(TICK_RATE - 1);
    expect([client.entities(Ball).length, doomed.isDestroyed]).toEqual([0, false]);
    spared.fuse.stop();
    game.step(TICK_RATE);
    expect(client.entities(Ball).map(({ id }) => id)).toEqual([spared.id]);
  });

  test("is never held back by a budget", () => {
    const { game, server, join } = pitch();
    const { player, corrections } = join();
    player.setBudget({ bytes: 20 });
    for (let i = 0; i < 20; i++) server.spawn(Ball, (ball) => (ball.speed = i));
    game.step(2 * TICK_RATE);
    expect(corrections).toEqual([]);
  });

  test("that is a bot decides on clients too", () => {
    const { game, server, join } = pitch();
    const { corrections } = join();
    server.spawnController(Bot, null, server.spawn(Car));
    game.step(2 * TICK_RATE);
    expect(corrections).toEqual([]);
  });
});

describe("actFor", () => {
  test("lets a local spawn, call a predicted RPC and draw numbers for an entity", () => {
    let thuds = 0;
    let due = 0;
    const { game, server, join } = pitch({
      late(world) {
        for (const crate of world.entities(Crate)) world.actFor(crate, () => world.random());
        for (const car of world.entities(Car)) {
          world.actFor(car, () => {
            car.roll = world.random();
            if (world.tick !== due) return;
            world.spawn(Ball);
            car.thud();
          });
        }
      },
      hook: (name) => (thuds += Number(name === "thud")),
    });
    const { client, player, drive, corrections } = join();
    server.spawn(Crate);
    drive();
    const news: string[] = [];
    client.onSpawn(Ball, (_ball, reason) => news.push(reason));
    client.onDespawn(Ball, (_ball, reason) => news.push(reason));
    due = server.tick + 20;
    game.step(40);
    expect({ news, thuds, corrections }).toEqual({ news: ["predicted"], thuds: 1, corrections: [] });
    expect(server.entities(Ball).map(({ ownerId }) => ownerId)).toEqual([player.id]);
  });

  test("is skipped on a client that does not predict the entity, and refused outside a tick", () => {
    const results = new Set<string>();
    const { game, server, join } = pitch({
      late(world) {
        for (const crate of world.entities(Crate))
          results.add(`${Boolean(world.server)} ${world.actFor(crate, () => 1)}`);
      },
    });
    const { client, seen } = join();
    const crate = server.spawn(Crate);
    game.step(20);
    expect([...results]).toEqual(["true 1", "false undefined"]);
    expect(() => client.actFor(seen(crate), () => {})).toThrow("only in a tick");
  });
});
