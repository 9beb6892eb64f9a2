import { setImmediate } from "node:timers/promises";
import { describeDisconnect } from "netgen";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { SimulatedLink } from "../../../runtime/testing/test-link.js";
import { Pad, Ship, Target } from "../../fixtures/writes/schema/index.js";
import { SECOND, outcomeOf, warningsOf } from "../../game.js";
import { start } from "../../scenes/writes.js";

const RED_WINS = { code: "finished", message: "Red wins." };

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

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

  describe.each(["on a server", "in a page"])("%s", (where) => {
    type Scene = ReturnType<typeof start>;
    const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

    beforeEach(() => {
      vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
      if (where === "in a page") vi.spyOn(process, "getBuiltinModule").mockReturnValue(undefined);
    });

    /** Each handler runs for a request of its own. */
    function startHandlers(...handlers: ((scene: Scene, finish: () => Promise<void>) => Promise<unknown>)[]) {
      const scene = start({ latencyMs: 40 });
      const { server, pad, client, game } = scene;
      const finish = () => (where === "in a page" ? pad.world.server! : server).finish("Red wins.");
      const waiting = [...handlers];
      pad.onAsk = async () => void (await waiting.shift()!(scene, finish));
      const replies = Promise.all(handlers.map(() => outcomeOf(client.controller(Pad)!.ask())));
      const warnings = warningsOf(server);
      game.step(5);
      return { ...scene, replies, warnings };
    }

    const pay = async ({ chest }: Scene) => void (await sleep(9000), (chest.score = 7));

    const ways: [string, (finish: () => Promise<void>) => Promise<unknown>][] = [
      ["at once", (finish) => finish()],
      ["after an await", (finish) => Promise.resolve().then(finish)],
      ["from a timer", (finish) => new Promise((resolve) => setTimeout(() => resolve(finish()), 10))],
      ["twice, in a race", (finish) => sleep(10).then(() => Promise.race([finish(), finish()]))],
      ["with a catch", (finish) => sleep(10).then(() => finish().catch(String))],
      ["with a finally", (finish) => sleep(10).then(() => finish().finally(String))],
    ];

    test.each(ways)("can await finish %s, with no delay, and still replies", async (_how, surrender) => {
      const { game, client, seen, replies, warnings } = startHandlers(async ({ chest }, finish) => {
        await surrender(finish);
        chest.score = 7;
      });
      await vi.advanceTimersByTimeAsync(10);
      game.step(5);
      expect([client.disconnectReason, seen.score, warnings]).toEqual([RED_WINS, 7, []]);
      expect(await replies).toEqual([undefined]);
    });

    test.each(ways)("that awaits finish %s goes on only after a slow one", async (_how, surrender) => {
      const scores: number[] = [];
      const { game, client, replies, warnings } = startHandlers(pay, async ({ chest }, finish) => {
        await surrender(finish);
        scores.push(chest.score);
      });
      await vi.advanceTimersByTimeAsync(9000);
      game.step(5);
      expect([scores, client.disconnectReason, warnings]).toEqual([[7], RED_WINS, []]);
      expect(await replies).toEqual([undefined, undefined]);
    });

    test("that calls finish without waiting for it is waited for like any other", async () => {
      const scores: number[] = [];
      const count = async ({ chest }: Scene, finish: () => Promise<void>) => {
        await sleep(10);
        await finish();
        scores.push(chest.score);
      };
      const { server } = startHandlers(count, (scene, finish) => (void finish().catch(String), pay(scene)));
      await vi.advanceTimersByTimeAsync(9000);
      expect([scores, server.players]).toEqual([[7], []]);
    });

    test("that is not async can return the promise of finish", async () => {
      const { game, server, client, pad } = start({ latencyMs: 40 });
      const warnings = warningsOf(server);
      pad.onAsk = () => server.finish();
      void outcomeOf(client.controller(Pad)!.ask());
      game.step(5);
      await vi.advanceTimersByTimeAsync(0);
      expect([server.players, warnings]).toEqual([[], []]);
    });

    test("that only adds a finally to the promise is over before that runs", async () => {
      const scores: number[] = [];
      startHandlers((scene, finish) => (void finish().finally(() => scores.push(scene.chest.score)), pay(scene)));
      await vi.advanceTimersByTimeAsync(9000);
      expect(scores).toEqual([7]);
    });

    test("and another can both await finish", async () => {
      const surrender = (ms: number) => (_: Scene, finish: () => Promise<void>) => sleep(ms).then(finish);
      const { server, warnings } = startHandlers(surrender(10), surrender(20));
      await vi.advanceTimersByTimeAsync(20);
      expect([server.players, warnings]).toEqual([[], []]);
    });

    test.each(["between ticks", "in a tick"])("is over before a finish %s resolves", async (when) => {
      const { game, server, client, chest, seen, replies } = startHandlers(pay);
      let counted: Promise<number[]> | undefined;
      const finish = async () => (await server.finish("Red wins."), [chest.score, server.players.length]);
      if (when === "in a tick") server.addLocal({ update: () => void (counted ??= finish()) });
      else counted = finish();
      game.step();
      await vi.advanceTimersByTimeAsync(9000);
      game.step(5);
      expect([await counted, await replies, seen.score]).toEqual([[7, 0], [undefined], 7]);
      expect(client.disconnectReason).toEqual(RED_WINS);
    });
  });

  test("that hands the promise on gives one for the whole end", async () => {
    let playersAfter!: Promise<number>;
    startHandler(async ({ server }) => void (playersAfter = server.finish().then(() => server.players.length)));
    expect(await playersAfter).toBe(0);
  });

  test("can await a promise of finish that other code has got", async () => {
    const gate = createGate();
    const { server } = startHandler(() => gate.opened.then(() => finished));
    const finished = server.finish();
    gate.open();
    await setImmediate();
    expect(server.players).toEqual([]);
  });

  test("of another server is no handler of the one that it finishes", async () => {
    const database = createGate();
    const match = startHandler(() => database.opened);
    let isTold = false;
    startHandler(() => match.server.finish().then(() => void (isTold = true)));
    await setImmediate();
    expect(isTold).toBe(false);
    database.open();
    await setImmediate();
    expect(isTold).toBe(true);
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
