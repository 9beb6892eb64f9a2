import { reactive } from "@vue/reactivity";
import { describe, expect, test } from "vitest";
import { Hand, Hero, Item } from "../fixtures/identity/schema/index.js";
import { startGame } from "../scenes/identity.js";

/** Makes a new proxy on each read, and knows nothing of maps and sets. */
function deepProxy<T extends object>(target: T): T {
  return new Proxy(target, {
    get(object, key, receiver) {
      const value = Reflect.get(object, key, receiver);
      return typeof value === "object" && value !== null ? deepProxy(value) : value;
    },
  });
}

describe.each([
  ["Vue's reactive()", <T extends object>(target: T) => reactive(target) as T],
  ["a plain deep proxy", deepProxy],
])("%s", (_name, wrap) => {
  test("of an entity works in a field, an RPC and a parent", () => {
    const { game, hero, item, mine, myItem, warnings } = startGame();
    wrap(hero).hand = wrap(item);
    wrap(hero).show(wrap(item));
    wrap(item).parent = wrap(hero);
    wrap(hero).cooldown.start(60);
    game.step(30);
    expect(item.parent).toBe(hero);
    for (const each of [mine.hand, mine.received[0], mine.children[0]]) expect(each).toBe(myItem);
    expect([wrap(mine).cooldown.isRunning, wrap(mine).isMine, warnings]).toEqual([true, true, []]);
  });

  test("of an entity can destroy it", () => {
    const { game, server, client, item } = startGame();
    wrap(item).destroy();
    game.step(30);
    expect([server.entities(Item), client.entities(Item)]).toEqual([[], []]);
  });

  test("of an entity works on a client, for listeners, versions and requests", () => {
    const { game, client, hero, item, mine, myItem } = startGame();
    const weights: number[] = [];
    client.onChange(wrap(myItem), "weight", (weight) => weights.push(weight));
    const before = client.version(wrap(myItem));
    item.weight = 7;
    wrap(mine).give(wrap(myItem));
    game.step(30);
    expect(weights).toEqual([7]);
    expect(client.version(wrap(myItem))).not.toBe(before);
    expect(hero.received[0]).toBe(item);
  });

  test("of a collection or of its member finds what the collection holds", () => {
    const { game, hero, item, mine, myItem } = startGame();
    wrap(hero).bag.push(null, wrap(item));
    wrap(hero).worn.add(wrap(item)).add(item);
    wrap(hero).counts.set(wrap(item), 3);
    game.step(30);
    for (const [holder, member] of [
      [hero, item],
      [mine, myItem],
    ] as const) {
      for (const { bag, worn, counts } of [holder, wrap(holder)]) {
        for (const key of [member, wrap(member)]) {
          expect([bag.indexOf(key), bag.includes(key), worn.has(key), worn.size, counts.get(key)]).toEqual([
            1,
            true,
            true,
            1,
            3,
          ]);
        }
      }
    }
    expect(wrap(hero).worn.delete(wrap(item))).toBe(true);
  });

  test("of a player works wherever a player is taken", () => {
    const { game, server, player, hero, item, mine, myItem } = startGame();
    server.setOwner(wrap(item), wrap(player));
    server.sendTo(wrap(player), () => hero.show(null));
    server.sendTo(wrap([player]), () => hero.show(null));
    wrap(player).team = "red";
    game.step(30);
    expect([myItem.isMine, mine.received, player.team]).toEqual([true, [null, null], "red"]);
    wrap(player).kick();
    expect(server.players).toEqual([]);
  });

  test("of a server or a client works as the world itself", () => {
    const { game, server, client, hero, mine } = startGame();
    const seen: Item[] = [];
    wrap(client).onSpawn(Item, (item) => seen.push(item));
    wrap(client).predicts = false;
    hero.hand = wrap(hero).world.spawn(Item);
    wrap(server).step();
    wrap(client).update();
    game.step(30);
    expect(seen.length).toBe(2);
    expect(mine.hand).toBe(seen[1]);
    expect(wrap(client).entities(Hero)[0]).toBe(mine);
    expect(wrap(client).controller(Hand)!.pawn).toBe(mine);
    expect([wrap(client).status, client.predicts]).toEqual(["connected", false]);
  });
});
