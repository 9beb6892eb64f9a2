import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { listen } from "netgen/node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { driveTicks } from "../../../runtime/transports/hosted-server.js";
import { createClient } from "../../fixtures/network/generated/index.js";
import { createGame } from "../../scenes/network.js";
import { LOOPBACK, bind, openSocket, play, serve, startProcess, until } from "../../transports/helpers.js";
import { tcpRelay } from "../../transports/relays.js";

describe("a port of its own", () => {
  test("a client plays with a server in another process, which exits once its listener is closed", async () => {
    const { child, message: url, exited } = await startProcess(new URL("server-process.ts", import.meta.url));
    const player = await play(url);

    expect(await player.walk()).toBeGreaterThanOrEqual(5);
    expect(await player.controller().echo("hello")).toBe("hello");
    expect(player.client.stats.transport).toBe("stream");

    child.send("close");
    expect(await player.ended()).toMatchObject({ code: "shutdown" });
    expect(await exited).toBe(0);
  });

  test("admit sees the connection's address, URL and headers", async () => {
    const admit = vi.fn(() => ({}));
    const { url, listener } = await serve({}, { admit });
    await play(`${url}/lobby?mode=duel`, { name: "Ada" });

    expect(admit).toHaveBeenCalledWith(
      { name: "Ada" },
      {
        address: LOOPBACK,
        url: "/lobby?mode=duel",
        headers: expect.objectContaining({ host: `${LOOPBACK}:${listener.port}` }),
      },
    );
  });

  test("a port that is taken is an error that names it", async () => {
    const { port } = (await serve()).listener;
    await expect(serve({ port })).rejects.toThrow(`Cannot listen on port ${port}: it is in use.`);
  });

  test("connecting to a listener that has closed is an error that names the URL", async () => {
    const { url, listener } = await serve();
    await listener.close();
    await expect(play(url)).rejects.toThrow(url);
  });

  test("a plain HTTP request is told to upgrade", async () => {
    const { listener } = await serve();
    expect((await fetch(`http://${LOOPBACK}:${listener.port}/`)).status).toBe(426);
  });

  test("compression is declined", async () => {
    const { socket } = await openSocket((await serve()).url, { perMessageDeflate: true });
    expect(socket.extensions).toBe("");
  });

  test("a connection that never sends its HTTP request is closed", async () => {
    const { listener } = await serve({}, { limits: { handshakeTimeoutMs: 50 } });
    const [reply] = await once(connect(listener.port, LOOPBACK), "data");
    expect(String(reply)).toMatch(/^HTTP\/1.1 408/);
  });

  test("an hour of timers runs an hour of ticks", () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const server = createGame({ tickRate: 30 });
    const stop = driveTicks(server);

    vi.advanceTimersByTime(3_600_000);
    stop();

    expect(Math.abs(server.tick - 30 * 3600)).toBeLessThanOrEqual(1);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe("a shared HTTP server", () => {
  async function site() {
    const httpServer = createServer((_request, response) => response.setHeader("Connection", "close").end("page"));
    return { httpServer, origin: `${LOOPBACK}:${await bind(httpServer)}` };
  }

  test("two games have a path each, and closing one leaves the other and the pages", async () => {
    const { httpServer, origin } = await site();
    const [red, blue] = [await serve({ httpServer, path: "/red" }), await serve({ httpServer, path: "/blue" })];
    await play(`ws://${origin}/red`);
    const player = await play(`${blue.url}?query=ignored`);
    expect([red.server.players.length, blue.server.players.length]).toEqual([1, 1]);

    await red.listener.close();

    await expect(openSocket(red.url)).rejects.toThrow("404");
    expect(await player.walk()).toBeGreaterThan(0);
    await blue.listener.close();
    expect(await (await fetch(`http://${origin}/`)).text()).toBe("page");
    expect(httpServer.listenerCount("upgrade")).toBe(0);
  });

  test("another upgrade handler keeps its own subprotocol, as Vite's does", async () => {
    const { httpServer } = await site();
    const { url } = await serve({ httpServer });
    const reloads = new WebSocketServer({ noServer: true });
    httpServer.on("upgrade", (request, socket, head) => {
      if (request.headers["sec-websocket-protocol"] !== "vite-hmr") return;
      reloads.handleUpgrade(request, socket, head, (webSocket) => webSocket.close(4321));
    });

    expect((await once(new WebSocket(url, "vite-hmr"), "close"))[0]).toBe(4321);
    expect(await (await play(url)).walk()).toBeGreaterThan(0);
  });

  test("the HTTP server may start listening afterwards", async () => {
    const httpServer = createServer();
    const { listener } = await serve({ httpServer });
    const port = await bind(httpServer);

    expect(listener.port).toBe(port);
    expect((await play(listener.url)).client.status).toBe("connected");
  });

  test("options that cannot work are errors", async () => {
    const { httpServer } = await site();
    await serve({ httpServer, path: "/game" });

    await expect(serve({ httpServer, path: "/game" })).rejects.toThrow('has the path "/game"');
    await expect(serve({ httpServer, path: "game" })).rejects.toThrow("must start with a slash");
    await expect(listen(createGame(), { httpServer, port: 0 })).rejects.toThrow("either `httpServer` or `port`");
  });
});

describe("origins", () => {
  const origins = ["https://Game.example:443/", "capacitor://localhost"];

  test.each(["https://game.example", "capacitor://localhost"])("a page on %s is let in", async (origin) => {
    const { socket } = await openSocket((await serve({ origins })).url, { origin });
    expect(socket.readyState).toBe(WebSocket.OPEN);
  });

  test.each(["http://game.example", "https://game.example:8443", "https://game.example.test", "null"])(
    "a page on %s is refused",
    async (origin) => {
      await expect(openSocket((await serve({ origins })).url, { origin })).rejects.toThrow("403");
    },
  );

  test("a program that sends no origin is let in", async () => {
    expect((await play((await serve({ origins })).url)).client.status).toBe("connected");
  });

  test.each(["game.example", "localhost:5173", "https://*.example", "https://game.example/play"])(
    "%s is not an origin",
    async (origin) => {
      await expect(serve({ origins: [origin] })).rejects.toThrow("is not an origin");
    },
  );
});

describe("leaving and coming back", () => {
  test("a client that closes leaves at once", async () => {
    const { url, departures } = await serve();
    const player = await play(url);

    player.client.close();

    expect(await player.ended()).toMatchObject({ code: "closed" });
    expect(await until(() => departures[0])).toMatchObject({ code: "closed" });
  });

  test.each([1000, 1001, 1009, 4000])("a relay that closes with code %i only starts the grace period", async (code) => {
    const { url, departures } = await serve();
    const relay = new WebSocketServer({ host: LOOPBACK, port: 0 });
    const sockets: WebSocket[] = [];
    relay.on("connection", (near) => {
      const far = new WebSocket(url).on("error", () => {});
      const opened = once(far, "open");
      near.on("message", (data) => void opened.then(() => far.send(data)));
      far.on("message", (data) => near.send(data));
      sockets.push(near, far);
    });
    await once(relay, "listening");
    onTestFinished(() => (relay.close(), sockets.forEach((socket) => socket.terminate())));
    const player = await play(`ws://${LOOPBACK}:${(relay.address() as AddressInfo).port}`);

    const closeBoth = () => sockets.splice(0).forEach((socket) => socket.close(code));
    expect(await player.survive(closeBoth)).toEqual(["reconnecting", "connected"]);
    expect(departures).toEqual([]);
  });

  test("an attempt that is given up closes its socket", async () => {
    const mute = createServer();
    const client = createClient();
    client.connect(`ws://${LOOPBACK}:${await bind(mute)}`).catch(() => {});
    const [, socket] = await once(mute, "upgrade");
    onTestFinished(() => void socket.destroy());

    client.close();

    // Far sooner than the socket's own timeout.
    await once(socket.resume(), "end", { signal: AbortSignal.timeout(5000) });
    expect(socket.readableEnded).toBe(true);
  });

  test("a client's timer does not keep its process alive once the link has gone", async () => {
    const { listener, server } = await serve({}, { limits: { graceMs: 3_600_000 } });
    const relay = await tcpRelay(listener.port);
    const { exited } = await startProcess(new URL("client-process.ts", import.meta.url), [relay.url]);

    relay.close();

    expect(await exited).toBe(0);
    expect(server.players).toHaveLength(1);
  });

  test("a kicked player learns why", async () => {
    const { url, server } = await serve();
    const player = await play(url);

    server.players[0]!.kick("idle for too long");

    expect(await player.ended()).toMatchObject({ code: "kicked", message: "idle for too long" });
  });

  test("closing the listener gives both sides the reason, even beside a peer that has stopped reading", async () => {
    const { url, listener, departures } = await serve();
    const player = await play(url);
    (await openSocket(url)).socket.pause();

    await listener.close();

    expect(departures).toMatchObject([{ code: "shutdown" }]);
    expect(await player.ended()).toMatchObject({ code: "shutdown" });
  });

  test("after a cut connection a client gets the same player and entities back", async () => {
    const { listener, server, departures } = await serve();
    const relay = await tcpRelay(listener.port);
    const player = await play(relay.url);
    const { playerId } = player.client;
    await player.controller().echo("before the cut");

    expect(await player.survive(relay.cut)).toEqual(["reconnecting", "connected"]);

    await player.walk();
    expect(server.players.map(({ id }) => id)).toEqual([playerId]);
    expect(player.controller().pawn!.requestsRun).toBe(1);
    expect(departures).toEqual([]);
  });
});
