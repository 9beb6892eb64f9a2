import { setImmediate } from "node:timers/promises";
import { describeDisconnect } from "netgen";
import { afterEach, describe, expect, test, vi } from "vitest";
import type { SimulatedLink } from "../../../runtime/testing/test-link.js";
import { Pad, Ship, Target } from "../../fixtures/writes/schema/index.js";
import { SECOND, outcomeOf, warningsOf } from "../../game.js";
import { start } from "../../scenes/writes.js";

const RED_WINS = { code: "finished", message: "Red wins." };

afterEach(() => void vi.useRealTimers());

function createGate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}

/** A scene in which the player's request has started, and runs `handler`. */
function startHandler(handler: (scene: ReturnType<typeof start>) => Promise<void>) {
  const scene = start({ latencyMs: 40 });
  scene.pad.onAsk = () => handler(scene);
  const reply = outcomeOf(scene.client.controller(Pad)!.ask());
  scene.game.step(5);
  return { ...scene, reply };
}

test("players leave with the reason finished, and keep the entities for a result screen", async () => {
  const { game, server, client, chest, seen } = start({ latencyMs: 40 });
  const reasons: unknown[] = [];
  server.on("leave", (_, reason) => reasons.push(reason));
  chest.scored((chest.score = 7));
  await server.finish("Red wins.");
  expect([server.players, reasons]).toEqual([[], [RED_WINS]]);
  game.step(SECOND);
  client.update();
  expect([client.status, client.disconnectReason]).toEqual(["closed", RED_WINS]);
  expect(describeDisconnect(client.disconnectReason)).toBe("The match is over.");
  expect([seen.score, seen.calls, client.controller(Pad)!.pawn!.isDestroyed]).toEqual([7, [[7, 7]], false]);
});

test("from an update, the rest of that tick runs and no later one does", () => {
  const { game, server, client, chest, seen } = start();
  const target = server.spawn(Target);
  server.addLocal({
    update: () => void (target.age === 3 && server.finish("Red wins.")),
    lateUpdate: () => chest.scored(++chest.score),
  });
  game.step(SECOND);
  expect(client.disconnectReason).toEqual(RED_WINS);
  expect([target.age, client.entities(Target)[0]!.age, seen.calls.length]).toEqual([4, 4, 4]);
});

test("a later finish or close joins the first", async () => {
  const { game, server, client } = start();
  const first = server.finish("Red wins.");
  server.close();
  await Promise.all([first, server.finish("Blue wins.")]);
  game.step();
  expect(client.disconnectReason).toEqual(RED_WINS);
});

test("what was predicted beyond the end is taken back, in fields and in views", async () => {
  const { game, server, client, player, pad } = start({ latencyMs: 200 });
  const target = server.spawn(Target);
  server.setOwner(target, player);
  client.controller(Pad)!.pendingInput.fire = true;
  game.step(2 * SECOND);
  const [ship, mine] = [client.entities(Ship)[0]!, client.entities(Target)[0]!];
  const { shots } = pad.pawn!;
  expect(ship.shots).toBeGreaterThan(shots);
  await server.finish();
  game.step(SECOND);
  expect([ship.shots, mine.age, client.view(mine).position.x]).toEqual([shots, target.age, target.position.x]);
});

describe.each(["stream", "datagram"] as const)("on a %s link", (kind) => {
  test.each([1, 3])("the result ends a long silence, with sendEvery %i", async (sendEvery) => {
    const { game, server, client, connection, chest, seen } = start({ kind, latencyMs: 60 }, { sendEvery });
    game.step(10 * SECOND);
    expect(client.stats.isQuiet).toBe(true);
    connection.link.configure({ loss: 0.5 });
    chest.scored((chest.score = 7));
    await server.finish("Red wins.");
    game.step(5 * SECOND);
    expect([client.disconnectReason, seen.score, seen.calls]).toEqual([RED_WINS, 7, [[7, 7]]]);
  });

  test.each([1, 2, 3, 4])("the result survives loss, a budget and a bottleneck, with seed %i", async (seed) => {
    const { game, server, client, player, connection, chest, seen } = start({ kind, latencyMs: 60 }, { seed });
    const crowd = Array.from({ length: 100 }, () => server.spawn(Target));
    game.settle();
    player.setBudget({ bytes: 200 });
    connection.link.configure({ loss: 0.3, jitterMs: 40, duplicates: 0.1, bottleneckBytesPerSecond: 3000 });
    for (let i = 1; i <= 2 * SECOND; i++) {
      chest.scored((chest.score = i));
      game.step();
    }
    await server.finish("Red wins.");
    game.step(10 * SECOND);
    expect(client.disconnectReason).toEqual(RED_WINS);
    expect(seen.calls.map(([told]) => told)).toEqual(Array.from({ length: 2 * SECOND }, (_, i) => i + 1));
    const shown = client.entities(Target).map((each) => [each.age, client.view(each).position.x]);
    expect(shown).toEqual(crowd.map(({ age, position }) => [age, position.x]));
  });
});

describe("a running handler", () => {
  test("is waited for while the world stands still, and its reply and its writes arrive", async () => {
    const database = createGate();
    const { game, server, client, seen, reply } = startHandler(async ({ chest }) => {
      await database.opened;
      chest.score = 7;
    });
    const target = server.spawn(Target);
    const finished = server.finish("Red wins.");
    const late = outcomeOf(client.controller(Pad)!.ask());
    await setImmediate();
    game.step(5 * SECOND);
    expect([client.status, target.age, await late]).toEqual(["connected", 0, "refused"]);
    expect(() => game.connect()).toThrow("The match is over.");
    database.open();
    await finished;
    game.step(5);
    expect([await reply, seen.score, client.disconnectReason]).toEqual([undefined, 7, RED_WINS]);
  });

  test.each<[string, number, (finish: () => Promise<void>) => Promise<unknown>]>([
    ["at once", 0, (finish) => finish()],
    ["after an await", 1000, (finish) => Promise.resolve().then(finish)],
    ["from a timer", 1010, (finish) => new Promise((resolve) => setTimeout(() => resolve(finish()), 10))],
    ["twice, in a race", 1000, (finish) => Promise.resolve().then(() => Promise.race([finish(), finish()]))],
  ])("can await finish %s, and still replies", async (_how, delayMs, surrender) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const { game, server, client, seen, reply } = startHandler(async ({ server, chest }) => {
      await surrender(() => server.finish("Red wins."));
      chest.score = 7;
    });
    const warnings = warningsOf(server);
    await vi.advanceTimersByTimeAsync(delayMs);
    game.step(5);
    expect([client.disconnectReason, seen.score, warnings]).toEqual([RED_WINS, 7, []]);
    expect(await reply).toBeUndefined();
  });

  test.each([
    ["between ticks", 900, 0],
    ["between ticks", 9000, 1],
    ["in a tick", 9000, 0],
  ])("is not cut short by a finish %s if it takes %i ms", async (when, handlerMs, playersAfter) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const { game, server, client, seen, reply } = startHandler(async ({ chest }) => {
      await new Promise((resolve) => setTimeout(resolve, handlerMs));
      chest.score = 7;
    });
    let counted: Promise<number> | undefined;
    const finish = () => void (counted ??= server.finish("Red wins.").then(() => server.players.length));
    if (when === "in a tick") server.addLocal({ update: finish });
    else finish();
    game.step();
    await vi.advanceTimersByTimeAsync(handlerMs);
    game.step(5);
    expect([await counted, await reply, seen.score]).toEqual([playersAfter, undefined, 7]);
    expect(client.disconnectReason).toEqual(RED_WINS);
  });

  test("that hands the promise on gives one for the whole end", async () => {
    let playersAfter!: Promise<number>;
    startHandler(async ({ server }) => void (playersAfter = server.finish().then(() => server.players.length)));
    expect(await playersAfter).toBe(0);
  });

  test("that never returns holds the end up for 10 seconds, with a warning", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const { server } = startHandler(() => new Promise(() => {}));
    const warnings = warningsOf(server);
    void server.finish();
    await vi.advanceTimersByTimeAsync(9999);
    expect(server.players).toHaveLength(1);
    await vi.advanceTimersByTimeAsync(1);
    expect([server.players, warnings]).toEqual([[], [expect.stringContaining("10000 ms after finish()")]]);
  });
});

test("a player who was away hears of the end when they are back, and a stranger does not get its message", async () => {
  const { game, server, client, connection } = start();
  connection.link.configure({ loss: 1 });
  connection.link.cut();
  game.step(SECOND);
  await server.finish("Red wins.");
  connection.link.configure({ loss: 0 });
  game.step(5 * SECOND);
  expect([client.status, client.disconnectReason]).toEqual(["closed", RED_WINS]);
  expect(() => game.connect()).toThrow("Could not connect: The match is over.");
});

test("a leave listener can await finish", async () => {
  const { game, server, client } = start();
  const other = game.connect().client;
  const ends: Promise<void>[] = [];
  server.on("leave", () => ends[ends.push(server.finish("Red wins.")) - 1]);
  client.close();
  game.step(3);
  await Promise.all(ends);
  expect([ends.length, other.disconnectReason]).toEqual([2, RED_WINS]);
});

test("a link stays open for a slow client, and no longer than limits.timeoutMs", async () => {
  const { game, server, connection } = start();
  const close = vi.spyOn((connection.link as SimulatedLink).pipes!.toClient, "close");
  connection.link.configure({ loss: 1 });
  await server.finish();
  game.step(15 * SECOND);
  expect(close).not.toHaveBeenCalled();
  game.step();
  expect(close).toHaveBeenCalledOnce();
});
