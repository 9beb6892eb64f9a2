import { describe, expect, test } from "vitest";
import { DOWN, SOUND, createRealm } from "./realm.js";

const RED_WINS = { code: "finished", message: "Red wins." };

/** Ada has brought 10 gold to a match, which has been saved, and has then won 5 more. */
async function winMatch(key: string | null) {
  const realm = createRealm();
  const match = await realm.open(key, { place: "here" });
  const page = await realm.until(match.join("ada"));
  match.hero("ada").gold = 10;
  await realm.until(match.heroes.save());
  match.hero("ada").gold += 5;

  async function goldInLobby() {
    const lobby = await realm.open("lobby", { place: "here" });
    await realm.until(lobby.join("ada"));
    return lobby.hero("ada").gold;
  }
  return { ...realm, match, page, goldInLobby };
}

describe.each([
  ["that persists", "match"],
  ["with no persist", null],
])("a match %s", (_kind, key) => {
  test("frees its characters, with what a leave listener gave them, and still shows them to the players", async () => {
    const { match, page, until, pass, stored, goldInLobby } = await winMatch(key);
    match.server.on("leave", () => (match.hero("ada").gold += 1));
    const { id } = match.hero("ada");
    await until(match.server.finish("Red wins."));
    expect(stored("ada.character").heldBy).toBeUndefined();
    await pass(200);
    expect([page.disconnectReason, page.entity(id)]).toMatchObject([RED_WINS, { gold: 15 }]);
    expect([await goldInLobby(), match.errors]).toEqual([16, []]);
  });

  test("keeps its players waiting while the store is down, and ends when it is back", async () => {
    const { site, match, page, until, pass, goldInLobby } = await winMatch(key);
    site.fate = () => DOWN;
    const finished = match.server.finish("Red wins.");
    await pass(18_000);
    expect(page.status).toBe("connected");
    site.fate = () => SOUND;
    await until(finished);
    await pass(200);
    expect([page.disconnectReason, await goldInLobby()]).toEqual([RED_WINS, 15]);
  });

  test("whose store stays down rejects, reports it once, and tells nobody that it has finished", async () => {
    const { site, match, page, secondsFor, pass, goldInLobby } = await winMatch(key);
    site.fate = () => DOWN;
    expect(await secondsFor(expect(match.server.finish()).rejects.toThrow("database is down"))).toBeLessThan(23);
    await pass(200);
    expect(page.disconnectReason?.subcode ?? page.disconnectReason?.code).toBe(key ? "restarting" : "shutdown");
    expect(match.errors).toEqual([expect.stringContaining("The last save of")]);
    site.fate = () => SOUND;
    match.crash();
    expect(await goldInLobby()).toBe(10);
  });
});

describe.each(["the lobby", "the next match"])("if %s comes first", (first) => {
  test.each([0, 1, 2, 3, 4, 5, 6, 7, 8])(
    "a crash %i steps into the end takes back all of it or none",
    async (steps) => {
      const { site, match, page, open, pass, until, goldInLobby } = await winMatch("match");
      void match.server.finish("Red wins.");
      site.fate = (process) => (process === match.process ? { arrivalMs: 40, answerMs: 40 } : SOUND);
      await pass(40 * steps - 40);
      match.crash();
      await pass(200);
      const early = first === "the lobby" ? await goldInLobby() : null;
      const next = await open("match", { place: "here" });
      await until(next.saves.save());
      next.crash();
      const outcome = [next.saves.isLoaded, early ?? (await goldInLobby())];
      expect(outcome).toEqual(steps > 1 ? [false, 15] : [true, 10]);
      if (steps <= 1) expect(page.disconnectReason?.code).not.toBe("finished");
    },
  );
});

test("all that stays of a match is a small note and a free lease", async () => {
  const { site, match, until, stored } = await winMatch("match");
  await until(match.server.finish("Red wins."));
  expect([...site.data.keys()].filter((key) => key.startsWith("match"))).toEqual(["match.lease", "match"]);
  expect(Object.keys(stored("match"))).toEqual(["netgen", "revision", "writer", "finished"]);
  expect(stored("match.lease")).toEqual({ term: 1 });
});

test("a match that was loaded leaves no backup of itself", async () => {
  const { site, match, open, until } = await winMatch("match");
  await until(match.close());
  const next = await open("match");
  await until(next.server.finish());
  expect([...site.data.keys()].filter((key) => key.includes("schema-"))).toEqual([]);
});

test("a player who was away gets their character, and hears of the end from the next server", async () => {
  const { open, until, pass } = createRealm();
  let host = await open("match");
  const page = await until(host.join("ada", () => host.server));
  page.link.configure({ loss: 1 });
  page.link.cut();
  host.hero("ada").gold = 5;
  await until(host.server.finish("Red wins."));
  host.crash();
  host = await open("match");
  page.link.configure({ loss: 0 });
  await pass(5000);
  expect([page.disconnectReason, host.server.players]).toEqual([RED_WINS, []]);
  await until(host.join("ada"));
  expect(host.hero("ada").gold).toBe(5);
});

test("a process that has slept through the end cannot bring the match back", async () => {
  const { match, open, until, pass } = await winMatch("match");
  match.process.pause(20_000);
  const successor = await open("match");
  await until(successor.server.finish());
  await pass(35_000);
  expect(match.errors).toEqual([expect.stringContaining("has taken over")]);
  expect((await open("match")).saves.isLoaded).toBe(false);
});

test("a close during the end waits for it, and one just before does not keep the match", async () => {
  for (const order of ["finish first", "close first"]) {
    const { match, open, until, goldInLobby } = await winMatch("match");
    if (order === "close first") match.server.close();
    void match.server.finish();
    await until(match.close());
    expect([(await open("match")).saves.isLoaded, await goldInLobby()]).toEqual([false, 15]);
  }
});

test("after the last save, finish says that the match will come back", async () => {
  const { match, until } = await winMatch("match");
  await until(match.close());
  await expect(until(match.server.finish())).rejects.toThrow("the next server will load the match");
});
