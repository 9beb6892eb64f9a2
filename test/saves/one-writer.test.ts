import { Registry } from "prom-client";
import { collectMetrics } from "netgen/metrics";
import { afterEach, describe, expect, test } from "vitest";
import { Hero, shop } from "../fixtures/bank-1/schema/index.js";
import { DOWN, SOUND, createRealm } from "./realm.js";

describe("a second process", () => {
  test("can start first in a deploy, and loads the old one's last save", async () => {
    const { open, boot, pass, until, secondsFor } = createRealm();
    const [old, next] = [await open(), boot()];
    const starting = next.persist();
    await pass(40_000);
    expect(next.warnings).toEqual([expect.stringContaining("is in use by process 0 on machine-0")]);
    old.treasury().gold = 7;
    await until(old.close());
    expect([await secondsFor(starting), next.treasury().gold, old.errors]).toEqual([0, 7, []]);
  });

  test.each([0, 3_600_000, -3_600_000])(
    "with a clock that is %i ms off refuses to start after a minute",
    async (clockErrorMs) => {
      const { open, boot, until, secondsFor } = createRealm();
      const first = await open();
      const starting = boot({ clockErrorMs }).persist();
      expect(await secondsFor(expect(starting).rejects.toThrow("is still in use by process 0"))).toBe(60);
      await until(first.saves.save());
    },
  );

  test.each([
    ["at once on the same machine", { place: "here" }, 0, 0],
    ["after leaseMs on another", {}, 0, 10],
    ["after leaseMs if its clock is behind", { clockErrorMs: -3_600_000 }, 0, 10],
    ["after a short look if the crash is long past", {}, 20_000, 3],
  ])("takes over from a dead one %s", async (_when, given, pauseMs, seconds) => {
    const { open, boot, pass, secondsFor } = createRealm();
    (await open("world", { place: "here" })).crash();
    await pass(pauseMs);
    expect(await secondsFor(boot(given).persist())).toBe(seconds);
  });

  test("stops waiting when its server closes", async () => {
    const { open, boot, until } = createRealm();
    await open();
    const next = boot();
    const starting = next.persist();
    next.server.close();
    await expect(until(starting)).rejects.toThrow("this server has closed");
  });
});

test("a server that slept through its lease stops, sends its players on, and overwrites nothing", async () => {
  const { open, until, pass } = createRealm();
  const sleeper = await open();
  await until(sleeper.join("ada"));
  await until(sleeper.saves.save());
  sleeper.process.pause(16_000);
  const next = await open();
  const drops: unknown[] = [];
  sleeper.server.on("drop", (_player, reason) => drops.push(reason.subcode));
  sleeper.treasury().gold = 1;
  await expect(until(sleeper.saves.save())).rejects.toThrow("has taken over");
  await expect(sleeper.close()).rejects.toBe(await sleeper.saves.lost);
  expect([sleeper.errors.length, drops.at(-1)]).toEqual([1, "restarting"]);
  await pass(1000);
  await until(next.close());
  expect((await open()).treasury().gold).toBe(0);
});

test.each(["this process", "its successor"])(
  "a write that comes late does not replace a newer one of %s",
  async (whose) => {
    const { site, open, until, pass } = createRealm();
    const first = await open();
    site.fate = (_process, _method, key) => (key === "world" ? { arrivalMs: 70_000, answerMs: 70_000 } : SOUND);
    await expect(until(first.saves.save())).rejects.toThrow("has not answered");
    if (whose === "its successor") first.crash();
    site.fate = () => SOUND;
    const writer = whose === "its successor" ? await open() : first;
    writer.treasury().gold = 1000;
    await until(writer.close());
    await pass(70_000);
    expect((await open()).treasury().gold).toBe(1000);
  },
);

test("a server whose store is down plays on, shows the age of its save, and saves again afterwards", async () => {
  const { site, open, pass, until } = createRealm();
  const [world, healthy, registry] = [await open(), await open("other"), new Registry()];
  for (const { server } of [world, healthy]) collectMetrics(server, registry);
  const age = async () =>
    (await registry.getSingleMetric("netgen_save_age_seconds")!.get()).values.map(({ value }) => Math.round(value));
  await until(world.saves.save());
  site.fate = (process) => (process === world.process ? DOWN : SOUND);
  await pass(45_000);
  expect([await age(), world.errors.length]).toEqual([[45], 4]);
  site.fate = () => SOUND;
  await pass(6000);
  expect([await age(), world.errors.length]).toEqual([[1], 4]);
});

test.each(["all", "its newest writes"])(
  "a store that loses %s gets the world and its characters again",
  async (what) => {
    const { site, open, until, pass } = createRealm();
    await until((await open()).close());
    const before = what === "all" ? [] : [...site.data];
    const world = await open();
    const page = await until(world.join("ada"));
    world.treasury().gold = world.hero("ada").gold = 5;
    await until(world.saves.save());
    site.data.clear();
    for (const [key, text] of before) site.data.set(key, text);
    await pass(5000);
    page.close();
    await pass(1000);
    await until(world.close());
    const next = await open();
    await until(next.join("ada"));
    expect([next.treasury().gold, next.hero("ada").gold, world.errors]).toEqual([5, 5, []]);
  },
);

describe("closing", () => {
  afterEach(() => void (shop.pay = async () => {}));

  test("tries the last save until the store is back", async () => {
    const { site, open, until } = createRealm();
    const world = await open();
    world.treasury().gold = 3;
    site.fate = () => (site.clock.now() < 15_000 ? DOWN : SOUND);
    await until(world.close());
    expect([(await open()).treasury().gold, world.errors]).toEqual([3, []]);
  });

  test("rejects if the last save never lands", async () => {
    const { site, open, secondsFor } = createRealm();
    const world = await open();
    site.fate = () => DOWN;
    const failure = expect(world.close()).rejects.toThrow(/The last save of "world" failed.*The database is down/);
    expect([await secondsFor(failure), world.errors.length]).toEqual([20, 1]);
  });

  test.each(["world", null])("waits for a request that is being paid, with the key %s", async (key) => {
    const { site, open, until, pass } = createRealm();
    const world = await open(key);
    shop.pay = () => new Promise((resolve) => site.clock.at(site.clock.now() + 3000, resolve));
    const page = await until(world.join("ada"));
    page
      .entities(Hero)[0]
      .buy()
      .catch(() => {});
    await pass(500);
    await until(world.close());
    const next = await open(key);
    await until(next.join("ada"));
    expect(next.hero("ada").gold).toBe(100);
  });

  test("saves at once, and gives up on a request that never ends", async () => {
    const { open, until, pass, secondsFor, stored } = createRealm();
    const world = await open();
    shop.pay = () => new Promise(() => {});
    (await until(world.join("ada")))
      .entities(Hero)[0]
      .buy()
      .catch(() => {});
    await pass(500);
    const closed = world.close();
    await pass(100);
    expect(stored("world").characters).toHaveLength(1);
    expect([await secondsFor(closed), world.warnings]).toEqual([10, [expect.stringContaining("has not finished")]]);
  });
});
