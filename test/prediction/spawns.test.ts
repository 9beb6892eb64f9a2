import { describe, expect, test } from "vitest";
import { Bullet, Command, type Hero, Turret } from "../fixtures/prediction/schema/index.js";
import { type Arena, type ArenaOptions, SEND_RATES, arena, stepsOf } from "../scenes/prediction.js";

function shoot(hero: Hero): Bullet {
  return hero.world.spawn(Bullet, (bullet) => (bullet.x = hero.x));
}

function shootIfLoaded(hero: Hero): void {
  if (hero.ammo > 0) hero.lastBullet = shoot(hero);
}

describe.each(SEND_RATES)("with sendEvery %i", (sendEvery) => {
  const range = (options: ArenaOptions = {}): Arena => arena({ sendEvery, fire: shoot, ...options });

  test("a bullet appears at once, and the same object becomes the real one", () => {
    const { game, server, client, tap, bullets, news, corrections } = range();
    tap();
    expect([bullets.length, server.entities(Bullet).length]).toEqual([1, 0]);
    expect(bullets[0]!.isMine).toBe(true);
    game.step(30);
    expect(client.entity(server.entities(Bullet)[0]!.id)).toBe(bullets[0]);
    expect(client.entities(Bullet)).toHaveLength(1);
    expect(news).toEqual(["predicted"]);
    expect(corrections).toEqual([]);
  });

  test("a rollback between a shot and its confirmation leaves one bullet, one path and one sound", () => {
    const heard: string[] = [];
    const { client, hero, tap, film, bullets, news, corrections } = range({
      fire: (hero) => void (shoot(hero), hero.bang()),
      hook: (name, { world }) => void (!world.server && !name.includes("Rollback") && heard.push(name)),
    });
    hero.roll = 1;
    tap();
    const steps = stepsOf(film(30, () => client.view(bullets[0]!).x)).slice(2);
    expect(corrections.map(({ field }) => field)).toEqual(["roll"]);
    expect(news).toEqual(["predicted"]);
    expect(heard).toEqual(["onConstructed", "bang", "onLateConstructed"]);
    for (const step of steps) expect(step).toBeCloseTo(0.5, 1);
  });

  test("a bullet that the server does not spawn is removed, and references to it read null", () => {
    const { game, client, hero, mine, tap, bullets, news } = range({ fire: shootIfLoaded });
    hero.ammo = 0;
    tap();
    expect(mine.lastBullet).toBe(bullets[0]);
    game.step(30);
    expect(news).toEqual(["predicted", "rejected"]);
    expect([bullets[0]!.isDestroyed, client.entities(Bullet), mine.lastBullet]).toEqual([true, [], null]);
  });

  test("a reference to a bullet holds through its confirmation, and changes once", () => {
    const { client, mine, tap, film, bullets, corrections } = range({ fire: shootIfLoaded });
    let changes = 0;
    client.onChange(mine, "lastBullet", () => changes++);
    tap();
    expect(film(30, () => mine.lastBullet === bullets[0])).not.toContain(false);
    expect([changes, corrections]).toEqual([1, []]);
  });

  test("a reference to a bullet that has died is no misprediction", () => {
    const { game, tap, corrections } = range({ fire: shootIfLoaded, bullet: (b) => b.age === 20 && b.destroy() });
    tap();
    game.step(60);
    expect(corrections).toEqual([]);
  });

  test("an input that names an unconfirmed bullet reaches the server as null, and as the bullet later", () => {
    const { game, server, client, controller, input, tap, bullets } = range();
    tap();
    input.chosen = bullets[0]!;
    game.step(7);
    expect(controller.currentInput.chosen).toBeNull();
    game.step(30);
    expect(client.status).toBe("connected");
    expect(controller.currentInput.chosen).toBe(server.entities(Bullet)[0]);
  });

  test("an input that names a bullet hidden from its player reaches the server as null", () => {
    const { game, server, player, controller, input, seen } = arena();
    const bullet = server.spawn(Bullet);
    game.step(10);
    input.chosen = seen(bullet);
    game.step(10);
    expect(controller.currentInput.chosen).toBe(bullet);
    server.setVisible(player, bullet, false);
    game.step(2);
    expect(controller.currentInput.chosen).toBeNull();
  });

  test("a burst with several bullets a tick is confirmed one for one", () => {
    const { game, server, seen, input, bullets, corrections } = range({ fire: (hero) => [shoot(hero), shoot(hero)] });
    input.fire = true;
    game.step(10);
    input.fire = false;
    game.step(30);
    expect(bullets).toHaveLength(20);
    expect(server.entities(Bullet).map((bullet) => bullets.indexOf(seen(bullet)))).toEqual([...bullets.keys()]);
    expect(corrections).toEqual([]);
  });

  test("an unconfirmed bullet can burst into shards, which are confirmed too", () => {
    const { game, server, seen, tap, bullets, news, corrections } = range({
      bullet(bullet) {
        if (bullet.isShard || bullet.age < 2) return;
        for (let i = 0; i < 2; i++) bullet.world.spawn(Bullet, (shard) => (shard.isShard = true));
        bullet.destroy();
      },
    });
    tap();
    game.step(30);
    expect(news).toEqual(["predicted", "predicted", "predicted", "destroyed"]);
    expect(server.entities(Bullet).map((shard) => bullets.indexOf(seen(shard)))).toEqual([1, 2]);
    expect(corrections).toEqual([]);
  });

  test.each([1, 3, 20])("a bullet that dies after %i ticks comes and goes once", (lifetime) => {
    const { game, client, tap, news } = range({ bullet: (bullet) => bullet.age === lifetime && bullet.destroy() });
    for (let shots = 1; shots <= 3; shots++) {
      tap();
      game.step(lifetime + 1);
      expect(client.entities(Bullet)).toEqual([]);
      game.step(31 - lifetime);
      expect(news.splice(0)).toEqual(["predicted", "destroyed"]);
    }
  });

  test("a bullet that is destroyed in the tick of its birth comes and goes once", () => {
    const { game, tap, news } = range({ fire: (hero) => shoot(hero).destroy() });
    tap();
    game.step(30);
    expect(news).toEqual(["predicted", "destroyed"]);
  });

  test("a bullet that only a replay spawns and destroys is never left announced", () => {
    const { client, hero, mine, tap, film, news } = range({
      fire: (hero) => hero.roll === 1 && shoot(hero),
      bullet: (bullet) => bullet.destroy(),
    });
    hero.roll = 1;
    tap();
    expect(mine.roll).toBe(0);
    const ghosts = film(30, () => (news.length % 2) - client.entities(Bullet).length);
    expect(new Set(ghosts)).toEqual(new Set([0]));
    expect(news).toEqual(["predicted", "destroyed"]);
  });

  test("a bullet whose destruction the server does not share comes back, with the server's values", () => {
    const { game, server, seen, tap, film, bullets, news } = range({
      bullet: (bullet) => !bullet.world.server && bullet.age === 20 && bullet.destroy(),
      hook: (name, bullet) => name === "onConstructed" && ((bullet as Bullet).age = 0),
    });
    tap();
    game.step(21);
    const ages = film(30, () => (bullets[0]!.isDestroyed ? Infinity : bullets[0]!.age));
    expect(news).toEqual(["predicted", "destroyed", "revealed"]);
    expect(seen(server.entities(Bullet)[0]!)).toBe(bullets[0]);
    expect(Math.min(...ages)).toBeGreaterThan(20);
  });

  test("another entity's reference to a bullet resolves when a wrongly predicted destruction is undone", () => {
    const { game, server, seen, tap, bullets } = range({
      bullet: (bullet) => !bullet.world.server && bullet.age === 20 && bullet.destroy(),
    });
    const turret = server.spawn(Turret);
    tap();
    game.step(18);
    turret.quarry = server.entities(Bullet)[0]!;
    game.step(30);
    expect(seen(turret).quarry).toBe(bullets[0]);
  });

  test.each(["onConstructed", "onLateConstructed"])("what %s writes to a bullet lasts through replays", (hook) => {
    const { client, tap, film, bullets, corrections } = range({
      hook(name, bullet) {
        if (name !== hook || !(bullet instanceof Bullet)) return;
        bullet.x += 100.001;
        bullet.fuse.start(5);
      },
    });
    const firedAt = tap();
    const [bullet] = bullets as [Bullet];
    for (const [x, elapsed, age] of film(30, () => [bullet.x, bullet.fuse.elapsed, client.tick - firedAt] as const)) {
      expect(x).toBeCloseTo(100.001 + age, 6);
      expect(elapsed).toBeCloseTo(age / 30);
    }
    expect(corrections).toEqual([]);
  });

  test("a bullet that onConstructed destroys never shows", () => {
    const { game, tap, news } = range({ hook: (name, bullet) => name === "onConstructed" && bullet.destroy() });
    tap();
    game.step(30);
    expect(news).toEqual([]);
  });

  test("a replay gives `init` a fresh bullet, and the corrected shooter", () => {
    const { hero, tap, film, bullets, corrections } = range({
      fire: (hero) =>
        hero.world.spawn(Bullet, (bullet) => {
          bullet.power += 1 + hero.roll;
          bullet.marks.push(7);
        }),
    });
    hero.roll = 1;
    tap();
    const looks = film(30, () => `${bullets[0]!.power} ${[...bullets[0]!.marks].join()}`);
    expect(new Set(["1 7", ...looks])).toEqual(new Set(["1 7", "2 7"]));
    expect(corrections.map(({ field }) => field)).toEqual(["roll"]);
  });

  test("a shot that the server fires late, for want of the input, is still the same bullet", () => {
    const { game, server, client, seen, input, unheard, bullets, news } = range({
      link: { kind: "datagram" },
      fire: (hero) => hero.cooldown.isRunning || (hero.cooldown.start(10), shoot(hero)),
    });
    unheard(() => (input.fire = true));
    game.step(30);
    expect(client.stats.corrections).toBeGreaterThan(0);
    expect(seen(server.entities(Bullet)[0]!)).toBe(bullets[0]);
    expect(news).toEqual(["predicted"]);
  });

  test("a shot whose input is lost is rejected", () => {
    const { game, tap, unheard, news } = range({ link: { kind: "datagram" } });
    unheard(tap);
    game.step(30);
    expect(news).toEqual(["predicted", "rejected"]);
  });

  test("a bullet that the server gives to nobody takes the place of the predicted one", () => {
    const { game, client, tap, news } = range({
      fire: (hero) => {
        const bullet = shoot(hero);
        hero.world.server?.setOwner(bullet, null);
      },
    });
    tap();
    game.step(30);
    game.settle();
    expect([news.sort(), game.differences(client)]).toEqual([["predicted", "rejected", "spawned"], []]);
  });

  test("losing the hero rejects its unconfirmed bullets", () => {
    const { game, controller, hero, tap, news } = range();
    controller.possess(null);
    hero.command = new Command();
    tap();
    game.step(30);
    expect(news).toEqual(["predicted", "rejected"]);
  });

  test("under loss, each bullet that the game has been told of is in the world, and no other", () => {
    const { game, client, input, play, news } = range({
      link: { kind: "datagram", loss: 0.6, jitterMs: 40 },
      fire: (hero) => hero.cooldown.isRunning || (hero.cooldown.start(0.1), shoot(hero)),
      bullet: (bullet) => bullet.age > 2 + 20 * bullet.world.random() && bullet.destroy(),
    });
    play(600, () => {
      input.fire = client.tick % 7 < 2;
      const gone = news.filter((reason) => reason === "destroyed" || reason === "rejected").length;
      expect(client.entities(Bullet)).toHaveLength(news.length - 2 * gone);
    });
    input.fire = false;
    game.step(90);
    expect(client.stats.corrections).toBeGreaterThan(0);
    expect(client.entities(Bullet)).toEqual([]);
  });
});

test("a client cannot spawn outside an update", () => {
  expect(() => arena().client.spawn(Bullet)).toThrow(/A client cannot spawn Bullet here/);
});

test.each(["onConstructed", "bang"])("a client cannot spawn in %s, which a replay would skip", (hook) => {
  const { client, tap, news } = arena({
    fire: (hero) => void (shoot(hero), hero.bang()),
    hook(name, entity) {
      if (name !== hook || (entity as Bullet).isShard) return;
      entity.world.spawn(Bullet, (shard) => (shard.isShard = true));
    },
  });
  const errors: string[] = [];
  client.on("error", (error) => errors.push(error.message));
  tap();
  expect(errors).toEqual([expect.stringContaining("A client cannot spawn Bullet here")]);
  expect(news).toEqual(["predicted"]);
});
