import { type Link, RequestError } from "netgen";
import { type BotOptions, type BotReport, runBots } from "netgen/node";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../fixtures/network/generated/index.js";
import { Walker, WalkerController } from "../fixtures/network/schema/walker.js";
import { type GameOptions, createGame } from "../scenes/network.js";
import { departuresFrom, serve, until } from "../transports/helpers.js";
import { linkPair } from "../scenes/timed.js";

type Client = ReturnType<typeof createClient>;

function walk(client: Client) {
  const controller = client.controller(WalkerController);
  if (controller) controller.pendingInput.walking = true;
}

/** A server and its bots on fake timers. Messages take 20 ms each way. */
function start(gameOptions?: GameOptions) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const server = createGame(gameOptions);
  const tick = () => void setTimeout(tick, Math.ceil(server.update()));
  tick();
  const delayed = (link: Link): Link => ({
    ...link,
    send: (bytes) => void setTimeout(() => link.send(bytes), 20),
    close: () => void setTimeout(() => link.close(), 20),
  });
  const links: Link[] = [];
  const connector = () => {
    const [serverEnd, clientEnd] = linkPair().map(delayed);
    links.push(serverEnd!);
    server.accept(serverEnd!);
    return clientEnd!;
  };
  const progress: BotReport[] = [];
  const run = async (options: Partial<BotOptions<Client>>) => {
    const defaults = { url: () => connector, createClient: () => createClient(), count: 3, seconds: 3 };
    const summary = runBots({ ...defaults, onProgress: (report) => progress.push(report), ...options });
    await Promise.allSettled([summary, vi.advanceTimersByTimeAsync(8000)]);
    return summary;
  };
  return { server, links, progress, run, departures: departuresFrom(server) };
}

test("bots join at the given rate, play, report each second and leave", async () => {
  const names: unknown[] = [];
  const { server, progress, run, departures } = start({ admit: (data) => names.push(data) });
  const steps: number[] = [];
  server.onDespawn(Walker, (walker) => steps.push(walker.confirmedSteps));
  const summary = await run({ count: 4, joinsPerSecond: 1.25, data: (index) => `bot ${index}`, onFrame: walk });
  expect(names).toEqual(["bot 0", "bot 1", "bot 2", "bot 3"]);
  expect(progress.map(({ connected }) => connected)).toEqual([2, 3, 4, 4, 4, 4]);
  expect(progress.map(({ joined }) => joined)).toEqual([2, 1, 1, 0, 0, 0]);
  expect(Math.min(...steps)).toBeGreaterThan(75);
  expect(departures.map(({ code }) => code)).toEqual(Array(4).fill("closed"));
  expect(summary).toMatchObject({ connected: 4, joined: 4, failed: 0, disconnected: 0, drops: 0 });
  expect(summary.problems).toEqual({});
  expect(summary.seconds).toBeCloseTo(5.4, 0);
  expect(summary.roundTripMs.median).toBeGreaterThan(35);
  expect(summary.roundTripMs.median).toBeLessThan(50);
  expect(summary.joinMs.median).toBeGreaterThanOrEqual(40);
  expect(summary.bytesReceived / server.stats.bytesSent).toBeCloseTo(1, 1);
});

test("the summary tells refusals, kicks and lost links apart", async () => {
  const { server, links, run } = start({
    admit(index) {
      if (Number(index) >= 3) throw new RequestError("Full.");
      return true;
    },
  });
  setTimeout(() => server.players[0]!.kick("Bye."), 1000);
  setTimeout(() => links[1]!.close(), 1000);
  const summary = await run({ count: 5, data: (index) => index });
  expect(summary).toMatchObject({ connected: 2, joined: 3, failed: 2, disconnected: 1, drops: 1 });
  expect(summary.problems).toEqual({ "refused: Full.": 2, "kicked: Bye.": 1 });
});

test("a run in which no bot gets in ends at once, and prints why", async () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const url = () => () => Promise.reject(new Error("No route."));
  const summary = await start().run({ url, seconds: Infinity, onProgress: undefined });
  expect(summary).toMatchObject({ joined: 0, failed: 3 });
  expect(log.mock.calls.join()).toMatch(/^0 of 3 bots connected.*\n {2}3 x .*No route/);
});

test("a bot that still waits at the end has failed, and so has one whose data cannot be sent", async () => {
  const { run } = start({ admit: () => new Promise(() => {}) });
  const summary = await run({ count: 2, data: (index) => (index ? 1n : 0) });
  expect(summary.failed).toBe(2);
  expect(Object.keys(summary.problems).join()).toMatch(/BigInt.*The run ended before/);
});

test("a signal ends the run with a summary", async () => {
  const stop = new AbortController();
  const { run, departures } = start();
  setTimeout(() => stop.abort(), 1500);
  const summary = await run({ seconds: Infinity, signal: stop.signal });
  expect(summary.seconds).toBeCloseTo(1.5, 1);
  expect(departures).toHaveLength(3);
});

test("an error in the script ends the run, and no bot stays behind", async () => {
  const { server, run } = start();
  const onFrame = (_client: Client, index: number) => expect(index, "the script").toBeLessThan(2);
  await expect(run({ onFrame })).rejects.toThrow("the script");
  expect(server.players).toEqual([]);
});

test("errors in game code are counted, and the list of problems has an end", async () => {
  let thrown = 0;
  const update = () => {
    throw new Error(`number ${thrown++}`);
  };
  const { problems } = await start().run({ createClient: () => createClient({ locals: () => [{ update }] }) });
  expect(Object.keys(problems)).toHaveLength(21);
  expect(problems).toMatchObject({ "error: number 0": 1, "Other problems": thrown - 20 });
});

test.each([{ url: undefined }, { url: "game" }, { count: 0 }, { seconds: NaN }, { frameRate: 0 }])(
  "%o is refused",
  async (options) => {
    await expect(start().run(options)).rejects.toThrow(`runBots: ${Object.keys(options)[0]} must be`);
  },
);

test("bots play over real sockets", async () => {
  const { server, url, departures } = await serve();
  const stop = new AbortController();
  const options = { url, createClient: () => createClient(), count: 3, seconds: Infinity, signal: stop.signal };
  const summary = runBots({ ...options, onFrame: walk, onProgress: () => {} });
  await until(() => server.entities(Walker).filter(({ confirmedSteps }) => confirmedSteps > 0).length === 3);
  stop.abort();
  expect(await summary).toMatchObject({ joined: 3, failed: 0 });
  await until(() => departures.length === 3);
});
