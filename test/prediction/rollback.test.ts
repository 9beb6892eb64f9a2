import { describe, expect, test } from "vitest";
import { Bullet, Hero, Target } from "../fixtures/prediction/schema/index.js";
import { SEND_RATES, arena, stepsOf } from "../scenes/prediction.js";

function loot(hero: Hero): void {
  if (hero.roll !== 0) return;
  hero.ammo--;
  hero.items.push(7);
  hero.counts.set(7, (hero.counts.get(7) ?? 0) + 1);
  hero.purse.coins += 5;
  hero.cooldown.start(10);
}

function holdings(hero: Hero): string {
  return JSON.stringify([hero.ammo, [...hero.items], [...hero.counts], hero.purse.coins, hero.cooldown.isRunning]);
}

function wound({ world, ammo }: Hero): void {
  if (ammo > 0) world.entities(Target)[0]!.health -= 10;
}

/** The values that follow each other, without repeats. */
function runsOf<T>(values: readonly T[]): T[] {
  return values.filter((value, i) => i === 0 || value !== values[i - 1]);
}

const EMPTY = "[1000,[],[],0,false]";
const LOOTED = "[999,[7],[[7,1]],5,true]";

describe.each(SEND_RATES)("with sendEvery %i", (sendEvery) => {
  test("a hero moves before the server has heard of the input", () => {
    const { game, hero, mine, input } = arena({ sendEvery });
    input.moveX = 1;
    game.step(2);
    expect(mine.x).toBeGreaterThan(0);
    expect(hero.x).toBe(0);
  });

  test("fields, collections, custom syncables and timers change at once and stay so through replays", () => {
    const { hero, mine, tap, film, corrections } = arena({ sendEvery, fire: loot });
    tap();
    expect(runsOf(film(30, () => holdings(mine)))).toEqual([LOOTED]);
    expect([holdings(hero), corrections]).toEqual([LOOTED, []]);
  });

  test("they all roll back together when the server disagrees", () => {
    const { hero, mine, tap, film } = arena({ sendEvery, fire: loot });
    hero.roll = 1;
    tap();
    expect(runsOf(film(30, () => holdings(mine)))).toEqual([LOOTED, EMPTY]);
  });

  test("the server's edit of a list goes in before a predicted one", () => {
    const { hero, mine, tap, film } = arena({ sendEvery, fire: loot });
    hero.items.push(1);
    tap();
    expect(runsOf(film(30, () => [...mine.items].join()))).toEqual(["7", "1,7"]);
  });

  test("a mispredicted field that the server never changed is corrected by the first state that covers it", () => {
    const { client, mine, tap, film, corrections } = arena({ sendEvery, fire: (hero) => hero.isMine && loot(hero) });
    const tick = tap();
    for (const [confirmed, ammo] of film(30, () => [client.serverTick >= tick, mine.ammo])) {
      expect(ammo).toBe(confirmed ? 1000 : 999);
    }
    const stateTick = Math.ceil(tick / sendEvery) * sendEvery;
    expect(corrections).toContainEqual({
      entity: mine,
      field: "ammo",
      tick: stateTick,
      predicted: 999,
      server: 1000,
      shift: 0,
    });
    expect(corrections.map(({ field }) => field)).toContain("purse.coins");
    expect(client.stats.corrections).toBe(1);
  });

  test("a value that creeps by a tenth of a step is predicted without corrections", () => {
    const { game, mine, corrections } = arena({ sendEvery, hero: (hero) => (hero.x += 0.001) });
    const before = mine.x;
    game.step(100);
    expect(mine.x - before).toBeCloseTo(0.1, 2);
    expect(corrections).toEqual([]);
  });

  test("a reference to an entity that is out of view is no misprediction", () => {
    const { game, server, player, hero, mine, target, corrections } = arena({ sendEvery });
    hero.foe = target;
    game.step(30);
    corrections.length = 0;
    server.setVisible(player, target, false);
    game.step(30);
    expect([mine.foe, corrections.length]).toEqual([null, 0]);
  });

  test('an "always" field of another entity changes at once, and once', () => {
    const { target, theirs, tap, film, corrections } = arena({ sendEvery, fire: wound });
    tap();
    expect(runsOf(film(30, () => theirs.health))).toEqual([90]);
    expect([target.health, corrections]).toEqual([90, []]);
  });

  test('an "always" field goes back if the server disagrees', () => {
    const { theirs, tap, film, corrections } = arena({ sendEvery, fire: (hero) => hero.isMine && wound(hero) });
    tap();
    expect(runsOf(film(30, () => theirs.health))).toEqual([90, 100]);
    expect(corrections).toMatchObject([{ field: "health", predicted: 90, server: 100 }]);
  });

  test('the server\'s own change to an "always" field is no correction', () => {
    const { game, target, theirs, corrections } = arena({ sendEvery });
    target.health = 50;
    game.step(30);
    expect([theirs.health, corrections]).toEqual([50, []]);
  });

  test('a "never" field keeps what the client wrote, in its view too, until the server changes it', () => {
    const { game, client, hero, mine, tap, film, corrections } = arena({
      sendEvery,
      fire: (hero) => hero.isMine && hero.steps++,
    });
    tap();
    expect(runsOf(film(30, () => mine.steps))).toEqual([1]);
    tap();
    expect(Math.max(...film(30, () => client.view(mine).steps))).toBeLessThan(2.001);
    hero.steps = 9;
    game.step(30);
    expect([mine.steps, corrections]).toEqual([9, []]);
  });

  test("the hooks run around the restore, and the replay runs each later tick with local singletons", () => {
    const log: string[] = [];
    const { game, client } = arena({
      sendEvery,
      hero: (hero) => (hero.roll = hero.world.tick),
      hook: (name, hero, tick) => log.push(`${name} ${tick} ${(hero as Hero).roll}`),
    });
    const note = (name: string) => (): unknown => client.isReplaying && log.push(`${name} ${client.tick}`);
    client.addLocal({ update: note("update"), onRollback: (tick: number) => log.push(`local ${tick}`) });
    log.length = 0;
    game.step(sendEvery);
    const [tick, present] = log[0]!.split(" ").slice(1).map(Number) as [number, number];
    const replayed = Array.from({ length: present - tick }, (_, i) => `update ${tick + 1 + i}`);
    expect(replayed.length).toBeGreaterThan(4);
    expect(log).toEqual([
      `onBeforeRollback ${tick} ${present}`,
      `onRollback ${tick} ${tick}`,
      `local ${tick}`,
      ...replayed,
    ]);
  });

  test("a correction is exact in the logic and eased out in the view", () => {
    const { client, hero, mine, film } = arena({ sendEvery });
    hero.x = 10;
    const frames = film(45, () => ({ logic: mine.x, view: client.view(mine).x }));
    expect(runsOf(frames.map(({ logic }) => logic))).toEqual([0, 10]);
    const steps = stepsOf(frames.map(({ view }) => view));
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
    expect(Math.max(...steps)).toBeLessThan(2);
    expect(frames.at(-1)!.view).toBeCloseTo(10, 3);
  });

  test("onChange fires for the prediction and for a correction, and not for a replay that ends where it began", () => {
    const { game, client, hero, mine, tap } = arena({ sendEvery, fire: loot });
    const changes: unknown[] = [];
    client.onChange(mine, "ammo", (value, old) => changes.push([old, value]));
    client.onChange(mine, "items", (items) => changes.push([...items]));
    tap();
    game.step(30);
    expect(changes.splice(0)).toEqual([[1000, 999], [7]]);
    hero.ammo = 5;
    game.step(30);
    expect(changes).toEqual([[999, 5]]);
  });

  test("a predicted RPC runs at once on the owner, once on each client, and a plain one waits for the server", () => {
    const { game, client, input, tap } = arena({ sendEvery, fire: (hero) => void (hero.bang(), hero.shout()) });
    const calls: string[] = [];
    client.onRpc(Hero, "bang", () => calls.push("bang"));
    client.onRpc(Hero, "shout", () => calls.push("shout"));
    game.connect().client.onRpc(Hero, "bang", () => calls.push("other"));
    tap();
    expect(calls).toEqual(["bang"]);
    game.step(30);
    expect(calls.splice(0)).toEqual(["bang", "other", "shout"]);
    input.fire = true;
    game.step(20);
    input.fire = false;
    game.step(30);
    for (const name of ["bang", "other", "shout"]) expect(calls.filter((call) => call === name)).toHaveLength(20);
  });

  test("a predicted RPC that the client did not foresee runs from the server's call", () => {
    const { game, client, hero, tap } = arena({ sendEvery, fire: (hero) => hero.roll === 1 && hero.bang() });
    let calls = 0;
    client.onRpc(Hero, "bang", () => calls++);
    hero.roll = 1;
    tap();
    game.step(30);
    expect(calls).toBe(1);
  });

  test("random numbers agree on both sides and in replays, whatever effects draw in between", () => {
    const rolls = new Map<number, Set<number>>();
    const { game, client, input, corrections } = arena({
      sendEvery,
      fire(hero) {
        const { world } = hero;
        hero.bang();
        world.spawn(Bullet, (bullet) => (bullet.x = 100 * world.random()));
        world
          .entities(Bullet)
          .find(({ age }) => age > 15)
          ?.destroy();
        rolls.set(world.tick, (rolls.get(world.tick) ?? new Set<number>()).add(world.random()));
      },
      bullet: (bullet) => (bullet.x += bullet.world.random()),
      hook: (name, { world }) => name === "bang" && world.random(),
    });
    client.onSpawn(Bullet, () => client.random());
    client.onDespawn(Bullet, () => client.random());
    input.fire = true;
    game.step(60);
    const all = [...rolls.values()].flatMap((forTick) => [...forTick]);
    expect([all.length, new Set(all).size]).toEqual([60, 60]);
    expect(all.every((roll) => roll >= 0 && roll < 1)).toBe(true);
    expect(corrections.length).toBe(0);
  });

  test("a hero that changes hands in mid-stride is played back by one client and predicted by the other", () => {
    const { game, server, client, controller, hero, mine, corrections } = arena({
      sendEvery,
      hero: (hero) => void ((hero.roll = hero.world.tick), hero.items.push(1)),
    });
    const other = game.connect({ latencyMs: 50 });
    controller.possess(null);
    server.setOwner(hero, other.player);
    game.step(30);
    expect(mine.roll).toBe(client.serverTick);
    expect(other.client.entities(Hero)[0]!.roll).toBe(other.client.tick);
    expect([corrections.map(({ field }) => field), other.client.stats.corrections]).toEqual([["pawn"], 0]);
    game.settle();
    expect(game.differences(client)).toEqual([]);
  });

  test("with `predicts` off a hero is played back but still steered, and with it on again it is predicted", () => {
    const { game, client, hero, mine, input, tap, news, corrections } = arena({
      sendEvery,
      hero: (hero) => (hero.roll = hero.world.tick),
      fire: (hero) => hero.world.spawn(Bullet),
    });
    tap();
    client.predicts = false;
    input.moveX = 1;
    game.step(30);
    expect(news).toEqual(["predicted", "rejected", "spawned"]);
    expect(mine.roll).toBe(client.serverTick);
    expect(mine.x).toBeGreaterThan(0);
    expect(mine.x).toBeLessThan(hero.x);
    client.predicts = true;
    game.step(30);
    expect(mine.x).toBeGreaterThan(hero.x);
    expect(corrections).toEqual([]);
  });
});

test("another seed gives other random numbers", () => {
  const rollFor = (seed: number): number =>
    arena({ seed, hero: (hero) => (hero.roll = hero.world.random()) }).hero.roll;
  expect(rollFor(1)).toBe(rollFor(1));
  expect(rollFor(1)).not.toBe(rollFor(2));
});

test("a tap between two ticks counts once if the controller clears it", () => {
  const { game, hero, input, play } = arena({
    frameRate: 144,
    fire: (hero) => hero.ammo--,
    controller({ isMine, world, pendingInput }) {
      if (isMine && !world.isReplaying) pendingInput.fire = false;
    },
  });
  let frames = 0;
  play(30, () => (input.fire ||= ++frames <= 110 && frames % 11 === 0));
  game.step(30);
  expect(hero.ammo).toBe(990);
});
