import { describe, expect, test, vi } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { Spy, Vault } from "../../fixtures/model/schema/index.js";
import { copyIn } from "../../game.js";
import { startGame } from "../../scenes/model.js";

function startWithVault(sendEvery = 1) {
  const started = startGame({ sendEvery });
  const { game } = started;
  const seats = [game.connect(), game.connect({ kind: "datagram", loss: 0.2 }), game.connect()] as const;
  const [owner, member, guest] = [seats[0].player, seats[1].player, seats[2].player];
  // An interest makes a player's states go another way through the encoder.
  guest.setInterest({ around: { x: 0, y: 0 }, radius: 1 });
  const vault = started.spawnOwned(Vault, owner, { gold: 5, pin: 1234 });
  const goldSeen = () => (game.settle(), seats.map(({ client }) => copyIn(client, vault)?.gold ?? null));
  return { ...started, seats, owner, member, guest, vault, goldSeen };
}

describe.each([1, 3])("a chosen entity, with sendEvery %i", (sendEvery) => {
  test("is hidden from all but its owner, those who join later included", () => {
    const { game, goldSeen } = startWithVault(sendEvery);
    expect([goldSeen(), game.connect().client.entities(Vault)]).toEqual([[5, null, null], []]);
  });

  test("is shown to one player by setVisible, keeps updating, and keeps its owner's fields", () => {
    const { server, seats, vault, guest, goldSeen } = startWithVault(sendEvery);
    server.setVisible(guest, vault, true);
    expect([goldSeen(), copyIn(seats[2].client, vault)!.pin]).toEqual([[5, null, 5], 0]);
    vault.gold = 6;
    expect(goldSeen()).toEqual([6, null, 6]);
    server.setVisible(guest, vault, false);
    expect(goldSeen()).toEqual([6, null, null]);
  });

  test.each([true, false])("follows its audiences again once null has taken back setVisible(%s)", (visible) => {
    const { server, vault, member, guest, goldSeen } = startWithVault(sendEvery);
    for (const each of [vault, member]) server.setAudiences(each, ["guild"]);
    for (const player of [member, guest]) server.setVisible(player, vault, visible);
    expect(goldSeen()).toEqual(visible ? [5, 5, 5] : [5, null, null]);
    for (const player of [member, guest]) server.setVisible(player, vault, null);
    expect(goldSeen()).toEqual([5, 5, null]);
  });

  test("follows the names that it shares with a player, whichever side changes", () => {
    const { server, vault, member, guest, goldSeen } = startWithVault(sendEvery);
    server.setAudiences(member, ["guild", "admins"]);
    server.setAudiences(vault, ["guild", "admins", "__proto__"]);
    expect(goldSeen()).toEqual([5, 5, null]);
    server.setAudiences(member, ["admins"]);
    server.setAudiences(guest, new Set(["__proto__"]));
    vault.gold = 6;
    expect(goldSeen()).toEqual([6, 6, 6]);
    server.setAudiences(vault, ["guild"]);
    expect(goldSeen()).toEqual([6, null, null]);
  });

  test("stays hidden from a member of its audience after setVisible(false), and takes its children along", () => {
    const { game, server, seats, spawnActor, vault, member, guest, goldSeen } = startWithVault(sendEvery);
    const child = spawnActor("child", vault);
    for (const each of [vault, member, guest]) server.setAudiences(each, ["guild"]);
    server.setVisible(member, vault, false);
    expect(goldSeen()).toEqual([5, null, 5]);
    expect(seats.map(({ client }) => client.entity(child.id) !== null)).toEqual([true, false, true]);
    expect(seats.flatMap(({ client }) => game.differences(client))).toEqual([]);
  });
});

test("joining one of 1,000 guilds asks the rule about that guild's vault alone", () => {
  const { game, server, member } = startWithVault();
  for (let i = 0; i < 1000; i++) server.setAudiences(server.spawn(Vault), [`guild:${i}`]);
  game.settle();
  const asked = vi.spyOn(serverToolsOf(server).rule, "accessOf");
  server.setAudiences(member, ["guild:7"]);
  game.step(10);
  expect(asked).toHaveBeenCalledTimes(1);
});

test("the dead and those who have left are in no audience", () => {
  const { game, server, vault, member } = startWithVault();
  for (const each of [vault, member]) server.setAudiences(each, ["guild"]);
  vault.destroy();
  member.kick();
  game.step();
  const { entityAudiences, playerAudiences } = serverToolsOf(server).rule;
  expect([entityAudiences.membersOf("guild").size, playerAudiences.membersOf("guild").size]).toEqual([0, 0]);
});

test("audiences on a class that all may see, and a bare string for the names, are errors", () => {
  const { server, member } = startWithVault();
  expect(() => server.setAudiences(server.spawn(Spy), ["guild"])).toThrow('Spy needs @entity({ to: "chosen" })');
  expect(() => server.setAudiences(member, "guild")).toThrow("a list of strings");
});
