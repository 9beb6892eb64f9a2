import { RequestError } from "netgen";
import { play, record } from "netgen/recording";
import { afterEach, describe, expect, test } from "vitest";
import { createClient } from "../fixtures/traveller/generated/index.js";
import { Hero, Letter, Pad, Thing } from "../fixtures/traveller/schema/index.js";
import { AGAIN, idsOf, start } from "./travellers.js";

afterEach(() => void (Hero.onHook = null));

describe("the hooks of a character that is back", () => {
  test.each(["given away", "dropped"])(
    "do not take back or reset what they once spawned, if it was %s",
    async (how) => {
      const { server, ada, heroes, hero: first, leave } = await start();
      const other = server.entities(Hero)[1]!;
      Hero.onHook = (hero, hook) => {
        if (hook !== "constructed" || hero.world !== server) return;
        hero.pet = Object.assign(server.spawn(Thing), { parent: hero, weight: 9 });
      };
      first.destroy();
      const hero = heroes.take(ada.player, () => server.spawn(Hero));
      const parent = how === "dropped" ? null : other;
      const pet = Object.assign(hero.pet!, { parent, weight: 2 });
      const ids = idsOf(server.entities(Thing));
      for (let i = 0; i < 2; i++) await (await leave()).end("stayed");
      expect([pet.parent?.id, pet.weight, hero.pet?.id]).toEqual([parent?.id, 2, pet.id]);
      expect(idsOf(server.entities(Thing))).toEqual(ids);
    },
  );

  test("leave it with the controller and the carrier that they once spawned", async () => {
    const { server, ada, heroes, hero: first, leave } = await start();
    first.destroy();
    server.onSpawn(Hero, (each, reason) => {
      if (reason !== "spawned") return;
      each.parent = server.spawn(Thing);
      server.spawnController(Pad, ada.player, each);
    });
    const hero = heroes.take(ada.player, () => server.spawn(Hero));
    const [pads, { parent }] = [server.entities(Pad), hero];
    const before = [idsOf(pads), hero.id, parent!.id, ada.player.id];
    await (await leave()).end("stayed");
    expect([idsOf(server.entities(Pad)), pads.at(-1)!.pawn?.id, hero.parent?.id, hero.ownerId]).toEqual(before);
  });

  test("do not undo its audiences, its team or its owners", async () => {
    const { town, server, ada, bo, hero, leave } = await start();
    const letter = Object.assign(server.spawn(Letter), { parent: hero });
    server.setAudiences(bo.player, ["everyone"]);
    bo.player.team = "neutral";
    server.onSpawn(Letter, (each) => server.setAudiences(each, ["everyone"]));
    server.onSpawn(Hero, (each) => server.setTeam(each, "neutral"));
    server.setAudiences(letter, ["spies"]);
    server.setTeam(hero, "red");
    hero.plan = 7;
    town.settle();
    Hero.onHook = (each, hook) => void (each === hero && hook === "constructed" && server.setOwner(each, null));
    await (await leave()).end("stayed");
    const seen = [bo.client.entities(Letter).length, (bo.client.entity(hero.id) as Hero).plan];
    expect([seen, hero.ownerId]).toEqual([[0, 0], ada.player.id]);
  });

  test("do not undo the audiences that the other world has set", async () => {
    const { dungeon, server, bo, hero, leave } = await start();
    server.spawn(Letter).parent = hero;
    server.setAudiences(bo.player, ["everyone"]);
    server.onSpawn(Letter, (each) => server.setAudiences(each, ["everyone"]));
    const { end } = await leave();
    dungeon.server.setAudiences(dungeon.server.entities(Letter)[0]!, []);
    await end("stayed");
    expect(bo.client.entities(Letter).length).toEqual(0);
  });

  test("do not change its lists and timers", async () => {
    const { town, hero, sword, warnings, leave } = await start();
    hero.cooldown.start(100);
    hero.known.add(sword);
    town.step(30);
    const { remaining } = hero.cooldown;
    Hero.onHook = (each, hook) => {
      if (each !== hero) return;
      each.bag.splice(0, 2, null, null, null);
      each.known.clear();
      if (hook === "destroyed") each.cooldown.stop();
      else each.cooldown.start(5);
    };
    await (await leave()).end("stayed");
    expect([idsOf(hero.bag), idsOf(hero.known), warnings]).toEqual([[sword.id], [sword.id], []]);
    expect(remaining - hero.cooldown.remaining).toBeLessThan(10);
  });

  describe.each(["onConstructed", "onSpawn"])("%s", (where) => {
    /** The other world takes 10 of Ada's 70 gold, and refuses her. Then `act` runs in a hook, and she joins it afresh. */
    async function comeBack(game: Awaited<ReturnType<typeof start>>, act: () => void) {
      const { town, dungeon, server, ada, hero, sword, warnings } = game;
      const heard: string[] = [];
      hero.gold = 70;
      server.onSpawn(Hero, (each) => each === hero && heard.push("spawn"));
      server.onDespawn(Hero, (each) => each === hero && heard.push("despawn"));
      if (where === "onSpawn") server.onSpawn(Hero, (_, reason) => reason === "spawned" && act());
      else Hero.onHook = (each, hook) => void (each === hero && hook === "constructed" && act());
      const stop = dungeon.server.on("join", () => {
        dungeon.server.entities(Hero)[0]!.gold -= 10;
        stop();
        throw new RequestError("No.");
      });
      await expect(town.until(town.move(ada.player, dungeon))).rejects.toThrow();
      await town.settleAsync();
      const hasStayed = server.players.includes(ada.player);
      ada.player.kick();
      await dungeon.connectAsync({ data: "ada" });

      const gold = [server, dungeon.server].flatMap((world) => world.entities(Hero).flatMap(({ gold }) => gold || []));
      expect([gold, warnings]).toEqual([[60], []]);
      expect(sword.hooks.join()).toMatch(/^(constructed,destroyed,?)+$/);
      expect(heard.join()).toMatch(/^(spawn,despawn,?)+$/);
      return hasStayed;
    }

    test.each(["a pawn", "no pawn"])("may kick its player, whose character is %s", async (what) => {
      const game = await start();
      if (what === "no pawn") game.server.entities(Pad)[0]!.possess(null);
      expect(await comeBack(game, () => game.ada.player.kick())).toBe(false);
    });

    test("may close the server", async () => {
      const game = await start();
      game.server.entities(Pad)[0]!.possess(null);
      expect(await comeBack(game, () => game.server.close())).toBe(false);
    });

    test("may destroy it", async () => {
      const game = await start();
      expect(await comeBack(game, () => game.hero.destroy())).toBe(true);
    });
  });
});

test("a hook that kicks the player during take leaves no copy of their character", async () => {
  const { town, server, ada, hero } = await start();
  const errors: string[] = [];
  server.on("error", ({ message }) => errors.push(message));
  hero.gold = 70;
  ada.player.kick();
  const stop = server.onSpawn(Hero, (_, reason) => reason === "spawned" && server.players.at(-1)!.kick());
  await town.connectAsync({ data: "ada" }).catch(() => {});
  stop();
  await town.connectAsync({ data: "ada" });
  expect(server.entities(Hero).map(({ gold }) => gold)).toEqual([0, 70]);
  expect(errors).toEqual([expect.stringContaining("take: player 3 has left.")]);
});

test("onDestroy finds no passenger among the children", async () => {
  const { server, hero, sword, aura, leave } = await start();
  server.entities(Hero)[1]!.parent = hero;
  let found;
  Hero.onHook = (each) => void (each === hero && (found = idsOf(each.children)));
  await leave();
  expect(found).toEqual(idsOf([sword, aura]));
});

test.each([[[]], [["ada"]], [["bo"]], [["ada", "bo"]]])(
  "of a carrier and a passenger who move together, %j are refused and stay whole",
  async (refused: string[]) => {
    const { town, dungeon, server, ada, bo, hero, sword, warnings } = await start();
    const rider = Object.assign(server.entities(Hero)[1]!, { parent: hero });
    rider.bag.push(sword);
    dungeon.server.on("join", ({ data }) => {
      if (refused.includes(data)) throw new RequestError("No.");
    });
    await town.until(Promise.allSettled([ada, bo].map(({ player }) => town.move(player, dungeon))));
    await town.settleAsync();

    const hooksOf = (name: string) => (refused.includes(name) ? AGAIN : AGAIN.slice(0, 2));
    expect([hero.hooks, rider.hooks, warnings]).toEqual([hooksOf("ada"), hooksOf("bo"), []]);
    expect([server.entities(Hero).length, dungeon.server.entities(Hero).length]).toEqual([
      refused.length,
      2 - refused.length,
    ]);
    if (!refused.includes("bo")) return;
    expect([rider.parent?.id, rider.ownerId]).toEqual([refused.includes("ada") ? hero.id : undefined, bo.player.id]);
    expect(town.differences(bo.client)).toEqual([]);
  },
);

test.each(["moved", "stayed"] as const)(
  "a recording that starts during a move ends as the world does: %s",
  async (how) => {
    const { town, server, hero, leave } = await start();
    const { there, end } = await leave();
    const chunks: Uint8Array[] = [];
    const recording = record(server, { write: (bytes) => void chunks.push(bytes.slice()) });
    town.step(5);
    there.gold = 5;
    await end(how);
    recording.stop();

    const client = createClient();
    const replay = play(client, Buffer.concat(chunks));
    replay.seek(replay.duration);
    client.update();
    expect((client.entity(hero.id) as Hero | null)?.gold).toBe(how === "stayed" ? 5 : undefined);
    expect(idsOf(client.entities(Thing))).toEqual(idsOf(server.entities(Thing)));
  },
);
