import { setImmediate } from "node:timers/promises";
import { type Entity, type Player, RequestError, type Server } from "netgen";
import { type WorldSave, loadWorld, saveWorld } from "netgen/saves";
import { afterEach, describe, expect, test } from "vitest";
import { createServer } from "../fixtures/traveller/generated/index.js";
import { Aura, Hero, Pad, Thing, Weapon } from "../fixtures/traveller/schema/index.js";
import { outcomeOf } from "../game.js";
import { AGAIN, OPTIONS, idsOf, start } from "./travellers.js";

const WAYS_TO_FIND: Record<string, (scene: Awaited<ReturnType<typeof start>>) => Entity | null | undefined> = {
  entities: ({ server, hero }) => server.entities(Hero).find((each) => each === hero),
  entity: ({ server, hero }) => server.entity(hero.id),
  pawn: ({ server }) => server.entities(Pad)[0]!.pawn,
  children: ({ cart }) => cart.children[0],
};

afterEach(() => void (Hero.onHook = null));

describe("after a move that fails with the character gone ahead", () => {
  test("the server and the clients have the very same entities, and only the server's hooks have run", async () => {
    const { server, heroes, ada, bo, hero, sword, aura, cart, warnings, leave } = await start();
    const pictures = () =>
      [server, ada.client, bo.client].flatMap((world) => [...world.entities(Hero), ...world.entities(Thing)]);
    hero.quests = [{ giver: cart, steps: 1 }];
    const [before, ids, { quests, weapon }, heard] = [pictures(), idsOf(pictures()), hero, [] as unknown[]];
    server.onDespawn(Hero, ({ id }) => heard.push(-id));
    server.onSpawn(Hero, ({ id }, reason) => reason === "spawned" && heard.push(id));
    bo.client.onDespawn(Hero, () => heard.push("client"));

    await (await leave()).end("stayed");

    expect(pictures().map((each) => before.indexOf(each))).toEqual([...before.keys()]);
    expect([idsOf(pictures()), hero.hooks, sword.hooks, heard, warnings]).toEqual([
      ids,
      AGAIN,
      AGAIN,
      [-hero.id, hero.id],
      [],
    ]);
    expect([hero.isDestroyed, hero.quests === quests, hero.weapon === weapon]).toEqual([false, true, true]);
    expect(idsOf([...hero.children, ...cart.children, quests[0]!.giver])).toEqual(idsOf([sword, aura, hero, cart]));
    expect(idsOf([heroes.take(ada.player, () => server.spawn(Hero)), server.entities(Pad)[0]!.pawn])).toEqual([
      hero.id,
      hero.id,
    ]);
  });

  test("what the other world has changed is in those entities, and in the next save", async () => {
    const { dungeon, server, ada, hero, sword, warnings, leave } = await start();
    const ring = Object.assign(server.spawn(Thing), { parent: hero });
    const { titles } = hero;
    const { there, end } = await leave();
    const [lost, ringThere] = there.children as Thing[];
    const box = Object.assign(dungeon.server.spawn(Thing), { weight: 9, parent: there });
    Object.assign(ringThere!, { weight: 3, parent: box });
    lost!.destroy();
    there.bag.splice(0, 1, ringThere!, box);
    there.gold = 5;
    there.cooldown.start(100);
    await end("stayed");

    const newBox = ring.parent as Thing;
    expect([hero.gold, hero.cooldown.duration, ring.weight, ring.ownerId, hero.titles === titles]).toEqual([
      5,
      100,
      3,
      ada.player.id,
      true,
    ]);
    expect([newBox.weight, newBox.ownerId, newBox.parent?.id, idsOf(hero.bag)]).toEqual([
      9,
      ada.player.id,
      hero.id,
      idsOf([ring, newBox]),
    ]);
    expect([sword.hooks, ring.hooks, newBox.hooks, warnings]).toEqual([
      ["constructed", "destroyed"],
      AGAIN,
      ["constructed"],
      [],
    ]);
    expect((await leave()).there.bag.map((each) => each!.weight)).toEqual([3, 9]);
  });

  test("members that it has changed still refer to this world, and share what they shared", async () => {
    const { server, hero, sword, cart, leave } = await start();
    const other = server.spawn(Thing);
    hero.quests = [{ giver: cart, steps: 1 }];
    hero.tracked = hero.quests[0]!;
    hero.bag.push(cart);
    hero.known.add(cart).add(sword);
    hero.debts.set(other, 4);
    const { there, end } = await leave();
    there.quests.push({ giver: null, steps: 2 });
    there.bag.push(null);
    await end("stayed");

    expect([hero.tracked === hero.quests[0], idsOf(hero.quests.map(({ giver }) => giver))]).toEqual([
      true,
      [cart.id, undefined],
    ]);
    expect([idsOf(hero.bag), idsOf(hero.known), hero.debts.get(other)]).toEqual([
      idsOf([sword, cart, null]),
      idsOf([sword, cart]),
      4,
    ]);
  });

  test("a change does not write into a constant that the character holds", async () => {
    const { hero, leave } = await start();
    const club = (hero.weapon = Object.assign(new Weapon(), { damage: 3 }));
    const { there, end } = await leave();
    there.weapon.damage = 8;
    await end("stayed");
    expect([hero.weapon.damage, hero.weapon instanceof Weapon, club.damage]).toEqual([8, true, 3]);
  });

  test("a character whose carrier was destroyed meanwhile is put away with it", async () => {
    const { server, heroes, ada, hero, cart, leave } = await start();
    const { there, end } = await leave();
    there.gold = 5;
    cart.destroy();
    await end("stayed");
    expect([hero.hooks, heroes.take(ada.player, () => server.spawn(Hero)).gold]).toEqual([
      ["constructed", "destroyed"],
      5,
    ]);
  });

  test("what its hooks have cleared, reset or spawned is as it was", async () => {
    const { server, hero: first, ada, bo, heroes, warnings, leave } = await start();
    const spawned: Entity[] = [];
    Hero.onHook = (hero, hook) => {
      if (hero.world !== server) return;
      if (hook === "destroyed") return void (hero.titles = []);
      const carry = (part: Entity) => (part.parent = hero);
      spawned.push(server.spawn(Thing, carry), server.spawn(Aura, carry), server.spawn(Thing), server.spawn(Aura));
      Object.assign(hero, { gold: 100, tracked: null });
    };
    first.destroy();
    const hero = heroes.take(ada.player, () => server.spawn(Hero));
    const giver = server.entities(Thing)[0]!;
    Object.assign(hero, { gold: 7, titles: ["Dame"], tracked: { giver, steps: 1 } });
    const ids = () => idsOf([...server.entities(Thing), ...server.entities(Aura), ...bo.client.entities(Aura)]);
    const { end } = await leave();
    await end("stayed");
    const before = ids();
    await (await leave()).end("stayed");

    expect([hero.gold, hero.titles, hero.tracked?.giver?.id, warnings]).toEqual([7, ["Dame"], giver.id, []]);
    // The loose thing is no part of the character, so the hook gets a stand-in for it.
    const again = idsOf(spawned.slice(0, 4)).with(2, 0);
    expect([ids(), idsOf(spawned.slice(4))]).toEqual([before, [...again, ...again]]);
  });

  test("a hook that throws ends the player's stay, and each construction has had one onDestroy", async () => {
    const { town, dungeon, server, ada, bo, hero, sword } = await start();
    const errors: unknown[] = [];
    server.on("error", (error) => errors.push(error));
    dungeon.server.on("join", () => {
      Hero.onHook = (each, hook) => void (each === hero && hook === "constructed" && JSON.parse(""));
      throw new RequestError("No.");
    });
    await expect(town.until(town.move(ada.player, dungeon))).rejects.toThrow();
    await town.settleAsync();
    expect([hero.hooks, sword.hooks, errors.length]).toEqual([[...AGAIN, "destroyed"], AGAIN.slice(0, 2), 1]);
    expect([ada.client.disconnectReason?.code, town.differences(bo.client)]).toEqual(["kicked", []]);
  });

  test("a controller that has taken another pawn meanwhile keeps it", async () => {
    const { server, hero, leave } = await start();
    const [pad, ghost] = [server.entities(Pad)[0]!, server.spawn(Hero)];
    const { end } = await leave();
    pad.possess(ghost);
    await end("stayed");
    hero.destroy();
    expect(pad.pawn?.id).toBe(ghost.id);
  });

  test("a player who joined meanwhile has never seen what is hidden from the others", async () => {
    const { town, server, bo, hero, sword, leave } = await start();
    server.setVisible(bo.player, sword, false);
    const { end } = await leave();
    const { client } = await town.connectAsync({ data: "cy" });
    const seen: number[] = [];
    client.onSpawn(Thing, ({ id }) => seen.push(id));
    await end("stayed");
    expect([seen.includes(sword.id), client.entity(hero.id)?.id]).toEqual([false, hero.id]);
  });

  describe.each(Object.entries(WAYS_TO_FIND))("through %s", (_way, find) => {
    test.each(["at once", "after an await", "after an await that began before the move"])(
      "what a join listener hides %s is hidden, though nobody else was there",
      async (when) => {
        const scene = await start();
        const { town, server, bo, hero, sword, leave } = scene;
        bo.player.kick();
        let answer!: () => void;
        const database = new Promise<void>((resolve) => (answer = resolve));
        server.on("join", async (player) => {
          if (when !== "at once") await database;
          for (const child of find(scene)?.children ?? [])
            if (child instanceof Thing) server.setVisible(player, child, false);
        });
        const join = () => town.connectAsync({ data: "cy" });
        const isJoining = new Promise((resolve) => server.on("join", resolve));
        const early = when.endsWith("the move") ? join() : null;
        if (early) await isJoining;
        const { end } = await leave();
        void isJoining.then(answer);
        const { client } = await (early ?? join());
        await end("stayed");
        expect(idsOf([client.entity(sword.id), client.entity(hero.id)])).toEqual([undefined, hero.id]);
      },
    );
  });

  test("a join listener finds a passenger through the carrier that is away", async () => {
    const { town, server, hero, leave } = await start();
    const passenger = server.entities(Hero)[1]!;
    passenger.parent = hero;
    const { end } = await leave();
    server.on("join", (player) => hero.children.forEach((child) => server.setVisible(player, child, false)));
    const { client } = await town.connectAsync({ data: "cy" });
    await end("stayed");
    expect(idsOf([client.entity(passenger.id), client.entity(hero.id)])).toEqual([undefined, hero.id]);
  });

  test.each<[string, (pad: Pad, ghost: Hero) => void, "hero" | "ghost" | null]>([
    ["given it another pawn", (pad, ghost) => pad.possess(ghost), "ghost"],
    ["released its pawn", (pad) => pad.possess(null), "hero"],
    ["destroyed it", (pad) => pad.destroy(), null],
  ])("its controller is sound if a join listener has %s", async (_what, act, pawn) => {
    const { town, server, hero, leave } = await start();
    const [pad, ghost] = [server.entities(Pad)[0]!, server.spawn(Hero)];
    const { end } = await leave();
    server.on("join", () => act(pad, ghost));
    await town.connectAsync({ data: "cy" });
    await end("stayed");
    expect([pad.pawn?.id, hero.isDestroyed]).toEqual([pawn ? { hero, ghost }[pawn].id : undefined, false]);
  });

  test("a newcomer from whom the game has hidden it meanwhile does not get it", async () => {
    const { town, server, hero, leave } = await start();
    const { end } = await leave();
    const { client, player } = await town.connectAsync({ data: "cy" });
    town.step(5);
    server.setVisible(player, hero, false);
    await end("stayed");
    expect(client.entity(hero.id)).toBeNull();
  });

  test("a spectator with nobody to watch sees it, whoever has joined meanwhile", async () => {
    const { town, server, bo: watcher, hero, leave } = await start();
    const watched = await town.connectAsync({ data: "di" });
    for (const entity of [server.entities(Hero)[1]!, server.entities(Pad)[1]!]) entity.destroy();
    watcher.player.viewAs(watched.player);
    watched.player.kick();
    const { end } = await leave();
    await town.connectAsync({ data: "cy" });
    await end("stayed");
    expect(watcher.client.entity(hero.id)?.id).toBe(hero.id);
  });

  test.each<[string, (server: Server, pad: Pad, bo: Player) => void]>([
    ["has changed teams", (server, pad) => server.setTeam(pad, "blue")],
    ["was destroyed", (_, pad) => pad.destroy()],
    ["has lost a teammate", (_server, _pad, bo) => (bo.team = "blue")],
  ])("a former teammate gets no secrets if its controller %s meanwhile", async (_what, change) => {
    const { town, server, bo, hero, leave } = await start();
    const pad = server.entities(Pad)[0]!;
    server.setTeam(pad, (bo.player.team = "red"));
    const { end } = await leave();
    change(server, pad, bo.player);
    town.step(5);
    await end("stayed");
    hero.plan = 7;
    town.settle();
    expect((bo.client.entity(hero.id) as Hero).plan).toBe(0);
  });

  test("it has the owner that its controller has got meanwhile", async () => {
    const { server, bo, hero, sword, leave } = await start();
    const { end } = await leave();
    server.setOwner(server.entities(Pad)[0]!, bo.player);
    await end("stayed");
    expect([hero.ownerId, sword.ownerId]).toEqual([bo.player.id, bo.player.id]);
  });

  test("it is whole if the character that carried it has left meanwhile", async () => {
    const { server, bo, hero, sword, aura, warnings, leave } = await start();
    for (const pad of server.entities(Pad)) pad.possess(null);
    hero.parent = server.entities(Hero)[1]!;
    const { end } = await leave();
    bo.player.kick();
    await end("stayed");
    expect([idsOf(hero.children), warnings]).toEqual([idsOf([sword, aura]), []]);
  });
});

describe("while a character has gone ahead", () => {
  test("the game cannot find it, run it or take from it", async () => {
    const { town, server, bo, hero, sword, cart, leave } = await start();
    await leave();
    const { updates } = hero;
    const robbery = outcomeOf((bo.client.entity(cart.id) as Thing).rob(bo.client.entity(hero.id) as Hero));
    sword.parent = cart;
    sword.destroy();

    expect([await town.until(robbery), hero.updates, hero.isDestroyed, sword.isDestroyed]).toEqual([
      "refused",
      updates,
      true,
      true,
    ]);
    expect([server.entity(hero.id), server.entities(Pad)[0]!.pawn, cart.children, sword.hooks]).toEqual([
      null,
      null,
      [],
      ["constructed", "destroyed"],
    ]);
    expect([server.entities(Hero).length, idsOf(server.entities(Thing))]).toEqual([1, [cart.id]]);
    expect(() => (server.spawn(Thing).parent = hero)).toThrow("is moving to another world");
  });

  test("a save of the world has its passenger, and not the character", async () => {
    const { server, bo, hero, sword, leave } = await start();
    server.entities(Hero)[1]!.parent = hero;
    server.setVisible(bo.player, sword, false);
    await leave();
    const loaded = createServer(OPTIONS);
    loadWorld(loaded, saveWorld(server));
    expect([loaded.entities(Hero).map(({ ownerId }) => ownerId), loaded.entities(Thing).length]).toEqual([
      [bo.player.id],
      1,
    ]);
  });

  test.each(Object.entries(WAYS_TO_FIND))(
    "only a join listener finds it by %s, until that returns",
    async (_, find) => {
      const scene = await start();
      const { town, server, hero, leave } = scene;
      await leave();
      const finds = () => find(scene) === hero;
      const found: boolean[] = [];
      let later!: Promise<boolean>;
      const joined = new Promise((resolve) => server.on("join", resolve));
      server.on("join", async () => {
        later = joining.then(finds);
        await joined.then(() => setImmediate());
        found.push(finds());
      });
      const joining = town.connectAsync({ data: "cy" });
      await joined;
      found.push(finds());
      expect([await later, found]).toEqual([false, [false, true]]);
    },
  );

  test("a save that a join listener makes has no trace of it", async () => {
    const { town, server, hero, leave } = await start();
    await leave();
    const saved = new Promise<WorldSave>((resolve) => server.on("join", () => resolve(saveWorld(server))));
    await town.connectAsync({ data: "cy" });
    expect((await saved).entities.filter(({ id, pawn }) => id === hero.id || pawn === hero.id)).toEqual([]);
  });

  test("no sight test is asked about it, and the last answer stands until it is back", async () => {
    const { town, server, bo, hero, leave } = await start();
    const asked = new Set<boolean>();
    let isSeen = true;
    server.setSight(Hero, (_, { isDestroyed }) => (asked.add(isDestroyed), isSeen));
    town.settle();
    const { end } = await leave();
    isSeen = false;
    town.step(20);
    expect([[...asked], bo.client.entity(hero.id)?.id]).toEqual([[false], hero.id]);
    await end("stayed");
    expect(bo.client.entity(hero.id)).toBeNull();
  });

  test("a game that drops its references in onDestroy trades nothing with it", async () => {
    const { server, hero, leave } = await start();
    const buyer = server.entities(Hero)[1]!;
    let seller: Hero | null = Object.assign(hero, { gold: 5 });
    Hero.onHook = (each, hook) => void (each === seller && hook === "destroyed" && (seller = null));
    const { there } = await leave();
    if (seller) [buyer.gold, seller.gold] = [seller.gold, 0];
    expect(buyer.gold + there.gold).toBe(5);
  });

  test.each(["moved", "stayed"] as const)(
    "a newcomer gets it, and references to it, only once it is back: %s",
    async (how) => {
      const { town, server, hero, sword, leave } = await start();
      const other = server.entities(Hero)[1]!;
      other.bag.push(sword);
      const { end } = await leave();
      const { client } = await town.connectAsync({ data: "cy" });
      const seen = () => idsOf([client.entity(hero.id), ...(client.entity(other.id) as Hero).bag]);
      expect([seen(), town.differences(client)]).toEqual([[undefined, undefined], []]);
      await end(how);
      expect(seen()).toEqual(how === "stayed" ? [hero.id, sword.id] : [undefined, undefined]);
    },
  );

  test.each(["finish", "close", "a kick in onDestroy"])("%s leaves each entity with one onDestroy", async (how) => {
    const { town, dungeon, server, ada, hero, sword, warnings, leave } = await start();
    if (how === "finish" || how === "close") {
      await leave();
      await town.until(Promise.resolve(server[how]()));
    } else {
      Hero.onHook = (each) => void (each === hero && ada.player.kick());
      await expect(town.until(town.move(ada.player, dungeon))).rejects.toThrow();
    }
    expect([hero.hooks, sword.hooks, warnings]).toEqual([AGAIN.slice(0, 2), AGAIN.slice(0, 2), []]);
  });

  test("a write to it is warned of", async () => {
    const { hero, warnings, leave } = await start();
    const { end } = await leave();
    hero.gold = 9;
    await end("moved");
    expect(warnings).toEqual([expect.stringContaining("must check isDestroyed")]);
  });
});

test("a move that arrives destroys the entities once, and leaves their passenger", async () => {
  const { server, bo, hero, sword, aura, warnings, leave } = await start();
  const passenger = Object.assign(server.entities(Hero)[1]!, { parent: sword });
  hero.cooldown.start(100);
  await (await leave()).end("moved");
  expect([hero.hooks, sword.hooks, aura.isDestroyed, warnings]).toEqual([
    ...Array(2).fill(["constructed", "destroyed"]),
    true,
    [],
  ]);
  expect([idsOf(bo.client.entities(Hero)), passenger.parent, passenger.ownerId]).toEqual([
    [passenger.id],
    null,
    bo.player.id,
  ]);
});
