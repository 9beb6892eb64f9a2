import { expect, test } from "vitest";
import { Spy } from "../fixtures/model/schema/index.js";
import { startWithClient } from "../scenes/model.js";

const MEMBERS = ["name", "secret", "cover", "plan", "gear", "codes", "notebook"] as const;

/** Every field of the spy equals its default. */
function startWithSpy() {
  const started = startWithClient();
  const { game, server, client } = started;
  const spy = server.spawn(Spy);
  game.settle();
  const seen = started.copy(spy);
  const hidden = () => (game.settle(), MEMBERS.filter((name) => client.isHidden(seen, name)));
  return { ...started, spy, seen, hidden };
}

test("isHidden follows the owner, the team, the groups and the whole entity", () => {
  const { server, player, spy, hidden } = startWithSpy();
  expect(hidden()).toEqual(["secret", "plan", "codes"]);
  server.setTeam(spy, (player.team = "red"));
  server.setSyncGroup(player, spy, "gear", false);
  expect(hidden()).toEqual(["secret", "gear", "codes", "notebook"]);
  server.setOwner(spy, player);
  expect(hidden()).toEqual(["cover"]);
  server.setOwner(spy, null);
  server.setSight(Spy, () => false);
  expect(hidden()).toEqual(MEMBERS);
});

test("a destroyed entity keeps its last answers", () => {
  const { spy, hidden } = startWithSpy();
  spy.destroy();
  expect(hidden()).toEqual(["secret", "plan", "codes"]);
});

test("a subscriber hears of a field that is shown with the value that it had", () => {
  const { game, server, player, client, spy, seen } = startWithSpy();
  const versions = () => [client.version(seen, "plan"), client.version(seen, "name")];
  const [plan, name] = versions();
  const heard: boolean[] = [];
  client.subscribe(() => heard.push(client.isHidden(seen, "plan")));
  server.setTeam(spy, (player.team = "red"));
  game.settle();
  expect([heard.at(-1), seen.plan]).toEqual([false, 0]);
  expect(versions()[0]).not.toBe(plan);
  expect(versions()[1]).toBe(name);
});

test("a name that is no synced field is an error", () => {
  const { client, seen } = startWithSpy();
  expect(() => client.isHidden(seen, "notebook.text")).toThrow("isHidden: Spy.notebook.text is not a @sync field.");
});
