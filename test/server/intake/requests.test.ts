import { expect, test } from "vitest";
import { RequestError } from "netgen";
import { Bakery, Shop } from "../../fixtures/model/schema/index.js";
import { copyIn, errorsOf, fail, warningsOf } from "../../game.js";
import { LOSSY, startWithClient } from "../../scenes/model.js";

/** A shop that the client owns. `mine` is the client's copy. */
function startWithShop(...options: Parameters<typeof startWithClient>) {
  const started = startWithClient(...options);
  const shop = started.spawnOwned(Shop, started.player);
  started.game.settle();
  return { ...started, shop, mine: started.copy(shop) };
}

test("a request runs on the server alone, with the connection as its sender", async () => {
  const { game, server, journal, seen, player, mine } = startWithShop();
  expect(await game.until(mine.buy(30))).toBe(70);
  expect([journal.take(), seen.take(), server.sender]).toEqual([[`shop buy 30 from ${player.id}`], [], null]);
});

test.each([1, 4])("a reply comes once the client has the request's effects, with sendEvery %i", async (sendEvery) => {
  const { game, mine } = startWithShop({ sendEvery }, LOSSY);
  for (let gold = 99; gold > 90; gold--) {
    expect(await game.until(mine.buy(1).then((reply) => [reply, mine.gold]))).toEqual([gold, gold]);
  }
});

test("over a bad link, requests run once and in order", async () => {
  const { game, mine } = startWithShop({}, LOSSY);
  const replies = await game.until(Promise.all(Array.from({ length: 50 }, () => mine.buy(1))));
  expect(replies).toEqual(Array.from({ length: 50 }, (_, i) => 99 - i));
});

test("a handler that waits holds up neither ticks nor later requests", async () => {
  const { game, shop, mine } = startWithShop();
  let deliver = (_count: number) => {};
  shop.supplier = () => new Promise((resolve) => (deliver = resolve));
  const order = mine.order();
  expect(await game.until(mine.buy(1))).toBe(99);
  deliver(12);
  expect(await game.until(order)).toBe(12);
});

test("a reply arrives even if the handler destroys its entity", async () => {
  const { game, shop, mine } = startWithShop();
  shop.supplier = async () => (shop.destroy(), 3);
  expect(await game.until(mine.order())).toBe(3);
  expect(mine.isDestroyed).toBe(true);
});

test("anyone may make a request that says so, and each gets their own reply", async () => {
  const { game, shop, mine, player } = startWithShop();
  const other = game.connect();
  const replies = Promise.all([mine.knock(), copyIn(other.client, shop)!.knock()]);
  expect(await game.until(replies)).toEqual([player.id, other.player.id]);
});

test("a RequestError's text reaches the client, and is no error of the server's", async () => {
  const { game, mine } = startWithShop();
  const reply = game.until(mine.buy(500));
  await expect(reply).rejects.toBeInstanceOf(RequestError);
  await expect(reply).rejects.toMatchObject({ code: "rejected", message: "Not enough gold." });
});

test.each([
  ["at once", fail],
  ["later", async () => fail()],
])("the text of any other error, thrown %s, stays on the server", async (_, supplier) => {
  const { game, server, shop, mine } = startWithShop();
  const errors = errorsOf(server);
  shop.supplier = supplier;
  const message = expect.not.stringContaining("boom");
  await expect(game.until(mine.order())).rejects.toMatchObject({ code: "failed", message });
  expect(errors).toMatchObject([{ entity: shop, cause: { message: "boom" } }]);
});

test("a request times out, and a reply after that is ignored", async () => {
  const { game, shop, mine } = startWithShop({}, { limits: { requestTimeoutMs: 500 } });
  let deliver = (_count: number) => {};
  shop.supplier = () => new Promise((resolve) => (deliver = resolve));
  const startMs = game.clock.now();
  await expect(game.until(mine.order())).rejects.toMatchObject({ code: "timeout" });
  expect(Math.abs(game.clock.now() - startMs - 525)).toBeLessThan(50);
  deliver(1);
  expect(await game.until(mine.buy(1))).toBe(99);
});

test("a disconnection rejects the requests that wait, and those that follow", async () => {
  const { game, shop, mine, player } = startWithShop();
  shop.supplier = async () => (player.kick(), 1);
  await expect(game.until(mine.order())).rejects.toMatchObject({ code: "disconnected" });
  await expect(mine.buy(1)).rejects.toMatchObject({ code: "disconnected" });
});

test.each(["another player's", "just given away", "just destroyed"])(
  "a request for an entity that is %s is refused and counted",
  async (state) => {
    const { game, server, journal, shop, mine } = startWithShop();
    const other = game.connect();
    const reply = (state === "another player's" ? copyIn(other.client, shop)! : mine).buy(1);
    if (state === "just given away") server.setOwner(shop, other.player);
    if (state === "just destroyed") shop.destroy();
    await expect(game.until(reply)).rejects.toMatchObject({ code: "refused" });
    expect([server.stats.refusedRequests, journal.take(), server.players.length]).toEqual([1, [], 2]);
  },
);

test("a request that anyone may make is refused for an entity that has just been hidden", async () => {
  const { game, server, shop } = startWithShop();
  const other = game.connect();
  server.setVisible(other.player, shop, false);
  await expect(game.until(copyIn(other.client, shop)!.knock())).rejects.toMatchObject({ code: "refused" });
});

test("a request on a predicted spawn that is not confirmed yet is refused, and costs no connection", async () => {
  const { game, client, mine } = startWithShop({}, { latencyMs: 100 });
  mine.expandsAt = client.tick + 1;
  game.step(2);
  await expect(game.until(client.entities(Shop)[1]!.buy(1))).rejects.toMatchObject({ code: "refused" });
  expect(client.status).toBe("connected");
});

test.each([501, -1, NaN])("the argument %d is outside its range, and never reaches the handler", async (price) => {
  const { game, journal, mine, client } = startWithShop();
  await expect(game.until(mine.buy(price))).rejects.toMatchObject({
    code: "refused",
    message: expect.stringContaining("price"),
  });
  game.settle();
  expect([journal.take(), client.status]).toEqual([[], "connected"]);
});

test("a request with no reply reports a bad argument as an error on the client", () => {
  const { game, shop, mine, client } = startWithShop();
  const errors = errorsOf(client);
  mine.rename("short");
  mine.rename("far too long");
  game.settle();
  expect([shop.name, errors.length]).toEqual(["short", 1]);
});

test("an entity in an argument or a reply is each side's own, and only what the sender may see", async () => {
  const { game, server, journal, spawnActor, player, copy, mine } = startWithShop();
  const [ann, bob] = [spawnActor("ann"), spawnActor("bob")];
  game.settle();
  const [myAnn, myBob] = [copy(ann), copy(bob)];
  server.setVisible(player, bob, false);
  expect(await game.until(mine.greet(myAnn, myBob))).toBe(myAnn);
  await expect(game.until(mine.greet(myBob, null))).rejects.toMatchObject({ code: "refused" });
  expect(journal.take(/greets/)).toEqual(["shop greets ann and undefined"]);
});

test("an unmarked override handles the request once, through its super call", async () => {
  const { game, journal, spawnOwned, player, copy } = startWithClient();
  const bakery = spawnOwned(Bakery, player);
  game.settle();
  expect(await game.until(copy(bakery).buy(10))).toBe(80);
  expect(journal.take()).toEqual([`bakery buy 20 from ${player.id}`]);
});

test("on the server a request is an ordinary method with no sender", async () => {
  const { journal, shop } = startWithShop();
  expect(await shop.buy(10)).toBe(90);
  expect(journal.take()).toEqual(["shop buy 10 from undefined"]);
});

test("the sender of a void request that the server refuses is warned", () => {
  const { game, server, client, shop, mine } = startWithShop();
  const warnings = warningsOf(client);
  mine.rename("Ada");
  server.setOwner(shop, null);
  game.settle();
  expect(warnings).toEqual([expect.stringMatching(/^Shop\.\w+\(\) was refused: .*another player's/)]);
});
