import { expect, test } from "vitest";
import { type Depot, Token } from "../fixtures/collections/schema/depot.js";
import { copyIn, forceResync } from "../game.js";
import { watchedDepot } from "./depot.js";
import { mirrorList } from "./mirrors.js";

/** A depot that refers to two tokens, which the client does not see. */
function hiddenTokens(fill: (depot: Depot, one: Token, two: Token) => unknown) {
  const scene = watchedDepot();
  const { game, depot, connection, client } = scene;
  const [one, two] = [game.server.spawn(Token), game.server.spawn(Token)];
  function show(token: Token, visible: boolean) {
    game.server.setVisible(connection.player, token, visible);
    game.settle();
    return copyIn(client, token);
  }
  for (const token of [one, two]) show(token, false);
  fill(depot, one, two);
  game.settle();
  return { ...scene, one, two, show };
}

test("an item reads null while its entity is out of view, and each turn is a change", () => {
  const { seen, one, show } = hiddenTokens(({ tokenList }, one, two) => tokenList.push(two, one));
  const { calls } = mirrorList(seen.tokenList);
  const copy = show(one, true)!;
  expect(seen.tokenList.at(1)).toBe(copy);
  show(one, false);
  expect(calls).toEqual([
    ["change", copy, 1, null],
    ["change", null, 1, copy],
  ]);
});

test("a member that is out of view is left out, and comes back in its place", () => {
  const { seen, one, two, show } = hiddenTokens(({ tokenSet }, one, two) => tokenSet.add(one).add(null).add(two));
  const ids = () => [...seen.tokenSet].map((token) => token && token.id);
  show(two, true);
  expect([seen.tokenSet.size, ...ids()]).toEqual([2, null, two.id]);
  show(one, true);
  expect(ids()).toEqual([one.id, null, two.id]);
});

test("a resync that swaps one unseen entity for another resolves to the new one", () => {
  const { game, depot, connection, client, seen, two, show } = hiddenTokens(({ tokenList }, one) =>
    tokenList.push(one),
  );
  const heard: string[] = [];
  client.on("resync", () => heard.push("resync"));
  client.onChange(seen, "tokenList", () => heard.push("change"));
  forceResync(game, connection, () => depot.tokenList.set(0, two));
  expect(heard).toEqual(["resync"]);
  const copy = show(two, true)!;
  expect(seen.tokenList.at(0)).toBe(copy);
});
