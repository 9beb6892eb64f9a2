import { describe, expect, test } from "vitest";
import { Boss, Gunner, Unit } from "../../fixtures/field/schema/index.js";
import { field } from "../../scenes/field.js";

const LOSSY = { kind: "datagram", latencyMs: 50, jitterMs: 20, loss: 0.05 } as const;
const LINKS = [
  ["a stream", { latencyMs: 50 }],
  ["lossy datagrams", LOSSY],
] as const;

/** A crowd that moves, and a budget for a fraction of it. */
function crowd(link: Parameters<typeof field>[0] = {}, bytes = 150, sendEvery = 1) {
  const setting = field(link, sendEvery);
  const units = Array.from({ length: 200 }, (_, i) => setting.unit(0, i, 3 + (i % 5)));
  setting.game.settle();
  setting.player.setBudget({ bytes });
  setting.game.step(60);
  const countUpdates = (ticks: number, of: Unit[]) => {
    const counts = of.map(() => 0);
    for (const [i, unit] of of.entries()) setting.client.onChange(setting.copyOf(unit), "left", () => counts[i]!++);
    setting.game.step(ticks);
    return counts;
  };
  return { ...setting, units, countUpdates };
}

/** Fills, as the game runs, with the distance from where each unit was drawn to where each tick's rewind finds it. */
function aimAtAll(units: Unit[], gunner: Gunner, copy: Gunner, drawnAt: (unit: Unit) => number): number[] {
  const drawn = new Map<number, number[]>();
  const errors: number[] = [];
  copy.onInput = () => drawn.set(copy.world.tick, units.map(drawnAt));
  gunner.onInput = () =>
    gunner.world.withLagCompensation(gunner, () => {
      for (const [i, x] of drawn.get(gunner.world.tick)?.entries() ?? []) errors.push(Math.abs(units[i]!.x - x));
    });
  return errors;
}

describe.each(LINKS)("on %s", (_name, link) => {
  test("no state goes over the budget, and most of the budget is used", () => {
    const setting = crowd(link);
    const sizes: number[] = [];
    setting.link.on("toClient", (bytes) => sizes.push(bytes.length));
    setting.game.step(90);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(150);
    expect(Math.min(...sizes)).toBeGreaterThan(135);
  });

  test("no entity is half updated, and each holds values that the server had at one tick", () => {
    const { game, client, units, copyOf, server } = crowd(link);
    for (let i = 0; i < 60; i++) {
      game.step();
      for (const unit of units) {
        const { x, left, right } = copyOf(unit);
        expect(right).toBe(left);
        expect(x).toBeCloseTo(unit.x - (server.tick - left) * unit.speed * client.deltaTime, 1);
      }
    }
  });

  test("when the world comes to rest, everything arrives", () => {
    const { game, client, units } = crowd(link);
    for (const unit of units) unit.speed = 0;
    game.step(90);
    expect(game.differences(client)).toEqual([]);
  });

  test.each([1, 3])("with sendEvery %i, an entity that is updated less often still glides", (sendEvery) => {
    let frames = 0;
    let still = 0;
    let longestStep = 0;
    const last = new Map<Unit, number>();
    const watched: Unit[] = [];
    const setting = crowd(
      {
        ...link,
        frameRate: 60,
        onFrame: (client) => {
          for (const unit of watched) {
            const { x } = client.view(setting.copyOf(unit));
            const step = ((x - (last.get(unit) ?? NaN)) * 60) / unit.speed;
            last.set(unit, x);
            if (Number.isNaN(step)) continue;
            expect(step).toBeGreaterThanOrEqual(-1e-9);
            frames++;
            still += step < 1e-9 ? 1 : 0;
            longestStep = Math.max(longestStep, step);
          }
        },
      },
      250,
      sendEvery,
    );
    setting.game.step(60);
    watched.push(...setting.units.slice(0, 40));
    setting.game.step(300);
    // Without pacing it would stand still in four frames of five.
    expect(still / frames).toBeLessThan("loss" in link ? 0.07 : 0.01);
    expect(longestStep).toBeLessThan(4);
  });

  test("a view does not go back when its entity is first held", () => {
    let onFrame = () => {};
    const { game, client, player, unit, copyOf } = field({ ...link, frameRate: 60, onFrame: () => onFrame() });
    const units = Array.from({ length: 200 }, (_, i) => unit(0, i, 6));
    game.step(60);
    const last = units.map(() => 0);
    let leastStep = 0;
    onFrame = () => {
      for (const [i, each] of units.entries()) {
        const { x } = client.view(copyOf(each));
        leastStep = Math.min(leastStep, x - last[i]!);
        last[i] = x;
      }
    };
    player.setBudget({ bytes: 100 });
    game.step(60);
    expect(leastStep).toBeGreaterThanOrEqual(-1e-9);
  });

  test("a rewind finds an entity where it was drawn when it was first held", () => {
    const { game, server, client, player, unit, copyOf } = field({ ...link, frameRate: 60 });
    const units = Array.from({ length: 200 }, (_, i) => unit(0, i, 6));
    const gunner = server.spawnController(Gunner, player);
    game.step(60);
    const errors = aimAtAll(units, gunner, client.controller(Gunner)!, (each) => client.view(copyOf(each)).x);
    player.setBudget({ bytes: 100 });
    game.step(40);
    expect(errors.length).toBeGreaterThan(5000);
    expect(errors.filter((error) => error <= 0.01).length / errors.length).toBeGreaterThanOrEqual(0.99);
  });

  test.each(["a sync group", "setVisible"])("a shot that is on its way still hits when %s changes its target", (by) => {
    const { game, server, client, player, units, copyOf } = crowd({ ...link, frameRate: 60 });
    const gunner = server.spawnController(Gunner, player);
    game.step(60);
    const targets = units.slice(0, 20);
    const drawnAt = (each: Unit) => (copyOf(each) ? client.view(copyOf(each)).x : NaN);
    const errors = aimAtAll(targets, gunner, client.controller(Gunner)!, drawnAt);
    for (let turn = 0; turn < 200; turn++) {
      const [target, isOn] = [targets[turn % 20]!, turn % 40 >= 20];
      if (by === "setVisible") server.setVisible(player, target, isOn);
      else server.setSyncGroup(player, target, "cargo", isOn);
      game.step();
    }
    expect(errors.filter((error) => error <= 0.01).length).toBeGreaterThan(1800);
    expect(errors.filter((error) => error > 0.01)).toEqual([]);
  });

  test("the teleport of an entity that waits is drawn as a jump, and no rewind blends across it", () => {
    const { game, server, client, player, units, copyOf } = crowd({ ...link, frameRate: 60 });
    const gunner = server.spawnController(Gunner, player);
    game.step(30);
    const places: number[] = [];
    const watch = (read: (each: Unit) => number) => () => void places.push(...units.map(read));
    client.controller(Gunner)!.onInput = watch((each) => client.view(copyOf(each)).x);
    gunner.onInput = () =>
      server.withLagCompensation(
        gunner,
        watch(({ x }) => x),
      );
    for (const each of units) {
      each.x += 1000;
      each.teleport();
    }
    game.step(90);
    expect(places.filter((x) => x > 100 && x < 1000)).toEqual([]);
    expect(client.view(copyOf(units[0]!)).x).toBeGreaterThan(1000);
  });

  test("a rewind finds an entity that is updated less often where the shooter drew it", () => {
    const { game, server, client, player, units, copyOf } = crowd({ ...link, frameRate: 60 }, 400);
    const gunner = server.spawnController(Gunner, player);
    game.step(60);
    const drawn = new Map<number, number>();
    const errors: number[] = [];
    const targetAt = (tick: number) => units[tick % units.length]!;
    client.controller(Gunner)!.onInput = () => drawn.set(client.tick, client.view(copyOf(targetAt(client.tick))).x);
    gunner.onInput = () => {
      const x = server.withLagCompensation(gunner, () => targetAt(server.tick).x);
      if (drawn.has(server.tick)) errors.push(Math.abs(x - drawn.get(server.tick)!));
    };
    game.step(600);
    expect(errors.length).toBeGreaterThan(550);
    expect(errors.filter((error) => error <= 0.01).length / errors.length).toBeGreaterThanOrEqual(0.99);
  });
});

test("nothing starves, even with a priority of zero and a budget of one byte", () => {
  const { game, player, unit, copyOf, client } = field();
  const [star, extra] = [unit(0, 0, 1), unit(0, 0, 1)] as const;
  game.settle();
  player.setBudget({ bytes: 1, priority: (entity) => (entity === star ? 1 : 0) });
  let updates = 0;
  game.step(5);
  client.onChange(copyOf(extra), "left", () => updates++);
  game.step(330);
  expect(updates).toBe(3);
  expect(extra.x - copyOf(extra).x).toBeLessThan(4);
});

test("a class with a higher priority is updated more often", () => {
  const { game, unit, units, countUpdates } = crowd({}, 30);
  const boss = unit(0, 0, 5, Boss);
  game.step(10);
  const [bossUpdates, unitUpdates] = countUpdates(150, [boss, units[0]!]);
  expect(bossUpdates).toBeGreaterThan(4 * unitUpdates!);
});

test("near entities are updated more often than far ones", () => {
  const { player, units, countUpdates } = crowd();
  player.setInterest({ around: units[0]!, radius: 220 });
  const [near, far] = countUpdates(150, [units[5]!, units[195]!]);
  expect(near).toBeGreaterThan(2 * far!);
  expect(far).toBeGreaterThan(0);
});

test("owned entities, spawns, RPCs and destructions never wait", () => {
  const { game, server, client, player, unit, units, copyOf, sees, countUpdates } = crowd({}, 1);
  client.predicts = false;
  server.setOwner(units[199]!, player);
  game.step(5);
  expect(countUpdates(30, [units[199]!])).toEqual([30]);
  const newborn = unit(1);
  const greetings = copyOf(units[100]!).greetings;
  units[100]!.greet();
  units[101]!.destroy();
  game.step(4);
  expect([sees(newborn), copyOf(units[100]!).greetings - greetings, sees(units[101]!)]).toEqual([true, 1, false]);
});

test("once the budget is lifted, the view catches up", () => {
  const { game, client, player, units, copyOf } = crowd();
  player.setBudget(null);
  game.step(60);
  const copy = copyOf(units[0]!);
  expect(copy.left).toBe(client.serverTick);
  expect(client.view(copy).x).toBeGreaterThanOrEqual(copy.x - 0.01);
});

test("a budget that is not a positive number is refused", () => {
  expect(() => field().player.setBudget({ bytes: NaN })).toThrow(/bytes must be above 0/);
});
