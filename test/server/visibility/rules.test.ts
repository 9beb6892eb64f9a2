import { describe, expect, test } from "vitest";
import { Actor, Decoy, Diary, Driver, Panel, Spy, Waypoint } from "../../fixtures/model/schema/index.js";
import { copyIn } from "../../game.js";
import { type Seat, startGame, startWithClient } from "../../scenes/model.js";

const PUBLIC = { secret: 7, cover: 2, plan: 0, gear: 4, codes: [], tools: [6], notebook: "dawn" };
const TEAM = { ...PUBLIC, plan: 3 };
const OWN = { ...TEAM, secret: 1, cover: 0, codes: [5] };
const NO_GEAR = { gear: 0, tools: [], notebook: "" };

/** A spy with a value in each member, and its owner, a teammate and a stranger. */
function startWithSpy(options: Parameters<typeof startGame>[0]) {
  const started = startGame(options);
  const { game } = started;
  const [owner, mate, stranger] = [game.connect(), game.connect(), game.connect({ kind: "datagram", loss: 0.2 })];
  owner.player.team = mate.player.team = "red";
  stranger.player.team = "blue";
  const spy = started.spawnOwned(Spy, owner.player, { secret: 1, cover: 2, plan: 3, gear: 4 });
  spy.codes.push(5);
  spy.tools.push(6);
  spy.notebook.write("dawn");
  const seenBy = ({ client }: Seat) => {
    game.settle();
    const { secret, cover, plan, gear, codes, tools, notebook } = copyIn(client, spy)!;
    return { secret, cover, plan, gear, codes: [...codes], tools: [...tools], notebook: notebook.text };
  };
  const holders = (entity: { id: number }) => {
    game.settle();
    return [owner, mate, stranger].map(({ client }) => client.entity(entity.id) !== null);
  };
  return { ...started, spy, owner, mate, stranger, seenBy, holders };
}

describe.each([1, 3])("with sendEvery %i", (sendEvery) => {
  test("a spawn gives each player their own members, and the defaults of the rest", () => {
    const { owner, mate, stranger, seenBy } = startWithSpy({ sendEvery });
    expect([owner, mate, stranger].map(seenBy)).toEqual([OWN, TEAM, PUBLIC]);
  });

  test("neither a spawn nor a baseline holds an owner-only value, or one of a group that nobody switched on", () => {
    const { game, owner, stranger, seenBy } = startWithSpy({ sendEvery, groups: {} });
    const hidden = { ...PUBLIC, ...NO_GEAR };
    expect([owner, stranger, game.connect()].map(seenBy)).toEqual([OWN, hidden, hidden]);
  });

  test("a group that is switched off in the tick of the spawn is never sent", () => {
    const { server, spy, stranger, seenBy } = startWithSpy({ sendEvery });
    const first: number[] = [];
    stranger.client.onSpawn(Spy, (copy) => first.push(copy.gear, copy.tools.length));
    server.setSyncGroup(stranger.player, spy, "gear", false);
    expect(seenBy(stranger)).toEqual({ ...PUBLIC, ...NO_GEAR });
    expect(first).toEqual([0, 0]);
  });

  test("a group that is switched on mid-game brings its values, and takes them back when switched off", () => {
    const { server, spy, mate, stranger, seenBy } = startWithSpy({ sendEvery, groups: { gear: false } });
    const isOn = () => stranger.client.isSyncGroupOn(copyIn(stranger.client, spy)!, "gear");
    expect([seenBy(stranger).gear, isOn()]).toEqual([0, false]);
    server.setSyncGroup(stranger.player, spy, "gear", true);
    expect([seenBy(stranger), isOn(), seenBy(mate)]).toEqual([PUBLIC, true, { ...TEAM, ...NO_GEAR }]);
    server.setSyncGroup(stranger.player, spy, "gear", false);
    expect([seenBy(stranger), isOn()]).toEqual([{ ...PUBLIC, ...NO_GEAR }, false]);
  });

  test("the owner has every group and sees the entity, whatever is set", () => {
    const { server, spy, owner, seenBy } = startWithSpy({ sendEvery });
    server.setSyncGroup(owner.player, spy, "gear", false);
    server.setVisible(owner.player, spy, false);
    expect(seenBy(owner)).toEqual(OWN);
  });

  test("a change of owner moves owner-only members, and the old owner stops getting them", () => {
    const { game, server, spy, owner, mate, stranger, seenBy } = startWithSpy({ sendEvery });
    game.settle();
    server.setOwner(spy, stranger.player);
    expect([owner, mate, stranger].map(seenBy)).toEqual([PUBLIC, PUBLIC, OWN]);
    spy.secret = 9;
    spy.codes.push(9);
    expect([owner, stranger].map(seenBy)).toEqual([PUBLIC, { ...OWN, secret: 9, codes: [5, 9] }]);
  });

  test("team members follow a change of the viewer's team, and of the owner's", () => {
    const { game, owner, mate, stranger, seenBy } = startWithSpy({ sendEvery });
    game.settle();
    [mate.player.team, stranger.player.team] = ["blue", "red"];
    expect([mate, stranger].map(seenBy)).toEqual([PUBLIC, TEAM]);
    owner.player.team = "blue";
    expect([mate, stranger].map(seenBy)).toEqual([TEAM, PUBLIC]);
    owner.player.team = mate.player.team = null;
    expect([owner, mate].map(seenBy)).toEqual([OWN, PUBLIC]);
  });

  test("whole entities go to the owner, the team or the others, and follow a change of owner", () => {
    const { server, spawnOwned, owner, stranger, holders } = startWithSpy({ sendEvery });
    const entities = [Diary, Driver, Waypoint, Decoy].map((type) => spawnOwned<Decoy>(type, owner.player));
    const table = () => entities.map((entity) => holders(entity).map(Number).join(""));
    expect(table()).toEqual(["100", "100", "110", "011"]);
    for (const entity of entities) server.setOwner(entity, stranger.player);
    expect(table()).toEqual(["001", "001", "001", "110"]);
    owner.player.team = "blue";
    expect(table()).toEqual(["001", "001", "101", "110"]);
  });

  test("when the owner leaves, their teammates lose what only the team saw", () => {
    const { game, spawnOwned, owner, mate, seenBy } = startWithSpy({ sendEvery });
    spawnOwned(Waypoint, owner.player);
    game.settle();
    owner.player.kick();
    expect([seenBy(mate), mate.client.entities(Waypoint)]).toEqual([PUBLIC, []]);
  });

  test("a child is seen only by those who see its parent", () => {
    const { server, spawnActor, spawnOwned, spy, owner, mate, holders } = startWithSpy({ sendEvery });
    const child = spawnActor("child", spawnOwned(Diary, owner.player));
    expect(holders(child)).toEqual([true, false, false]);
    child.parent = spy;
    server.setVisible(mate.player, spy, false);
    expect(holders(child)).toEqual([true, false, true]);
    child.parent = null;
    expect(holders(child)).toEqual([true, true, true]);
  });

  test("a child that keeps its owner is hidden and shown when its parent changes hands", () => {
    const { server, spawnActor, spawnOwned, owner, stranger, holders } = startWithSpy({ sendEvery });
    const waypoint = spawnOwned(Waypoint, owner.player);
    const pawn = spawnActor("pawn", waypoint);
    server.spawnController(Driver, owner.player, pawn);
    expect(holders(pawn)).toEqual([true, true, false]);
    server.setOwner(waypoint, null);
    expect(holders(pawn)).toEqual([true, false, false]);
    server.setOwner(waypoint, owner.player);
    expect(holders(pawn)).toEqual([true, true, false]);
    server.setOwner(pawn, stranger.player);
    expect(holders(pawn)).toEqual([true, true, true]);
    server.setOwner(waypoint, stranger.player);
    expect(holders(pawn)).toEqual([true, false, true]);
  });
});

describe("setVisible", () => {
  function startWithActor() {
    const started = startWithClient({ sendEvery: 4 });
    const { game, server, client, player, seen } = started;
    const actor = started.spawnActor("actor");
    const reasons: string[] = [];
    client.onSpawn(Actor, (_, reason) => reasons.push(reason));
    client.onDespawn(Actor, (_, reason) => reasons.push(reason));
    const settle = () => {
      game.settle();
      game.step(4 - (server.tick % 4));
      seen.take();
    };
    settle();
    return { ...started, actor, reasons, settle, show: (on: boolean) => server.setVisible(player, actor, on) };
  }

  test("a client can tell leaving and entering view from spawn and destruction", () => {
    const { actor, reasons, settle, show, copy } = startWithActor();
    show(false);
    settle();
    actor.score = 5;
    show(true);
    settle();
    expect(copy(actor).score).toBe(5);
    actor.destroy();
    settle();
    expect(reasons).toEqual(["spawned", "hidden", "revealed", "destroyed"]);
  });

  test("hide then show within one send leaves the one live copy", () => {
    const { game, client, reasons, settle, show } = startWithActor();
    show(false);
    game.step();
    show(true);
    settle();
    expect([client.entities(Actor).length, reasons]).toEqual([1, ["spawned"]]);
  });

  test.each([0, 1, 4])("show, then destroy %i ticks later, leaves no copy", (ticks) => {
    const { game, client, actor, settle, show } = startWithActor();
    show(false);
    settle();
    show(true);
    actor.say("hello");
    game.step(ticks);
    actor.destroy();
    settle();
    expect([client.status, client.entities(Actor)]).toEqual(["connected", []]);
  });

  test("a reference reads null while its entity is hidden or gone, and resolves when it comes into view", () => {
    const { spawnActor, actor, settle, show, copy } = startWithActor();
    const admirer = Object.assign(spawnActor("admirer"), { friend: actor });
    const friends = [() => show(false), () => show(true), () => actor.destroy()].map((change) => {
      change();
      settle();
      return copy(admirer).friend?.name;
    });
    expect(friends).toEqual([undefined, "actor", undefined]);
  });

  test("onSyncRequested runs for the player to whom an entity is shown", () => {
    const { game, journal, seen, actor, settle, show } = startWithActor();
    show(false);
    settle();
    journal.when("actor sync requested", () => actor.say("again"));
    show(true);
    game.settle();
    expect(seen.take()).toEqual(["actor constructed", "actor says again", "actor late constructed"]);
  });
});

test("each of 34 groups starts off, and switches by itself", () => {
  const { game, server, player, copy } = startWithClient();
  const lamps = Array.from({ length: 34 }, (_, i) => `lamp${i}` as "lamp0");
  const panel = server.spawn(Panel, (each) => lamps.forEach((lamp) => (each[lamp] = true)));
  for (const lamp of lamps) {
    server.setSyncGroup(player, panel, lamp, true);
    game.settle();
    expect(lamps.filter((each) => copy(panel)[each])).toEqual([lamp]);
    server.setSyncGroup(player, panel, lamp, false);
  }
});

test("a group that the schema does not have is an error", () => {
  const { server, player } = startWithClient();
  // @ts-expect-error The compiler knows the groups too.
  expect(() => server.setSyncGroup(player, server.spawn(Spy), "geer", true)).toThrow('no sync group "geer"');
  // @ts-expect-error The compiler knows the groups too.
  expect(() => startGame({ groups: { geer: false } })).toThrow('no sync group "geer"');
});
