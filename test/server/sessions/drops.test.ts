import { describe, expect, test } from "vitest";
import { Pilot } from "../../fixtures/hostile/schema/index.js";
import { hello, rawClient } from "../../wire/peers.js";
import { SECOND } from "../../game.js";
import { type Game, startGame } from "../../scenes/hostile.js";

function eventsOf({ server }: Game) {
  const events: string[] = [];
  server.on("join", ({ id }) => events.push(`join ${id}`));
  server.on("drop", ({ id, isConnected }, { code }) => events.push(`drop ${id} ${code}, connected: ${isConnected}`));
  server.on("resume", ({ id, isConnected }) => events.push(`resume ${id}, connected: ${isConnected}`));
  server.on("leave", ({ id }, { code }) => events.push(`leave ${id} ${code}`));
  return events;
}

describe("drop and resume", () => {
  const THERE_AND_BACK = ["join 1", "drop 1 lost, connected: false", "resume 1, connected: true"];

  test("a cut link is one drop and one resume", () => {
    const game = startGame();
    const events = eventsOf(game);
    game.join({ latencyMs: 40 }).link.cut();
    game.step(2 * SECOND);
    expect(events).toEqual(THERE_AND_BACK);
  });

  test("a player who returns before the server has noticed gets both at once", () => {
    const game = startGame();
    const events = eventsOf(game);
    const { token } = rawClient(game).say(hello());
    rawClient(game).say(hello({ token }));
    expect(events).toEqual(THERE_AND_BACK);
  });

  test("a silent player drops, and leaves when the grace period ends", () => {
    const game = startGame({ limits: { timeoutMs: 1000, graceMs: 1000 } });
    const events = eventsOf(game);
    rawClient(game).say(hello());
    game.step(3 * SECOND);
    expect(events).toEqual(["join 1", "drop 1 timeout, connected: false", "leave 1 timeout"]);
  });

  test("a player who gets no grace period only leaves", () => {
    const game = startGame({ limits: { graceMs: 0 } });
    const events = eventsOf(game);
    game.join().link.cut();
    game.join().client.close();
    game.step(SECOND);
    expect(events.toSorted()).toEqual(["join 1", "join 2", "leave 1 lost", "leave 2 closed"]);
  });

  test("a link that fails on the welcome joins before it drops", () => {
    const game = startGame();
    const events = eventsOf(game);
    const link = rawClient(game);
    link.send = () => {
      throw new Error("broken");
    };
    link.say(hello());
    expect(events).toEqual(["join 1", "drop 1 lost, connected: false"]);
  });

  test("a player whom a drop listener kicks cannot resume", () => {
    const game = startGame();
    const events = eventsOf(game);
    game.server.on("drop", (player) => player.kick());
    const { token } = rawClient(game).say(hello());
    expect(rawClient(game).say(hello({ token })).reason?.code).toBe("kicked");
    expect(events).toEqual(["join 1", "drop 1 lost, connected: false", "leave 1 kicked"]);
  });

  test.each(["drop", "resume"] as const)("an error in a %s listener names the player", (event) => {
    const game = startGame();
    const culprits: unknown[] = [];
    game.server.on("error", (error) => culprits.push(error.player));
    game.server.on(event, () => {
      throw new Error("oops");
    });
    const { link, player, client } = game.join();
    link.cut();
    game.step(2 * SECOND);
    expect(culprits).toEqual([player]);
    expect(client.status).toBe("connected");
  });
});

describe("a silent player's input", () => {
  function walkAndFallSilent(limits: { inputHoldMs?: number }) {
    const game = startGame({ limits });
    const { client, link } = game.join();
    client.controller(Pilot)!.pendingInput.moveX = 1;
    game.step(2 * SECOND);
    const { currentInput } = [...game.server.entities(Pilot)][0]!;
    const lead = client.tick - game.server.tick;
    link.configure({ loss: 1 });
    game.step(lead);
    return { game, link, currentInput };
  }

  test("is held by default", () => {
    const { game, currentInput } = walkAndFallSilent({});
    game.step(10 * SECOND);
    expect(currentInput.moveX).toBe(1);
  });

  test("returns to its defaults after inputHoldMs, until inputs come again", () => {
    const { game, link, currentInput } = walkAndFallSilent({ inputHoldMs: 500 });
    game.step(SECOND / 2);
    expect(currentInput.moveX).toBe(1);
    game.step();
    expect(currentInput.moveX).toBe(0);
    link.configure({ loss: 0 });
    game.step(5 * SECOND);
    expect(currentInput.moveX).toBe(1);
  });
});
