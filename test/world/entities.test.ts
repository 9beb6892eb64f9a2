import { describe, expect, test } from "vitest";
import { Entity, sync } from "netgen";
import { Actor, Bot, Clock, Crate, Driver, Journal, Match, Rock, Shop } from "../fixtures/model/schema/index.js";
import { copyIn, warningsOf } from "../game.js";
import { startGame, startWithClient } from "../scenes/model.js";

const names = (entities: readonly Entity[]) => entities.map((entity) => (entity as Actor).name);

describe("a world", () => {
  test("onSpawn hears of existing entities and later ones, until it is unsubscribed", () => {
    const { server, spawnActor } = startGame();
    const heard: string[] = [];
    spawnActor("before");
    const stop = server.onSpawn(Actor, (actor) => heard.push(actor.name));
    spawnActor("after");
    stop();
    spawnActor("unheard");
    expect(heard).toEqual(["before", "after"]);
  });

  test("listeners never hear of a spawn after its despawn, or of an entity that destroyed itself at once", () => {
    const { server, journal, spawnActor } = startGame();
    const heard: string[] = [];
    server.onSpawn(Actor, (actor) => actor.destroy());
    server.onSpawn(Actor, (actor) => heard.push(`${actor.name} came`));
    server.onDespawn(Actor, (actor) => heard.push(`${actor.name} went`));
    journal.when("stillborn constructed", () => server.entities(Actor)[0]!.destroy());
    spawnActor("stillborn");
    spawnActor("vetoed");
    expect(heard).toEqual(["vetoed went"]);
  });

  test("it is safe to destroy entities while walking them, and a stale id matches nothing", () => {
    const { server, spawnActor } = startGame();
    const { id } = ["a", "b", "c"].map((name) => spawnActor(name))[0]!;
    for (const actor of server.entities(Actor)) actor.destroy();
    expect([server.entities(Actor), server.entity(id)]).toEqual([[], null]);
  });

  test("there is at most one of a singleton, on both sides", () => {
    const { game, server, client } = startWithClient();
    expect(client.singleton(Match)).toBeNull();
    server.spawn(Match);
    expect(() => server.spawn(Match)).toThrow("Match is a singleton");
    server.singleton(Match)!.destroy();
    server.spawn(Match, (match) => (match.round = 2));
    game.settle();
    expect(client.singleton(Match)!.round).toBe(2);
  });

  test("each world has its own locals", () => {
    const { server, client } = startWithClient();
    class Terrain {}
    expect(server.local(Journal)).not.toBe(client.local(Journal));
    expect(server.addLocal(new Terrain())).toBe(server.local(Terrain));
    expect(() => client.local(Terrain)).toThrow("no local Terrain");
    expect(() => server.addLocal(new Terrain())).toThrow("already has a local Terrain");
  });

  test("two games in one process share nothing, and refuse each other's entities and players", () => {
    const [one, two] = [startWithClient(), startWithClient()];
    const rock = one.server.spawn(Rock);
    expect(two.server.entities(Rock)).toEqual([]);
    expect(() => two.server.setOwner(rock, null)).toThrow("another world");
    expect(() => one.server.setOwner(rock, two.player)).toThrow("not a player of this server");
  });

  test("an entity that was made with new, or a class that is not in the schema, is an error that says so", () => {
    class Stray extends Entity {}
    expect(() => new Rock().id).toThrow("world.spawn()");
    expect(() => startGame().server.spawn(Stray)).toThrow("Stray is not an entity of this schema");
  });
});

describe("parents", () => {
  function startWithFamily() {
    const started = startWithClient();
    const { spawnActor } = started;
    const root = spawnActor("root");
    const child = spawnActor("child", root);
    const leaf = spawnActor("leaf", child);
    started.game.settle();
    return { ...started, root, child, leaf };
  }

  test("ownership flows down, and a child that leaves is nobody's", () => {
    const { game, server, player, copy, root, child, leaf } = startWithFamily();
    const mine = () => (game.settle(), [root, child, leaf].map((each) => copy(each).isMine));
    server.setOwner(root, player);
    expect(mine()).toEqual([true, true, true]);
    child.parent = null;
    expect(mine()).toEqual([true, false, false]);
    leaf.parent = root;
    expect(mine()).toEqual([true, false, true]);
    expect([names(copy(root).children), names(copy(child).children)]).toEqual([["leaf"], []]);
  });

  test("destruction cascades, parents first on both sides", () => {
    const { game, journal, seen, root } = startWithFamily();
    root.destroy();
    root.destroy();
    game.settle();
    const order = ["root destroyed", "child destroyed", "leaf destroyed"];
    expect([journal.take(/destroyed/), seen.take(/destroyed/)]).toEqual([order, order]);
  });

  test("a destroyed child leaves its parent's children, which is a change of the parent", () => {
    const { game, client, copy, root, child } = startWithFamily();
    const before = client.version(copy(root));
    child.destroy();
    game.settle();
    expect([root.children, copy(root).children]).toEqual([[], []]);
    expect(client.version(copy(root))).not.toBe(before);
  });

  test("children are in creation order, and a list that was read stays as it was", () => {
    const { game, spawnActor, copy, root, child, leaf } = startWithFamily();
    const before = root.children;
    spawnActor("last", root);
    leaf.parent = root;
    child.destroy();
    game.settle();
    expect([before, root.children, copy(root).children].map(names)).toEqual([
      ["child"],
      ["leaf", "last"],
      ["leaf", "last"],
    ]);
    expect(root.children).toBe(root.children);
  });

  test("a child costs the same however many siblings it has", () => {
    const { server } = startGame();
    const msFor = (parent: Entity | null) => {
      const start = performance.now();
      const rocks = Array.from({ length: 30_000 }, () => server.spawn(Rock, (rock) => (rock.parent = parent)));
      for (const rock of rocks) rock.destroy();
      return performance.now() - start;
    };
    expect(msFor(server.spawn(Rock))).toBeLessThan(10 * msFor(null));
  });

  test("a cycle or a destroyed parent is refused, and changes nothing", () => {
    const { spawnActor, root, leaf } = startWithFamily();
    const gone = spawnActor("gone");
    gone.destroy();
    expect(() => (root.parent = leaf)).toThrow("a cycle");
    expect(() => (root.parent = root)).toThrow("a cycle");
    expect(() => (root.parent = gone)).toThrow("is destroyed");
    expect(root.parent).toBeNull();
  });

  test("a parent and its child can swap places in one tick", () => {
    const { game, client, copy, root, child } = startWithFamily();
    child.parent = null;
    root.parent = child;
    game.settle();
    expect([names(copy(child).children), game.differences(client)]).toEqual([["root", "leaf"], []]);
  });
});

describe("pawns", () => {
  function startWithDriver() {
    const started = startWithClient();
    const hero = started.spawnActor("hero");
    const driver = started.server.spawnController(Driver, started.player, hero);
    started.game.settle();
    return { ...started, hero, driver };
  }

  test("taking a pawn releases the last, and ownership follows", () => {
    const { game, spawnActor, copy, hero, driver } = startWithDriver();
    const tank = spawnActor("tank");
    const state = () => (game.settle(), [copy(driver).pawn?.name, copy(hero).isMine, copy(tank).isMine]);
    expect(state()).toEqual(["hero", true, false]);
    driver.possess(tank);
    expect(state()).toEqual(["tank", false, true]);
    driver.possess(null);
    expect(state()).toEqual([undefined, false, false]);
  });

  test("a bot takes a pawn from a player, whose client stops predicting it and never sees the bot", () => {
    const { game, server, client, seen, copy, hero, driver } = startWithDriver();
    const bot = server.spawnController(Bot, null, hero);
    game.settle();
    seen.take();
    game.step(3);
    expect([bot.pawn === hero, driver.pawn, copy(driver).pawn, hero.ownerId]).toEqual([true, null, null, 0]);
    expect([seen.take(/hero|bot/), client.entities(Bot)]).toEqual([[], []]);
  });

  test("a controller outlives its pawn, and a pawn its controller", () => {
    const { game, spawnActor, copy, hero, driver } = startWithDriver();
    hero.destroy();
    game.settle();
    expect([driver.pawn, copy(driver).pawn]).toEqual([null, null]);
    expect(() => driver.possess(hero)).toThrow("is destroyed");
    const heir = spawnActor("heir");
    driver.possess(heir);
    driver.destroy();
    expect([heir.isDestroyed, heir.ownerId]).toEqual([false, 0]);
  });

  test("a controller that changes hands takes its pawn along", () => {
    const { game, server, client, hero, driver } = startWithDriver();
    const other = game.connect();
    server.setOwner(driver, other.player);
    game.settle();
    expect(client.controller(Driver)).toBeNull();
    expect(other.client.controller(Driver)!.pawn).toBe(copyIn(other.client, hero));
    expect(hero.ownerId).toBe(other.player.id);
  });

  test.each(["gives it up", "leaves"])("a pawn on another's boat stays its player's, also when the other %s", (how) => {
    const { game, server, spawnOwned, player, hero } = startWithDriver();
    const captain = game.connect().player;
    const boat = spawnOwned(Rock, captain);
    hero.parent = boat;
    expect(hero.ownerId).toBe(player.id);
    if (how === "leaves") captain.kick();
    else server.setOwner(boat, null);
    expect([boat.ownerId, hero.ownerId]).toEqual([0, player.id]);
  });

  test("a new captain gets the boat and its cargo, but no passenger and nothing that a passenger carries", () => {
    const { game, server, spawnActor, player, driver, hero } = startWithDriver();
    const captain = game.connect().player;
    const boat = spawnActor("boat");
    const [cargo, bag, stowaway] = [spawnActor("cargo", boat), spawnActor("bag", hero), spawnActor("stowaway", boat)];
    server.spawnController(Bot, null, stowaway);
    hero.parent = boat;
    server.spawnController(Driver, captain, boat);
    const owners = () => [cargo, hero, bag, stowaway].map(({ ownerId }) => ownerId);
    expect(owners()).toEqual([captain.id, player.id, player.id, 0]);
    driver.possess(null);
    expect(owners()).toEqual([captain.id, captain.id, captain.id, 0]);
  });

  test("a captain who leaves takes the boat and its cargo along, but no other player's pawn", () => {
    const { game, server, spawnActor, copy, player, hero } = startWithDriver();
    const captain = game.connect().player;
    const boat = spawnActor("boat");
    const [seat, bag, turret] = [spawnActor("seat", boat), spawnActor("bag", hero), spawnActor("turret", boat)];
    server.spawnController(Bot, null, turret);
    server.spawnController(Driver, captain, boat);
    hero.parent = seat;
    game.settle();
    captain.kick();
    game.settle();
    expect(names([boat, seat, turret, hero, bag].filter(({ isDestroyed }) => !isDestroyed))).toEqual(["hero", "bag"]);
    expect([copy(hero).parent, copy(bag).parent, copy(bag).ownerId]).toEqual([null, copy(hero), player.id]);
  });
});

describe("class replacement", () => {
  class ServerShop extends Shop {
    override async buy(): Promise<number> {
      this.ring(1);
      return 42;
    }
  }

  class ClientShop extends Shop {
    rung = 0;

    override ring(times: number): void {
      this.rung += times;
    }
  }

  test("each side runs its own subclass, and calls still cross", async () => {
    const { game, spawnOwned, client, player } = startWithClient({ classes: [ServerShop] }, { classes: [ClientShop] });
    expect(spawnOwned(Shop, player)).toBeInstanceOf(ServerShop);
    game.settle();
    const [shop] = client.entities(ClientShop);
    expect([await game.until(shop!.buy(1)), shop!.rung]).toEqual([42, 1]);
  });

  test("a replacement that adds update() is updated", () => {
    class Eroding extends Rock {
      override update(): void {
        this.weight++;
      }
    }
    const { game, server } = startGame({ classes: [Eroding] });
    const rock = server.spawn(Rock);
    game.step(2);
    expect(rock.weight).toBe(2);
  });

  test("one whose update() is async is refused, since nothing would hear of its failure", () => {
    class SlowRock extends Rock {
      override async update(): Promise<void> {}
    }
    expect(() => startGame({ classes: [SlowRock] })).toThrow("SlowRock.update() is async");
  });

  test("one that adds markers, has a rival or extends nothing of the schema is refused", () => {
    class Marked extends Clock {
      @sync() extra = 0;
    }
    class Stray extends Entity {}
    expect(() => startGame({ classes: [Marked] })).toThrow("Marked adds markers");
    expect(() => startGame({ classes: [ServerShop, ClientShop] })).toThrow("replace the same class");
    expect(() => startGame({ classes: [Stray] })).toThrow("does not extend an entity class");
  });
});

describe("values", () => {
  test.each([
    [NaN, 0],
    [99, 10],
    [-Infinity, -10],
  ])("when physics yields %d, clients get %d, one warning names the field and the rest is right", (tilt, sent) => {
    const { game, server, copy } = startWithClient();
    const warnings = warningsOf(server);
    const crates = [0, 1].map(() => server.spawn(Crate, (crate) => (crate.tilt = 1)));
    game.settle();
    for (const crate of crates) Object.assign(crate, { tilt, label: "fine" });
    game.settle();
    expect([copy(crates[1]!).tilt, copy(crates[1]!).label, crates[1]!.tilt]).toEqual([sent, "fine", tilt]);
    expect(warnings).toEqual([expect.stringContaining("Crate.tilt")]);
  });

  test("zero, the ends of a range and strings of awkward lengths arrive exactly", () => {
    const { game, server, copy } = startWithClient();
    const crate = server.spawn(Crate);
    for (const [index, length] of [127, 128, 255, 256, 0].entries()) {
      const values = { tilt: [-10, 10, 0][index % 3]!, label: "x".repeat(length) };
      Object.assign(crate, values);
      game.settle();
      expect({ tilt: copy(crate).tilt, label: copy(crate).label }).toEqual(values);
    }
  });

  test("a value that creeps by a tenth of a step a tick still moves", () => {
    const { game, server, copy } = startWithClient();
    const crate = server.spawn(Crate);
    server.addLocal({ update: () => (crate.tilt = Math.min(crate.tilt + 0.01, 0.5)) });
    game.step(60);
    expect(copy(crate).tilt).toBe(0.5);
  });

  test("a delta that is hundreds of times larger than the last arrives whole", () => {
    const { game, server, client } = startWithClient();
    const crates = Array.from({ length: 300 }, () => server.spawn(Crate));
    game.settle();
    for (const crate of crates) crate.label = String(crate.id).padEnd(300, "x");
    game.settle();
    expect([game.differences(client), server.stats.baselines]).toEqual([[], 1]);
  });
});
