import { setImmediate as nextTurn } from "node:timers/promises";
import { listen } from "netgen/node";
import { persist } from "netgen/saves";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient, createServer } from "../fixtures/bank-1/generated/index.js";
import { Hero, Pad, shop } from "../fixtures/bank-1/schema/index.js";
import { createGame } from "../scenes/network.js";
import { LOOPBACK, play, serve, until } from "./helpers.js";

function gate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}

test.each(["at the close", "earlier"])("closing waits for an async leave listener that began %s", async (when) => {
  const { server, listener, url } = await serve();
  const { opened, open } = gate();
  const order: string[] = [];
  server.on("error", (error) => order.push(String(error.cause)));
  server.on("leave", () => Promise.reject("failed"));
  server.on("leave", () => opened.then(() => void order.push("written")));
  const player = await play(url);
  if (when === "earlier") server.players[0]!.kick();
  const closed = listener.close().then(() => order.push("closed"));
  await player.ended();
  for (let turn = 0; turn < 50; turn++) await nextTurn();
  open();
  await closed;
  expect(order).toEqual(["failed", "written", "closed"]);
});

test("a leave listener can close the listener and await that", async () => {
  const { server, listener, url } = await serve();
  const warnings = vi.fn();
  const { opened, open } = gate();
  server.on("warning", warnings);
  server.on("leave", () => listener.close().then(open));
  (await play(url)).client.close();
  await opened;
  expect(warnings).not.toHaveBeenCalled();
});

test("closing waits for the last save, which holds the player", async () => {
  const server = createGame();
  const { opened, open } = gate();
  const store = new Map<string, string>();
  await persist(server, { store });
  vi.spyOn(store, "set").mockImplementation(
    (key, text) => opened.then(() => Map.prototype.set.call(store, key, text)) as never,
  );
  const listener = await listen(server, { port: 0, host: LOOPBACK });
  const { client } = await play(listener.url);
  const closed = listener.close().then(() => store.get("world"));
  await until(() => client.status === "reconnecting");
  for (let turn = 0; turn < 50; turn++) await nextTurn();
  open();
  expect(await closed).toContain("tokenHash");
});

test("with no persist, closing waits for a request's handler too", async () => {
  const server = createServer();
  server.on("join", (player) => server.spawnController(Pad, player, server.spawn(Hero)));
  const { opened, open } = gate();
  const pay = vi.spyOn(shop, "pay").mockReturnValue(opened);
  const [listener, client] = [await listen(server, { port: 0, host: LOOPBACK }), createClient()];
  const frames = setInterval(() => client.update(), 10);
  onTestFinished(() => (clearInterval(frames), pay.mockRestore()));
  await client.connect(listener.url);
  const [hero] = server.entities(Hero);
  client
    .entities(Hero)[0]
    .buy()
    .catch(() => {});
  await until(() => pay.mock.calls.length > 0);
  const closed = listener.close().then(() => hero.gold);
  await until(() => client.status === "closed");
  for (let turn = 0; turn < 50; turn++) await nextTurn();
  open();
  expect(await closed).toBe(100);
});

test("a listener whose server has lost its key closes", async () => {
  const [server, store] = [createGame(), new Map<string, string>()];
  server.on("error", () => {});
  const saves = await persist(server, { store, leaseMs: 60 });
  const listener = await listen(server, { port: 0, host: LOOPBACK });
  const close = vi.spyOn(listener, "close");
  store.set("world.lease", '{"term":2}');
  const error = await saves.lost;
  await expect(close.mock.results[0].value).rejects.toBe(error);
  await expect(fetch(listener.url.replace("ws:", "http:"))).rejects.toThrow();
});
