import { type DisconnectReason, describeDisconnect } from "netgen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Board, Hero, Pilot } from "../fixtures/hostile/schema/index.js";
import { memoryStorage } from "../memory-storage.js";
import { SECOND, createSite } from "./returning.js";

const CONNECTED = ["connecting", "connected"];

function stubPage() {
  const page = new EventTarget();
  vi.stubGlobal("addEventListener", page.addEventListener.bind(page));
  onTestFinished(() => void vi.unstubAllGlobals());
  return () => page.dispatchEvent(new Event("pagehide"));
}

describe("with a storage", () => {
  test.each(["stream", "datagram"] as const)("a reloaded page has the same player on a %s link", (kind) => {
    const hidePage = stubPage();
    const [site, storage] = [createSite(), memoryStorage()];
    const server = site.start();
    const first = site.open({ storage, kind });
    hidePage();
    site.step(5);
    first.unload();
    server.entities(Board)[0]!.announce(1, "for the old page");
    server.spawn(Hero).destroy();
    site.step();
    const second = site.open({ storage, kind });
    second.pilot().pendingInput.moveX = 1;
    site.step();
    expect(site.events).toEqual(["join 1", "drop 1", "resume 1"]);
    expect(second.seen).toEqual(CONNECTED);
    expect([second.pilot().pawn!.id, second.board().heard]).toEqual([first.pilot().pawn!.id, []]);
    expect(server.entities(Pilot)[0]!.currentInput.moveX).toBe(1);
  });

  test("a reply to the old page does not settle a request of the new one", async () => {
    const [site, storage] = [createSite(), memoryStorage()];
    const { waiting } = site.start().entities(Board)[0]!;
    const ask = (page: ReturnType<typeof site.open>, settled: () => void) => {
      page
        .board()
        .wait()
        .then(settled, () => {});
      site.step(10);
    };
    const settled = vi.fn();
    ask(site.open({ storage }), () => {});
    ask(site.open({ storage }), settled);
    for (const [index, finish] of waiting.entries()) {
      finish();
      await new Promise(setImmediate);
      site.step();
      await new Promise(setImmediate);
      expect(settled).toHaveBeenCalledTimes(index);
    }
    expect(waiting).toHaveLength(2);
  });

  test.each(["stale", "damaged"])("a %s token leads to an ordinary join", (how) => {
    const [site, storage] = [createSite({ admit: (name) => name }), memoryStorage()];
    const server = site.start();
    site.open({ storage, data: "ann" }).unload();
    site.step(16 * SECOND);
    if (how === "damaged") for (const key of storage.items.keys()) storage.setItem(key, "{oops");
    expect(site.open({ storage, data: "bob" }).seen).toEqual(CONNECTED);
    expect(server.players.map(({ id, data }) => [id, data])).toEqual([[2, "bob"]]);
    expect(site.open({ storage, data: "bob" }).client.playerId).toBe(2);
  });

  test("close() leaves the game and forgets the token", () => {
    const [site, storage] = [createSite(), memoryStorage()];
    site.start();
    site.open({ storage }).client.close();
    site.step();
    expect([site.events, storage.items.size]).toEqual([["join 1", "leave 1"], 0]);
  });

  test("that throws, the page plays, warns once, and says goodbye", () => {
    const hidePage = stubPage();
    const refuse = () => {
      throw new Error("Access is denied");
    };
    const site = createSite();
    site.start();
    const page = site.open({ storage: { getItem: refuse, setItem: refuse } });
    expect(page.seen).toEqual(["connecting", expect.stringContaining("Access is denied"), "connected"]);
    hidePage();
    site.step(5);
    expect(site.events).toEqual(["join 1", "leave 1"]);
  });
});

describe.each(["a copied storage", "identify"])("a second page, by %s,", (way) => {
  function startSite() {
    const identify = (name: unknown) => name as string;
    const site = createSite({
      admit: (name) => name,
      limits: { maxPlayers: 1 },
      ...(way === "identify" && { identify }),
    });
    const login = way === "identify" ? { data: "ann" } : { data: "ann", storage: memoryStorage() };
    return { site, open: () => site.open(login) };
  }

  test.each([false, true])("takes the player over for good, with the first offline: %s", (isOffline) => {
    const { site, open } = startSite();
    site.start();
    const first = open();
    first.isOffline = isOffline;
    if (isOffline) first.link.cut();
    const second = open();
    first.isOffline = false;
    site.step(10 * SECOND);
    expect(first.seen.at(-1)).toBe("closed replaced");
    expect(first.client.disconnectReason!.code).toBe("kicked");
    expect([second.seen, second.pilot().pawn!.id]).toEqual([CONNECTED, first.pilot().pawn!.id]);
    expect(site.events).toEqual(["join 1", "drop 1", "resume 1"]);
  });

  test("finds the player in a loaded world, before the first page is back, and again after a second load", async () => {
    const { site, open } = startSite();
    const { server, persistence } = await site.startPersisting();
    const first = open();
    site.step(10 * SECOND);
    first.isOffline = true;
    server.close();
    await persistence.close();
    const next = await site.startPersisting();
    const second = open();
    first.isOffline = false;
    site.step(10 * SECOND);
    expect([first.client.status, second.seen]).toEqual(["closed", CONNECTED]);
    next.server.close();
    await next.persistence.close();
    await site.startPersisting();
    site.step();
    expect([second.client.status, second.pilot().pawn!.id]).toEqual(["connected", first.pilot().pawn!.id]);
  });
});

describe("identify", () => {
  const options = {
    admit: (name: unknown) => ({ name }),
    identify: (data: unknown) => (data as { name: string }).name,
  };

  test("keeps accounts and guests apart, and forgets a player who has left", () => {
    const site = createSite(options);
    site.start();
    const pages = [7, "bob", null, null, "7"].map((data) => site.open({ data }));
    pages[1]!.client.close();
    pages.push(site.open({ data: "bob" }));
    expect(pages.map(({ client }) => client.playerId)).toEqual([1, 2, 3, 4, 1, 5]);
  });

  test("makes the first login's stored token worthless", () => {
    const [site, storage] = [createSite(options), memoryStorage()];
    site.start();
    site.open({ data: "ann", storage });
    site.open({ data: "ann" });
    expect(site.open({ data: "bob", storage }).client.playerId).toBe(2);
  });

  test("that returns an object is reported, and admits nobody", () => {
    const site = createSite(options);
    site.start();
    expect(() => site.open({ data: {} })).toThrow(/identify\(\).*type object/);
    expect(site.events).toEqual([]);
  });
});

describe("the signal of admit", () => {
  test("aborts when the client leaves, and the AbortError of a lookup is not reported", async () => {
    let seen!: AbortSignal;
    const site = createSite({
      admit: (_data, { signal }) =>
        new Promise((_resolve, reject) => (seen = signal).addEventListener("abort", () => reject(signal.reason))),
    });
    site.start();
    const { client } = site.open();
    expect(seen.aborted).toBe(false);
    client.close();
    site.step();
    await new Promise(setImmediate);
    site.step();
    expect([seen.aborted, site.events]).toEqual([true, []]);
  });

  test("aborts if a limit refuses afterwards, and never for a player or for admit's own refusal", () => {
    const signals: AbortSignal[] = [];
    const site = createSite({
      admit: (data, { signal }) => (signals.push(signal), data),
      identify: String,
      limits: { maxPlayers: 1 },
    });
    site.start();
    const [player] = ["ann", false, "bob"].map((data) => site.open({ data }));
    player!.client.close();
    site.step();
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, false, true]);
  });
});

describe.each(["stream", "datagram"] as const)("on a %s link", (kind) => {
  test("a client waits out a deploy that is longer than the grace period", async () => {
    const site = createSite();
    const { server, persistence } = await site.startPersisting();
    const page = site.open({ kind });
    server.entities(Hero)[0]!.x = 123;
    server.close();
    await persistence.close();
    site.step(2 * SECOND);
    site.stop();
    site.step(40 * SECOND);
    await site.startPersisting();
    site.step(6 * SECOND);
    expect(page.seen).toEqual([...CONNECTED, "reconnecting restarting", "connected", "resync true"]);
    expect(site.events).toEqual(["join 1", "drop 1", "resume 1"]);
    expect(page.pilot().pawn!.x).toBe(123);
  });

  test("after a crash, a client goes back to the saved world, whose ticks and ids it has seen before", async () => {
    const site = createSite();
    const { server, persistence } = await site.startPersisting();
    const page = site.open({ kind });
    server.entities(Hero)[0]!.x = 123;
    await persistence.save();
    const unsaved = server.spawn(Board);
    page.pilot().pendingInput.moveX = 1;
    site.step(20 * SECOND);
    const latecomer = site.open({ kind });
    for (const { link } of [page, latecomer]) link.cut();
    const next = (await site.startPersisting()).server;
    expect(next.spawn(Hero).id).toBe(unsaved.id);
    site.step(2 * SECOND);
    expect(page.client.serverTick).toBeLessThan(server.tick);
    expect([page.pilot().pawn!.x, page.client.entities(Board).length, page.client.entities(Hero).length]).toEqual([
      123, 1, 2,
    ]);
    page.pilot().pendingInput.moveX = -1;
    site.step();
    expect(next.entities(Pilot)[0]!.currentInput.moveX).toBe(-1);
    expect(latecomer.seen.at(-1)).toBe("closed expired");

    const hero = page.pilot().pawn;
    page.link.cut();
    site.step();
    expect([page.seen.at(-1), page.pilot().pawn === hero]).toEqual(["resync false", true]);
  });
});

test("a client gives up a minute after the grace period if no server follows", async () => {
  const site = createSite();
  const { server } = await site.startPersisting();
  const { client } = site.open();
  server.close();
  site.stop();
  site.step(74 * SECOND);
  expect(client.status).toBe("reconnecting");
  site.step(2 * SECOND);
  expect(client.status).toBe("closed");
});

test.each(["persistence", "grace period"])("with no %s, closing ends the game as a shutdown", async (missing) => {
  const site = createSite(missing === "persistence" ? {} : { limits: { graceMs: 0 } });
  const server = missing === "persistence" ? site.start() : (await site.startPersisting()).server;
  const { client } = site.open();
  server.close();
  site.step();
  expect(client.disconnectReason).toStrictEqual({ code: "shutdown", message: "The server has closed." });
  expect(site.events).toEqual(["join 1", "leave 1"]);
});

test("each reason has words of its own for a player, without the developer's detail", () => {
  const codes = [
    "closed",
    "kicked",
    "refused",
    "mismatch",
    "timeout",
    "lost",
    "protocol",
    "limit",
    "shutdown",
  ] as const;
  const reasons: DisconnectReason[] = [
    ...codes.map((code) => ({ code, message: "limits.x" })),
    { code: "kicked", subcode: "replaced", message: "limits.x" },
    { code: "lost", subcode: "restarting", message: "limits.x" },
  ];
  const words = reasons.map(describeDisconnect);
  expect(new Set(words).size).toBe(reasons.length);
  for (const sentence of words) expect(sentence).toMatch(/^[A-Z][a-zA-Z .]+\.$/);
  expect(words.join()).not.toContain("limits");
  expect(describeDisconnect(null)).toBe("");
});
