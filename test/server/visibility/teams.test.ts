import type { Entity } from "netgen";
import { describe, expect, test } from "vitest";
import { Actor, Bot, Driver, Spy, Waypoint } from "../../fixtures/model/schema/index.js";
import { copyIn } from "../../game.js";
import { journalOf, startGame } from "../../scenes/model.js";

function startWithTeams(sendEvery = 1) {
  const started = startGame({ sendEvery });
  const { game } = started;
  const [red, blue] = [game.connect(), game.connect()];
  [red.player.team, blue.player.team] = ["red", "blue"];
  const spawnSpy = (parent: Entity | null = null) =>
    game.server.spawn(Spy, (spy) => Object.assign(spy, { plan: 5, parent }));
  const plansSeen = (spy: Spy) => (game.settle(), [red, blue].map(({ client }) => copyIn(client, spy)!.plan));
  return { ...started, red, blue, spawnSpy, plansSeen };
}

describe.each([1, 3])("with sendEvery %i", (sendEvery) => {
  test("an entity stays in its team when its owner leaves", () => {
    const { game, server, spawnSpy, plansSeen } = startWithTeams(sendEvery);
    const [spy, mate] = [spawnSpy(), game.connect()];
    server.setOwner(spy, mate.player);
    server.setTeam(spy, "red");
    mate.client.close();
    expect([plansSeen(spy), spy.ownerId, server.teamOf(spy)]).toEqual([[5, 0], 0, "red"]);
  });

  test("its own team wins over its owner's, until null takes it back", () => {
    const { game, server, spawnSpy, plansSeen } = startWithTeams(sendEvery);
    const [spy, { player }] = [spawnSpy(), game.connect()];
    player.team = "blue";
    server.setOwner(spy, player);
    server.setTeam(spy, "red");
    expect(plansSeen(spy)).toEqual([5, 0]);
    server.setTeam(spy, null);
    expect([plansSeen(spy), server.teamOf(spy)]).toEqual([[0, 5], "blue"]);
  });

  test("a player who changes sides loses and gains the teams' entities", () => {
    const { game, server, red, blue } = startWithTeams(sendEvery);
    server.setTeam(server.spawn(Waypoint), "red");
    const counts = () => (game.settle(), [red, blue].map(({ client }) => client.entities(Waypoint).length));
    expect(counts()).toEqual([1, 0]);
    [red.player.team, blue.player.team] = ["blue", "red"];
    expect(counts()).toEqual([0, 1]);
  });

  test("a bot hands its team to its pawn and the pawn's children, for as long as it has the pawn", () => {
    const { server, spawnActor, spawnSpy, plansSeen } = startWithTeams(sendEvery);
    const pawn = spawnActor("pawn");
    const [spy, bot] = [spawnSpy(pawn), server.spawnController(Bot, null, pawn)];
    server.setTeam(bot, "blue");
    expect(plansSeen(spy)).toEqual([0, 5]);
    bot.possess(null);
    expect(plansSeen(spy)).toEqual([0, 0]);
  });
});

test("a passenger does not take the team of the car", () => {
  const { server, blue, spawnActor, spawnSpy, plansSeen } = startWithTeams();
  const [car, passenger] = [spawnActor("car"), spawnActor("passenger")];
  server.setTeam(car, "red");
  server.spawnController(Driver, blue.player, passenger);
  passenger.parent = car;
  expect(plansSeen(spawnSpy(passenger))).toEqual([0, 5]);
});

test("a team's RPC reaches the team that the entity had at the call, and one that dies with its bot", () => {
  const { game, server, red, blue, spawnActor, spawnSpy, plansSeen } = startWithTeams();
  const pawn = spawnActor("pawn");
  const spy = spawnSpy(pawn);
  const bot = server.spawnController(Bot, null, pawn);
  server.setTeam(bot, "red");
  plansSeen(spy);
  spy.toTeam();
  server.setTeam(bot, "blue");
  spy.name = "late";
  pawn.destroy();
  game.settle();
  expect([red, blue].map(({ client }) => journalOf(client).take(/ team/).length)).toEqual([1, 0]);
});

test("a controller that is the child of its own pawn has no team from it", () => {
  const { server, spawnActor } = startWithTeams();
  server.setTeam(server.spawn(Actor), "red");
  const pawn = spawnActor("pawn");
  server.spawnController(Bot, null, pawn).parent = pawn;
  expect(server.teamOf(pawn)).toBe(null);
});

test.each([NaN, {}, true])("%s is refused as a team", (team) => {
  const { server, spawnSpy } = startWithTeams();
  expect(() => server.setTeam(spawnSpy(), team as number)).toThrow(/setTeam: the team of Spy.* must be a string/);
});
