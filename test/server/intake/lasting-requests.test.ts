/** Requests across the end of a link, of a page and of a server. */
import { describe, expect, test } from "vitest";
import { Board } from "../../fixtures/hostile/schema/index.js";
import { startGunner } from "../../prediction/gunner.js";
import { memoryStorage } from "../../memory-storage.js";
import { createSite } from "../../saves/returning.js";
import { SECOND, letHandlersReply, outcomeOf } from "../../game.js";
import { boardOf, startGame } from "../../scenes/hostile.js";

const upTo = (length: number) => Array.from({ length }, (_, i) => i);

describe("a request that returns nothing", () => {
  test.each([0, 1, 2, 3, 12])("runs once if the link breaks %i ticks after it", (ticks) => {
    const { game, link, gunner, own, wait, errors } = startGunner();
    own.move(1);
    game.step(ticks);
    link.cut();
    own.move(2);
    wait(2);
    own.move(3);
    wait(1);
    expect([gunner.moves, errors]).toEqual([[1, 2, 3], []]);
  });

  test("runs once if it still waited for its tick when the client came back", () => {
    const { game, link, gunner, own, wait } = startGunner({}, { tickRate: 4, limits: { maxRequestsPerSecond: 400 } });
    for (const step of upTo(400)) own.move(step);
    game.step();
    link.cut();
    wait(5);
    expect(gunner.moves).toEqual(upTo(400));
  });

  test("at a rate near the limit costs no connection when a short break bunches it up", () => {
    const { game, link, client, gunner, own, wait } = startGunner({}, { limits: { maxRequestsPerSecond: 32 } });
    for (const step of upTo(150)) {
      if (step % 50 === 20) link.cut();
      own.move(step);
      game.step();
    }
    wait(1);
    expect([client.status, gunner.moves]).toEqual(["connected", upTo(150)]);
  });

  test("is reported if the player is gone, with whether it may have run", () => {
    const { link, player, own, wait, errors } = startGunner();
    own.move(1);
    wait(1);
    own.move(2);
    link.cut();
    own.move(3);
    player.kick();
    wait(2);
    expect(errors).toMatchObject([
      { code: "disconnected", message: expect.stringContaining("move() may or may not have run") },
      { code: "disconnected", message: expect.stringContaining("move() did not run") },
    ]);
  });

  test("is not reported if it has run, even as the cause of a kick", () => {
    const { client, own, wait, errors } = startGunner();
    own.move(1);
    wait(0.1);
    own.resign();
    wait(1);
    expect([client.status, errors]).toEqual(["closed", []]);
  });

  test.each([
    [true, [1], 0],
    [false, [], 1],
  ])("before close() runs or is reported, when having a link is %s", (hasLink, moves, errorCount) => {
    const { client, link, gunner, own, wait, errors } = startGunner();
    if (!hasLink) link.cut();
    own.move(1);
    client.close();
    wait(1);
    expect([gunner.moves, errors.length]).toEqual([moves, errorCount]);
  });

  test("is refused once too many wait for a link, and all the others run", () => {
    const { link, gunner, own, wait, errors } = startGunner();
    link.configure({ loss: 1 });
    link.cut();
    for (const step of upTo(5000)) own.move(step);
    wait(6);
    link.configure({ loss: 0 });
    wait(6);
    expect(errors[0]).toMatchObject({ code: "refused" });
    expect(gunner.moves).toEqual(upTo(5000 - errors.length));
  });
});

describe("a promise", () => {
  test("gets the reply of a handler that finishes while the player is away, or after they are back", async () => {
    const game = startGame();
    const { client, link } = game.join({ latencyMs: 40 });
    const replies = Promise.all([boardOf(client).wait(), boardOf(client).wait()]);
    game.step(5);
    link.cut();
    game.board.waiting[0]!();
    await letHandlersReply();
    game.step(2 * SECOND);
    game.board.waiting[1]!();
    await game.until(replies);
    expect(game.board.waiting).toHaveLength(2);
  });

  test("outlasts a link that dies in silence, which takes longer to notice than a reply may take", async () => {
    const game = startGame();
    const { client, link } = game.join();
    link.configure({ loss: 1 });
    const reply = outcomeOf(boardOf(client).post(1));
    game.step(20 * SECOND);
    link.configure({ loss: 0 });
    expect([await game.until(reply), game.board.heard]).toEqual([1, [1]]);
  });

  test("is rejected when the grace period is over", async () => {
    const game = startGame();
    const { client, link } = game.join();
    link.configure({ loss: 1 });
    link.cut();
    expect(await game.until(outcomeOf(boardOf(client).post(1)))).toBe("disconnected");
  });

  test("that was made without a link is not lost with an overflowed backlog", async () => {
    const game = startGame({ limits: { maxBacklogBytes: 500 } });
    const { client, link, seen } = game.join({ latencyMs: 40 });
    link.cut();
    const reply = outcomeOf(boardOf(client).post(1));
    for (const serial of upTo(200)) game.board.announce(serial, "");
    expect([await game.until(reply), seen.resyncs]).toEqual([1, [true]]);
  });
});

test("a reloaded page counts its requests anew, and they too outlast a link", async () => {
  const [site, storage] = [createSite(), memoryStorage()];
  const { heard } = site.start().entities(Board)[0]!;
  const first = site.open({ storage });
  for (const serial of [1, 2, 3]) void outcomeOf(first.board().post(serial));
  site.step();
  first.unload();
  const second = site.open({ storage });
  void outcomeOf(second.board().post(4));
  second.link.cut();
  site.step(2 * SECOND);
  expect(heard).toEqual([1, 2, 3, 4]);
});

test("a server that restarts from a save gets no request again, and the client learns which did not run", async () => {
  const site = createSite();
  const { server, persistence } = await site.startPersisting();
  const page = site.open();
  const messageOf = (serial: number) =>
    page
      .board()
      .post(serial)
      .catch((error: Error) => error.message);
  const sent = messageOf(1);
  page.link.cut();
  const unsent = messageOf(2);
  server.close();
  await persistence.close();
  const { heard } = (await site.startPersisting()).server.entities(Board)[0]!;
  site.step(3 * SECOND);
  expect([await sent, await unsent]).toEqual([
    "post() may or may not have run: the server has restarted from a save.",
    "post() did not run: the server has restarted from a save.",
  ]);
  void messageOf(3);
  page.link.cut();
  site.step(2 * SECOND);
  expect(heard).toEqual([3]);
});
