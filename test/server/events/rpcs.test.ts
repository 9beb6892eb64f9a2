import { describe, expect, test } from "vitest";
import { Actor, Bakery, Diary, Parcel, Shop, Spy } from "../../fixtures/model/schema/index.js";
import { LOSSY, journalOf, startGame, startWithClient } from "../../scenes/model.js";

/** A spy, with its owner, a teammate and a stranger. `heard` is what each of those has run since the last call. */
function startWithSpy(options: Parameters<typeof startGame>[0] = {}) {
  const started = startGame(options);
  const { game, server } = started;
  const seats = [game.connect(), game.connect(), game.connect()] as const;
  const [owner, mate, stranger] = [seats[0].player, seats[1].player, seats[2].player];
  owner.team = mate.team = "red";
  const spy = started.spawnOwned(Spy, owner);
  const heard = () => {
    game.settle();
    const lines = seats.map(({ client }) => journalOf(client).take(/^(spy|diary)/));
    game.step((options.sendEvery ?? 1) - (server.tick % (options.sendEvery ?? 1)));
    return lines.map((each) => each.map((line) => line.split(" ")[1]).join(" "));
  };
  heard();
  return { ...started, spy, owner, mate, stranger, heard };
}

describe.each([1, 3])("recipients, with sendEvery %i", (sendEvery) => {
  test("an RPC goes to all, the owner, the others or the owner's team", () => {
    const { spy, heard, journal } = startWithSpy({ sendEvery });
    for (const name of ["toAll", "toOwner", "toOthers", "toTeam"] as const) spy[name]();
    expect(heard()).toEqual(["all owner team", "all others team", "all others"]);
    expect(journal.take(/^spy/)).toEqual([]);
  });

  test("sendTo chooses players at the call, within the RPC's own audience", () => {
    const { server, spy, owner, stranger, heard } = startWithSpy({ sendEvery });
    server.sendTo(stranger, () => spy.toAll());
    server.sendTo([owner, stranger], () => spy.toTeam());
    spy.toOthers();
    expect(heard()).toEqual(["team", "others", "all others"]);
  });

  test("sendTo refuses a function that would go on after it has returned", () => {
    const { server, spy, stranger, heard } = startWithSpy({ sendEvery });
    // @ts-expect-error The compiler refuses it too.
    expect(() => server.sendTo(stranger, async () => spy.toAll())).toThrow("Await first");
    // @ts-expect-error The compiler refuses it too.
    expect(() => server.sendTo(stranger, () => Promise.resolve())).toThrow("Await first");
    const query = (): PromiseLike<void> | void => ({ then: () => query() as never });
    // @ts-expect-error The compiler refuses it too.
    expect(() => server.sendTo(stranger, query)).toThrow("Await first");
    spy.toOthers();
    expect(heard()).toEqual(["", "others", "others"]);
  });

  test("the owner and the team count as they are at the call", () => {
    const { server, spy, stranger, heard } = startWithSpy({ sendEvery });
    spy.toTeam();
    server.setOwner(spy, stranger);
    spy.toOwner();
    expect(heard()).toEqual(["team", "team", "owner"]);
  });

  test("an RPC in a sync group goes to the owner and to those who have it on, from the tick of the switch", () => {
    const { server, spy, stranger, heard } = startWithSpy({ sendEvery, groups: { gear: false } });
    server.setSyncGroup(stranger, spy, "gear", true);
    spy.toGear();
    expect(heard()).toEqual(["gear", "", "gear"]);
  });

  test("an entity that is shown runs the RPCs that follow, and none from while it was hidden", () => {
    const { game, server, spy, stranger, heard } = startWithSpy({ sendEvery });
    server.setVisible(stranger, spy, false);
    heard();
    spy.toAll();
    game.step();
    server.setVisible(stranger, spy, true);
    spy.toOthers();
    game.step();
    spy.toAll();
    expect(heard()[2]).toBe("others all");
  });

  test("an owner-only entity that changes hands runs the next RPC for its new owner", () => {
    const { server, spawnOwned, owner, stranger, heard } = startWithSpy({ sendEvery });
    const diary = spawnOwned(Diary, owner);
    heard();
    server.setOwner(diary, stranger);
    diary.open();
    expect(heard()).toEqual(["", "", "opens"]);
  });
});

describe("between an entity's spawn and its first state", () => {
  function startWithNewborn(options: Parameters<typeof startGame>[0] = {}) {
    const started = startWithClient({ sendEvery: 4, ...options });
    started.game.step(4 - (started.server.tick % 4));
    return { ...started, spy: started.server.spawn(Spy) };
  }

  test("a new owner costs nobody a syncable's RPCs, or the items that onSpawn sees", () => {
    const { game, server, client, player, spy, seen } = startWithNewborn();
    const atSpawn: number[] = [];
    client.onSpawn(Spy, ({ tools }) => atSpawn.push(...tools));
    spy.tools.push(1);
    game.step();
    for (const text of ["dawn", "noon", "dusk"]) spy.notebook.write(text);
    spy.tools.push(2);
    server.setOwner(spy, player);
    game.settle();
    expect(seen.take(/dawn|noon/)).toEqual(["notebook holds dawn", "notebook holds noon"]);
    expect([atSpawn, game.differences(client)]).toEqual([[1], []]);
  });

  test("a group that is switched on brings no RPC or edit from the ticks before", () => {
    const { game, server, client, player, spy, seen } = startWithNewborn({ groups: { gear: false } });
    spy.toGear();
    spy.notebook.write("secret");
    spy.tools.push(1, 2);
    game.step();
    spy.notebook.write("dawn");
    spy.tools.shift();
    server.setSyncGroup(player, spy, "gear", true);
    spy.toAll();
    game.step();
    for (const text of ["noon", "dusk"]) spy.notebook.write(text);
    server.setOwner(spy, player);
    game.settle();
    const lines = [...new Set(seen.take())].map((line) => line.split(" ").at(-1));
    expect([lines, game.differences(client)]).toEqual([["dawn", "all", "noon", "dusk"], []]);
  });

  test("an entity that is shown runs no RPC from the ticks in which it was hidden", () => {
    const { game, server, player, spy, seen } = startWithNewborn();
    server.setVisible(player, spy, false);
    spy.toAll();
    game.step();
    server.setVisible(player, spy, true);
    spy.toOthers();
    game.settle();
    expect(seen.take(/^spy/)).toEqual(["spy others"]);
  });
});

test("an onServer RPC runs on the server at the call, and on clients", () => {
  const { game, server, journal, seen } = startWithClient();
  server.spawn(Shop).open();
  expect(journal.take()).toEqual(["shop opens"]);
  game.settle();
  expect(seen.take()).toEqual(["shop opens"]);
});

test("an onServer RPC that a syncable's onSyncRequested sends does not run on the server", () => {
  const { game, server, journal } = startWithClient();
  server.spawn(Spy);
  game.step();
  game.connect();
  expect(journal.take()).toEqual(["notebook sync requested", "notebook sync requested"]);
});

test("arguments may be structs, arrays, references and optional, and are taken at the call", () => {
  const { game, server, spawnActor, client, copy } = startWithClient();
  const calls: unknown[][] = [];
  client.onRpc(Shop, "deliver", (_shop, ...args) => calls.push(args));
  const [shop, actor] = [server.spawn(Shop), spawnActor("actor")];
  const parcel = Object.assign(new Parcel(), { kind: 3, label: "żółw" });
  shop.deliver([parcel], actor, -(2n ** 60n), 5);
  parcel.kind = 4;
  shop.deliver([], null, 0n);
  game.settle();
  expect(calls).toEqual([
    [[{ kind: 3, label: "żółw" }], expect.any(Actor), -(2n ** 60n), 5],
    [[], null, 0n, undefined],
  ]);
  expect(calls[0]![1]).toBe(copy(actor));
});

test("an argument that is destroyed later in the tick is still there, and a hidden one is null", () => {
  const { game, server, spawnActor, client, player } = startWithClient();
  const names: unknown[] = [];
  client.onRpc(Shop, "deliver", (_shop, _parcels, to) => names.push(to?.name));
  const [shop, doomed, hidden] = [server.spawn(Shop), spawnActor("doomed"), spawnActor("hidden")];
  server.setVisible(player, hidden, false);
  game.settle();
  for (const to of [doomed, hidden]) shop.deliver([], to, 0n);
  doomed.destroy();
  game.settle();
  expect(names).toEqual(["doomed", undefined]);
});

test.each([1, 3])("over a bad link each RPC runs once and in order, with sendEvery %i", (sendEvery) => {
  const { game, spawnActor, seen } = startWithClient({ sendEvery }, LOSSY);
  const actors = [spawnActor("a"), spawnActor("b")];
  const sent = Array.from({ length: 300 }, (_, i) => {
    actors[i % 2]!.say(String(i));
    game.step(i % 3 === 0 ? 1 : 0);
    return `${actors[i % 2]!.name} says ${i}`;
  });
  game.settle();
  expect(seen.take(/says/)).toEqual(sent);
});

test.each([
  ["stay so after a half-second stall of a stream", "stream", 10],
  ["run with the first state after half a second of lost datagrams", "datagram", 0],
] as const)("RPCs 10 ticks apart %s", (_, kind, apart) => {
  const { game, server, spawnActor, client, link } = startWithClient({}, { kind, latencyMs: 30 });
  const actor = spawnActor("actor");
  const ranAt: number[] = [];
  client.onRpc(Actor, "say", () => ranAt.push(server.tick));
  game.step(60);
  link.configure({ loss: 1 });
  game.step(2);
  actor.say("first");
  game.step(10);
  actor.say("second");
  game.step(3);
  link.configure({ loss: 0 });
  game.step(40);
  expect(ranAt).toHaveLength(2);
  expect(Math.abs(ranAt[1]! - ranAt[0]! - apart)).toBeLessThanOrEqual(2);
});

test("an RPC runs between its entity's spawn and destruction, even if all fall between two sends", () => {
  const { game, server, journal, spawnActor, seen } = startWithClient({ sendEvery: 5 });
  game.step(5 - (server.tick % 5));
  const brief = spawnActor("brief");
  brief.say("hello");
  game.step();
  journal.when("brief destroyed", () => brief.say("goodbye"));
  brief.destroy();
  brief.say("too late");
  game.settle();
  expect(seen.take()).toEqual([
    "brief constructed",
    "brief says hello",
    "brief late constructed",
    "brief says goodbye",
    "brief destroyed",
  ]);
});

test("an RPC sees all of its own tick's state", () => {
  const { game, spawnActor, client } = startWithClient();
  const [speaker, other] = [spawnActor("speaker"), spawnActor("other")];
  game.settle();
  const scores: number[] = [];
  client.onRpc(Actor, "say", () => scores.push(client.entities(Actor)[1]!.score));
  speaker.say("look");
  other.score = 1;
  game.step();
  other.score = 2;
  game.settle();
  expect(scores).toEqual([1]);
});

test("events in flight for a destroyed entity never reach the one spawned after it", () => {
  const { game, spawnActor, seen } = startWithClient({}, LOSSY);
  const old = spawnActor("old");
  game.settle();
  old.say("last words");
  old.destroy();
  expect(spawnActor("new").id).not.toBe(old.id);
  game.settle();
  expect(seen.take(/says/)).toEqual(["old says last words"]);
});

test("an unmarked override is sent once, and its super call runs in place", () => {
  const { game, server, journal, client, seen } = startWithClient();
  const heard: number[] = [];
  client.onRpc(Shop, "ring", (_shop, times) => heard.push(times));
  server.spawn(Bakery).ring(2);
  game.settle();
  expect([journal.take(), seen.take(), heard]).toEqual([[], ["bakery chimes", "bakery rings 2"], [2]]);
});

test("calling an RPC on a client does nothing", () => {
  const { game, server, journal, seen, copy } = startWithClient();
  const shop = server.spawn(Shop);
  game.settle();
  copy(shop).open();
  game.settle();
  expect([journal.take(), seen.take()]).toEqual([[], []]);
});
