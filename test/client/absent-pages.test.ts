import { describe, expect, onTestFinished, test, vi } from "vitest";
import { VirtualClock } from "../../runtime/testing/virtual-clock.js";
import { abortable } from "../../runtime/wire/link.js";
import { CLOSE } from "../../runtime/wire/messages/message-type.js";
import { createClient } from "../fixtures/hostile/generated/index.js";
import { Pilot } from "../fixtures/hostile/schema/index.js";
import { baseline, delta, rawServer, welcome } from "../wire/peers.js";
import { SECOND } from "../game.js";
import { startGame } from "../scenes/hostile.js";

describe.each(["stream", "datagram"] as const)("a page without frames on a %s link", (kind) => {
  function walkThenHide(limits = {}) {
    const game = startGame({ limits });
    const seat = game.join({ kind, latencyMs: 50, frameRate: 60 });
    const keys = seat.client.controller(Pilot)!.pendingInput;
    keys.moveX = 1;
    game.step(3 * SECOND);
    seat.hidden = true;
    return { game, seat, keys, onServer: [...game.server.entities(Pilot)][0]!.currentInput };
  }

  test("sends each change of its input", () => {
    const { game, keys, onServer } = walkThenHide();
    for (const moveX of [0, -1, 0]) {
      keys.moveX = moveX;
      game.step(SECOND / 2);
      expect(onServer.moveX).toBe(moveX);
    }
  });

  test("sends a change again that a stall has made late", () => {
    const { game, seat, keys, onServer } = walkThenHide();
    game.step(SECOND);
    keys.moveX = 0;
    seat.link.configure({ latencyMs: 400 });
    game.step(5 * SECOND);
    expect(game.server.stats.lateInputs).toBeGreaterThan(0);
    expect(onServer.moveX).toBe(0);
  });

  test("does not repeat an unchanged input, so inputHoldMs ends it", () => {
    const { game, onServer } = walkThenHide({ inputHoldMs: 500 });
    game.step(SECOND + 5);
    expect(onServer.moveX).toBe(0);
  });

  test("keeps trying to reconnect, and then sends what changed meanwhile", () => {
    const { game, seat, keys, onServer } = walkThenHide();
    game.step(2 * SECOND);
    keys.moveX = 0;
    game.step();
    seat.link.configure({ loss: 1 });
    seat.link.cut();
    game.step(6 * SECOND);
    expect(onServer.moveX).toBe(1);
    seat.link.configure({ loss: 0 });
    game.step(6 * SECOND);
    expect(seat.seen.statuses).toEqual(["reconnecting: lost", "connected"]);
    expect(onServer.moveX).toBe(0);
  });
});

describe("a page that wakes", () => {
  function sleep() {
    const server = rawServer();
    server.link.say(welcome(), baseline(1));
    server.play(100);
    server.clock.advanceTo(8000);
    server.client.update();
    return server;
  }

  test("dials again within 2 s if its socket has died", () => {
    const { client, play, dialledAt } = sleep();
    play(2000);
    expect(client.status).toBe("reconnecting");
    expect(dialledAt).toHaveLength(2);
  });

  test("is not misled by states that came before the socket died", () => {
    const { client, link, play } = sleep();
    link.say(delta(2));
    play(2000);
    expect(client.status).toBe("reconnecting");
  });

  test("keeps a socket that is alive, and is as patient with it as before", () => {
    const { client, link, play } = sleep();
    for (const tick of [2, 3]) {
      play(1000);
      link.say(delta(tick));
    }
    play(14_000);
    expect(client.status).toBe("connected");
  });
});

describe("on the system's clock", () => {
  /** A client that gets no frames, and whose second and later attempts never finish. */
  function connect(options = {}) {
    vi.useFakeTimers();
    const page = new EventTarget();
    vi.stubGlobal("addEventListener", page.addEventListener.bind(page));
    vi.stubGlobal("removeEventListener", page.removeEventListener.bind(page));
    const { link } = rawServer();
    const signals: AbortSignal[] = [];
    const client = createClient(options);
    onTestFinished(() => {
      client.close();
      vi.useRealTimers();
      vi.unstubAllGlobals();
    });
    void client.connect(abortable((signal) => (signals.push(signal!) === 1 ? link : new Promise(() => {}))));
    link.say(welcome(), baseline(1));
    const hide = (persisted: boolean) => page.dispatchEvent(Object.assign(new Event("pagehide"), { persisted }));
    return { client, link, signals, hide };
  }

  test("a timer retries, cancels each attempt that it gives up, and stops with the grace period", () => {
    const { client, link, signals } = connect();
    link.receiver.closed({ code: "lost", message: "cut" });
    vi.advanceTimersByTime(8000);
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, true, false]);
    vi.advanceTimersByTime(8000);
    expect(client.status).toBe("closed");
    expect(signals.at(-1)!.aborted).toBe(true);
    expect(vi.getTimerCount()).toBe(0);
  });

  test("a sleep that only the date shows counts as one", () => {
    const { client } = connect();
    vi.advanceTimersByTime(3000);
    expect(client.status).toBe("connected");
    vi.setSystemTime(Date.now() + 10_000);
    vi.advanceTimersByTime(2500);
    expect(client.status).toBe("reconnecting");
  });

  test("a page says goodbye although the browser cuts its first script short", () => {
    const listeners = new Set<(event: object) => void>();
    const { client, link } = connect();
    vi.stubGlobal("addEventListener", (_name: string, listener: () => void) => listeners.add(listener));
    client.close();
    const next = rawServer().link;
    void client.connect(() => next);
    next.say(welcome(), baseline(1));
    const event = { persisted: false };
    for (const listener of [...listeners].slice(1)) listener(event);
    for (const each of [link, next])
      expect(each.received.filter((bytes) => (bytes[0]! & 15) === CLOSE)).toHaveLength(1);
  });

  test("a client with a clock of its own sets no timer", () => {
    connect({ clock: new VirtualClock() });
    expect(vi.getTimerCount()).toBe(0);
  });

  test("a page says goodbye when it is unloaded", () => {
    const { link, hide } = connect();
    hide(false);
    expect(link.reason?.code).toBe("closed");
  });

  test("a page that is cached closes its link without a goodbye", () => {
    const { client, link, signals, hide } = connect();
    vi.advanceTimersByTime(2000);
    hide(true);
    expect(link.ofType(CLOSE)).toEqual([]);
    expect([link.isOpen, client.status, signals.length]).toEqual([false, "reconnecting", 1]);
  });
});

test("a connector's own optional or default argument is left alone", () => {
  const seen: unknown[] = [];
  void createClient().connect((region = "europe") => (seen.push(region), new Promise(() => {})));
  void createClient().connect((region?: string) => (seen.push(region), new Promise(() => {})));
  expect(seen).toEqual(["europe", undefined]);
});
