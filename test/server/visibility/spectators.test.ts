import type { ServerOptions } from "netgen";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { Actor, Diary, Driver, Rock, Spy, Vault } from "../../fixtures/model/schema/index.js";
import { protocol } from "../../fixtures/stands/generated/index.js";
import { Stands } from "../../fixtures/stands/schema/index.js";
import { copyIn, errorsOf, fail } from "../../game.js";
import { type Seat, journalOf, startGame } from "../../scenes/model.js";

const SECRETS = { secret: 1, cover: 2, plan: 3 };

function startWithFan(sendEvery = 1) {
  const started = startGame({ sendEvery });
  const { game, server, spawnOwned } = started;
  const [star, rival, fan] = [game.connect(), game.connect(), game.connect()];
  const [ours, theirs] = [star, rival].map(({ player }) => spawnOwned(Spy, player, SECRETS)) as [Spy, Spy];
  spawnOwned(Diary, star.player, { name: "star's" });
  spawnOwned(Diary, rival.player, { name: "rival's" });
  server.setVisible(
    star.player,
    server.spawn(Rock, (rock) => (rock.weight = 9)),
    false,
  );
  server.spawn(Rock);
  fan.player.viewAs(star.player);
  const picture = ({ client }: Seat) => {
    game.settle();
    return {
      spies: [ours, theirs].map((spy) => copyIn(client, spy)).map((spy) => [spy?.secret, spy?.cover, spy?.plan]),
      diaries: client.entities(Diary).map(({ name }) => name),
      rocks: client.entities(Rock).map(({ weight }) => weight),
    };
  };
  return { ...started, star, rival, fan, ours, theirs, picture };
}

const STRANGE = [7, 2, 0];
const PUBLIC = { spies: [STRANGE, STRANGE], diaries: [], rocks: [0] };

describe.each([1, 3])("with sendEvery %i, a spectator", (sendEvery) => {
  test("sees what the player sees, and owns none of it", () => {
    const { game, fan, star, ours, picture } = startWithFan(sendEvery);
    expect(picture(fan)).toEqual({ spies: [[1, 0, 3], STRANGE], diaries: ["star's"], rocks: [0] });
    const copy = copyIn(fan.client, ours)!;
    expect([copy.isMine, fan.client.isPredicted(copy), fan.player.viewing]).toEqual([false, false, star.player]);
    expect(game.differences(fan.client)).toEqual([]);
  });

  test("keeps nothing of one player's view in the next", () => {
    const { fan, rival, ours, picture } = startWithFan(sendEvery);
    ours.codes.push(4);
    picture(fan);
    fan.player.viewAs(rival.player);
    expect(picture(fan)).toEqual({ spies: [STRANGE, [1, 0, 3]], diaries: ["rival's"], rocks: [9, 0] });
    expect(copyIn(fan.client, ours)!.codes.length).toBe(0);
  });

  test("of everything gets every field and entity, whatever is hidden", () => {
    const { game, server, fan, picture } = startWithFan(sendEvery);
    server.setSight(Spy, () => false);
    fan.player.viewAs("everything");
    game.settle();
    server.spawn(Vault, (vault) => (vault.pin = 4));
    expect(picture(fan)).toEqual({
      spies: [
        [1, 2, 3],
        [1, 2, 3],
      ],
      diaries: ["star's", "rival's"],
      rocks: [9, 0],
    });
    expect([fan.client.entities(Vault)[0]!.pin, game.differences(fan.client)]).toEqual([4, []]);
  });

  test("whose player leaves stays a spectator, and sees only what is hidden from nobody", () => {
    const { server, fan, star, spawnActor, picture } = startWithFan(sendEvery);
    spawnActor("in the fog");
    server.setSight(Actor, () => true);
    picture(fan);
    star.player.kick();
    expect([picture(fan), fan.client.entities(Actor)]).toEqual([PUBLIC, []]);
    expect([fan.player.isSpectator, fan.player.viewing]).toEqual([true, null]);
  });

  test("does not get the view that a watched spectator has, and follows them once they play", () => {
    const { game, fan, picture } = startWithFan(sendEvery);
    const { player: judge } = game.connect();
    fan.player.viewAs(judge);
    for (const target of ["everything", fan.player] as const) {
      judge.viewAs(target);
      expect(picture(fan)).toEqual(PUBLIC);
    }
    judge.viewAs(null);
    expect(picture(fan).rocks).toEqual([9, 0]);
  });
});

test("a spectator hears the player's RPCs, but not what sendTo addresses to the player", () => {
  const { game, server, fan, star, ours, theirs, picture } = startWithFan();
  picture(fan);
  theirs.name = "foe";
  for (const spy of [ours, theirs]) {
    spy.toOwner();
    spy.toOthers();
  }
  server.sendTo(star.player, () => ours.toAll());
  server.sendTo(fan.player, () => theirs.toAll());
  game.settle();
  expect(journalOf(fan.client).take(/^(spy|foe)/)).toEqual(["spy owner", "foe others", "foe all"]);
});

test("a spectator's inputs and requests do nothing, and nothing can be given to them", () => {
  const { game, server, journal, fan, star, spawnActor } = startWithFan();
  const errors = errorsOf(fan.client);
  const actor = spawnActor("a");
  const driver = server.spawnController(Driver, star.player, actor);
  game.settle();
  copyIn(fan.client, driver)!.pendingInput.push = 5;
  copyIn(fan.client, actor)!.poke("hard");
  const warnings: string[] = [];
  fan.client.on("warning", (text) => warnings.push(text));
  game.step(20);
  expect([journal.take(/poked|decides 5/), fan.client.controller(Driver)]).toEqual([[], null]);
  expect([...errors.map(({ message }) => message), ...warnings].join()).toMatch(/a spectator cannot act/);
  expect(() => server.spawnController(Driver, fan.player)).toThrow("player 3 is a spectator");
  expect(server.entities(Driver)).toEqual([driver]);
});

test("a spectator chooses whom to watch with a request for spectators, which no player can use", async () => {
  const game = createTestGame(protocol);
  const stands = game.server.spawn(Stands);
  const [star, rival, fan] = [game.connect(), game.connect(), game.connect()];
  fan.player.viewAs(star.player);
  game.settle();
  const [fans, stars] = [fan, star].map(({ client }) => client.singleton(Stands)!) as [Stands, Stands];

  await game.until(fans.follow(rival.player.id));
  await expect(game.until(fans.score())).rejects.toThrow("a spectator cannot act");
  await expect(game.until(stars.follow(rival.player.id))).rejects.toThrow("only for spectators");
  await game.until(stars.score());
  expect([fan.player.viewing, star.player.isSpectator, stands.goals]).toEqual([rival.player, false, 1]);
});

test("viewAs refuses an owner, oneself and undefined, and changes nothing", () => {
  const { fan, star, ours } = startWithFan();
  expect(() => star.player.viewAs("everything")).toThrow(/player 1 owns Spy/);
  expect(() => fan.player.viewAs(fan.player)).toThrow("cannot watch themselves");
  expect(() => fan.player.viewAs(undefined as never)).toThrow('pass a player, "everything" or null');
  expect([star.player.isSpectator, ours.ownerId, fan.player.viewing]).toEqual([false, 1, star.player]);
});

function startWithSeats(options: Pick<ServerOptions, "isSpectator"> = {}) {
  const admit = (data: unknown) => ({ data });
  const isSpectator = (admitted: unknown) => (admitted as { data: unknown }).data === "watch";
  return startGame({ limits: { maxPlayers: 1, maxSpectators: 1 }, admit, isSpectator, ...options });
}

test("a spectator gets into a full server, up to a limit of their own", () => {
  const { game, server } = startWithSeats();
  const joined: boolean[] = [];
  server.on("join", ({ isSpectator }) => joined.push(isSpectator));
  game.connect();
  expect(() => game.connect()).toThrow(/maxPlayers/);
  game.connect({ data: "watch" });
  expect(() => game.connect({ data: "watch" })).toThrow(/maxSpectators/);
  expect(joined).toEqual([false, true]);
});

test("a player who watches frees their seat, and plays again only if one is free", () => {
  const { game, server } = startWithSeats();
  const changes: boolean[] = [];
  server.on("spectate", ({ isSpectator }) => changes.push(isSpectator));
  const first = game.connect().player;
  first.viewAs("everything");
  const second = game.connect().player;
  first.viewAs(second);
  expect(() => first.viewAs(null)).toThrow("no seat is free");
  second.kick();
  first.viewAs(null);
  expect(changes).toEqual([true, false]);
});

test("nobody is admitted if isSpectator throws", () => {
  const { game, server } = startWithSeats({ isSpectator: fail });
  const errors = errorsOf(server);
  expect(() => game.connect()).toThrow("could not admit");
  expect([errors.length, server.players]).toEqual([1, []]);
});
