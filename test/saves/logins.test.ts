/** Which new page gets the player of a stored token. */
import type { ConnectionContext, ServerOptions } from "netgen";
import { loadWorld, saveWorld } from "netgen/saves";
import { describe, expect, test } from "vitest";
import type { Schema } from "../fixtures/hostile/generated/index.js";
import { memoryStorage } from "../memory-storage.js";
import { createSite } from "./returning.js";

type Visit = { data?: unknown; context?: ConnectionContext };

const byCookie: ServerOptions<Schema> = {
  admit: (_data, { headers }) => ({ name: /name=(\w+)/.exec(String(headers?.cookie))![1] }),
};
const withCookie = (cookie: string): Visit => ({ context: { headers: { cookie } } });
const byTicket: ServerOptions<Schema> = {
  admit: (ticket) => ({ ticket }),
  identify: (data) => /^(\w+):/.exec(String((data as { ticket: string }).ticket))?.[1],
};
class Account {
  readonly #name: unknown;
  constructor(name: unknown) {
    this.#name = name;
  }
  get name() {
    return this.#name;
  }
}
let guests = 0;

const CASES: [string, boolean, ServerOptions<Schema>, Visit, Visit][] = [
  ["the same data", true, {}, { data: { name: "ada" } }, { data: { name: "ada" } }],
  ["other data", false, {}, { data: "ada" }, { data: "bob" }],
  ["the same data, which admit answers anew", true, { admit: () => ({ guest: ++guests }) }, {}, {}],
  ["another person's cookie", false, byCookie, withCookie("name=ada"), withCookie("name=bob")],
  ["the same person's changed cookie", true, byCookie, withCookie("name=ada"), withCookie("name=ada; dark=1")],
  [
    "another host's login",
    false,
    { admit: (_data, { auth }) => auth },
    { context: { auth: "ada" } },
    { context: { auth: "bob" } },
  ],
  ["the same account and a new ticket", true, byTicket, { data: "ada:1" }, { data: "ada:2" }],
  ["another account", false, byTicket, { data: "ada:1" }, { data: "bob:1" }],
  ["a guest after an account", false, byTicket, { data: "ada:1" }, { data: "guest" }],
  ["an account after a guest", false, byTicket, { data: "guest" }, { data: "ada:1" }],
  ["the same guest", true, byTicket, { data: "guest" }, { data: "guest" }],
];

describe.each([0, 2])("after %i restarts, a page with the stored token and", (restarts) => {
  test.each(CASES)("%s gets the player: %s", async (_, isSame, options, first, second) => {
    const [site, storage] = [createSite(options), memoryStorage()];
    let running = await site.startPersisting();
    site.open({ storage, ...first }).unload();
    for (let left = restarts; left > 0; left--) {
      running.server.close();
      await running.persistence.close();
      running = await site.startPersisting();
    }
    const { client } = site.open({ storage, ...second });
    expect([client.status, client.playerId]).toEqual(["connected", isSame ? 1 : 2]);
  });
});

test("accounts that differ only in private fields are not taken for one", () => {
  const site = createSite({ admit: (_data, { headers }) => new Account(headers?.cookie) });
  const storage = memoryStorage();
  site.start();
  const ids = ["ada", "ada", "bob"].map((cookie) => site.open({ storage, ...withCookie(cookie) }).client.playerId);
  expect(ids).toEqual([1, 1, 2]);
});

test("a stored token does not get a banned player past admit, and leaves the first page alone", () => {
  let isBanned = false;
  const [site, storage] = [createSite({ admit: () => !isBanned }), memoryStorage()];
  site.start();
  const first = site.open({ storage });
  isBanned = true;
  expect([site.open({ storage }).seen.at(-1), first.client.status]).toEqual(["closed refused", "connected"]);
});

test("a full server does not let another login in on a stored token", () => {
  const [site, storage] = [createSite({ limits: { maxPlayers: 1 } }), memoryStorage()];
  site.start();
  site.open({ storage, data: "ada" });
  expect(site.open({ storage, data: "bob" }).seen.at(-1)).toBe("closed full");
});

test("a save holds no password and no cookie", async () => {
  const site = createSite();
  const { server } = await site.startPersisting();
  site.open({ data: "hunter2", ...withCookie("hunter2") });
  expect(server.players).toHaveLength(1);
  expect(JSON.stringify(saveWorld(server))).not.toContain("hunter2");
});

test("a player from a save of format 1, which has no logins, goes to a page for which admit finds their data", () => {
  const [site, storage] = [createSite({ admit: (name) => ({ name }) }), memoryStorage()];
  const first = site.start();
  site.open({ storage, data: "ada" }).unload();
  const save = saveWorld(first);
  for (const player of save.players) delete player.login;
  const [[key, token]] = storage.items;
  loadWorld(site.startEmpty(), save);
  expect(site.open({ storage, data: "bob" }).client.playerId).toBe(2);
  storage.setItem(key, token);
  expect(site.open({ storage, data: "ada" }).client.playerId).toBe(1);
});
