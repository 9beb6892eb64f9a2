import { mkdtempSync, readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { accounts, signIn } from "netgen/accounts";
import { folderStore } from "netgen/saves";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { senderOf } from "../../../runtime/transports/addresses.js";
import { LOOPBACK, bind } from "../../transports/helpers.js";

const ADA = { name: "Zoë", password: "correct horse" };

async function start(folder = mkdtempSync(join(inject("scratch"), "accounts-")), options = {}) {
  const httpServer = createServer((_request, response) => response.end("a page"));
  const store = folderStore(folder);
  const users = await accounts({ httpServer, store, ...options });
  return { ...users, folder, store, origin: `http://${LOOPBACK}:${await bind(httpServer)}` };
}

test("an account works on each process of its store, however its name is typed", async () => {
  const first = await start();
  const second = await start(first.folder);
  const made = await signIn({ ...ADA, isNew: true }, first.origin);
  const again = await signIn({ ...ADA, name: " ZOE\u0308 " }, second.origin);

  expect(second.admit(made)).toEqual({ id: expect.any(String), name: "Zoë" });
  expect(first.identify(first.admit(again))).toBe(second.admit(made).id);
  expect(await (await fetch(`${first.origin}/sign-inside`)).text()).toBe("a page");
  const files = readdirSync(first.folder).filter((name) => name.includes(".json"));
  expect(files.map((name) => readFileSync(join(first.folder, name), "utf8")).join()).not.toContain(ADA.password);
});

test("of two people who want one name at once, one gets it", async () => {
  const first = await start();
  const origins = [first.origin, (await start(first.folder)).origin];
  const tries = origins.map((origin) => signIn({ name: "Ada", password: origin, isNew: true }, origin));
  const outcomes = await Promise.all(tries.map((each) => each.then(() => "in").catch(({ message }) => message)));
  expect(outcomes.toSorted()).toEqual(["That name is taken.", "in"]);
  await expect(signIn({ name: "Ada", password: origins[1 - outcomes.indexOf("in")]! }, first.origin)).rejects.toThrow(
    "not the password",
  );
});

test("admit refuses a name, a changed token, another game's token and an old one", async () => {
  const [game, other] = [await start(), await start()];
  const token = await signIn({ ...ADA, isNew: true }, game.origin);
  const changed = `${Buffer.from('["x","Bob",9e15]').toString("base64url")}.${token.split(".")[1]}`;
  for (const data of [ADA.name, ADA, undefined, "", changed, `${token}é`]) {
    expect(() => game.admit(data)).toThrow("Sign in again");
  }
  expect(() => other.admit(token)).toThrow("Sign in again");

  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 29 * 86_400_000);
  expect(game.admit(token).name).toBe(ADA.name);
  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  expect(() => game.admit(token)).toThrow("Sign in again");
});

test("a name gets ten guesses a minute", async () => {
  const { origin } = await start();
  await signIn({ ...ADA, isNew: true }, origin);
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now());
  const guesses = Array.from({ length: 12 }, () => signIn({ ...ADA, password: "a guess" }, origin).catch(String));
  expect((await Promise.all(guesses)).filter((words) => words.includes("Too many"))).toHaveLength(2);
  vi.setSystemTime(Date.now() + 60_000);
  await signIn(ADA, origin);
}, 60_000);

test("an address gets few new accounts a minute, and can still sign in", async () => {
  const { origin } = await start(undefined, { maxSignUpsPerMinute: 2 });
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now());
  const signUp = (name: string) => signIn({ ...ADA, name, isNew: true }, origin);
  await Promise.all([signUp("Ada"), signUp("Bob")]);
  await expect(signUp("Cy")).rejects.toThrow("Too many new accounts");
  await signIn({ ...ADA, name: "Ada" }, origin);
  const body = JSON.stringify({ ...ADA, isNew: true });
  const headers = { "X-Forwarded-For": "192.0.2.1" };
  expect((await fetch(`${origin}/sign-in`, { method: "POST", body, headers })).status).toBe(200);
  vi.setSystemTime(Date.now() + 60_000);
  await signUp("Cy");
}, 60_000);

test.each([
  ["::ffff:192.0.2.1", undefined, "192.0.2.1"],
  ["192.0.2.1", "192.0.2.2", "192.0.2.1"],
  ["10.0.0.1", "192.0.2.3, 192.0.2.2:4711", "192.0.2.2"],
  ["127.0.0.1", "192.0.2.3, 192.0.2.2, 10.0.0.1", "192.0.2.2"],
  ["127.0.0.1", "10.0.0.2, 10.0.0.1", "10.0.0.2"],
  ["2001:db8::7", undefined, "2001:db8:0:0"],
  ["::1", "2001:db8:1:2:3:4:5:6", "2001:db8:1:2"],
])("a sign-up from %s that is forwarded for %s counts against %s", (address, forwarded, sender) => {
  expect(senderOf({ address, header: () => forwarded })).toBe(sender);
});

test("players behind a proxy that sets only X-Real-IP count each for themselves", () => {
  const header = (name: string) => (name === "x-real-ip" ? "192.0.2.2" : undefined);
  const senders = ["127.0.0.1", "192.0.2.1"].map((address) => senderOf({ address, header }));
  expect(senders).toEqual(["192.0.2.2", "192.0.2.1"]);
});

test("bad input, and a store that is down, get words for a player", async () => {
  const { origin, store } = await start();
  for (const name of ["A", "x".repeat(17), "<b>Ada</b>", "../Ada", "Ada\u034f"]) {
    await expect(signIn({ ...ADA, name, isNew: true }, origin)).rejects.toThrow("A name has 2 to 16");
  }
  await expect(signIn({ ...ADA, password: "short", isNew: true }, origin)).rejects.toThrow("at least 8");
  await expect(signIn(ADA, origin)).rejects.toThrow("no account with that name");
  for (const body of ["{", "null", '{"name":1}', JSON.stringify({ ...ADA, password: "x".repeat(3000) })]) {
    const response = await fetch(`${origin}/sign-in`, { method: "POST", body });
    expect(await response.json()).toEqual({ error: "Give a name and a password." });
  }
  vi.spyOn(store, "get").mockRejectedValue(new Error("redis://secret is down"));
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  await expect(signIn(ADA, origin)).rejects.toThrow("The game could not sign you in.");
  expect(logged).toHaveBeenCalledOnce();
});

test("an account that an earlier release has stored still opens", async () => {
  const { origin, store, admit } = await start();
  await store.set("ada.account", readFileSync(join(import.meta.dirname, "account-1.json"), "utf8"));
  expect(admit(await signIn({ ...ADA, name: "ada" }, origin))).toEqual({ id: "the-first-account", name: "Ada" });
});
