import { once } from "node:events";
import { Client as Sdk } from "@colyseus/sdk";
import { colyseusConnector } from "netgen/colyseus";
import { bridge } from "netgen/releases";
import { expect, onTestFinished, test, vi } from "vitest";
import { memoryStorage } from "../memory-storage.js";
import { VERSIONS } from "../saves/simulation/bank.js";
import { startProcess, until } from "../transports/helpers.js";
import { freePort, startRedis } from "./redis-server.js";

type Release = 1 | 2;

async function startServers(...releases: Release[]) {
  const { port: redisPort } = await startRedis();
  const file = new URL("rooms-process.ts", import.meta.url);
  const start = async (release: Release) => startProcess(file, [await freePort(), redisPort, String(release)]);
  const started = await Promise.all(releases.map(start));
  const addresses = started.map(({ message }) => message);

  async function open(name: string, release: Release, { hasBridge = false, door = 0, storage = memoryStorage() } = {}) {
    const sdk = new Sdk(`ws://${addresses[door]}`);
    const consume = vi.spyOn(sdk, "consumeSeatReservation");
    const { createClient, Hero, Pad } = VERSIONS[release];
    const client = createClient({ release, ...(hasBridge && { bridge }) });
    const frames = setInterval(() => client.update(), 10);
    onTestFinished(() => (clearInterval(frames), client.close()));
    await client.connect(colyseusConnector(sdk, () => sdk.joinOrCreate("town")), { data: name, storage }); // prettier-ignore
    const seat = () => consume.mock.lastCall![0];
    const host = () => addresses.indexOf(seat().publicAddress!);
    return {
      ...{ client, storage, seat, host },
      heroes: () => client.entities(Hero),
      hero: () => client.controller(Pad)!.pawn as unknown as { gold: number; buy(): Promise<void> },
      async transfer(roomName: string) {
        const { child } = started[host()]!;
        child.send([seat().roomId, roomName]);
        const [outcome] = await once(child, "message");
        await until(() => client.status === "connected");
        return outcome;
      },
    };
  }
  return open;
}

test("a player moves to another process with their character, comes back from a failed move, and reloads", async () => {
  const open = await startServers(1, 1);
  const page = await open("ada", 1);
  const firstHost = page.host();
  await page.hero().buy();

  expect(await page.transfer("dungeon")).toBe("arrived");
  expect([page.seat().name, page.host(), page.hero().gold]).toEqual(["dungeon", 1 - firstHost, 100]);
  const { roomId } = page.seat();
  await page.hero().buy();

  const [pad, hero] = [page.client.controller(VERSIONS[1].Pad), page.hero()];
  expect(await page.transfer("trap")).toBe("The way is blocked.");
  await hero.buy();
  expect([page.client.controller(VERSIONS[1].Pad) === pad, page.hero() === hero]).toEqual([true, true]);
  expect([page.heroes().length, hero.gold]).toEqual([1, 300]);

  const reloaded = await open("ada", 1, page);
  expect([reloaded.seat().roomId, reloaded.heroes().length, reloaded.hero().gold]).toEqual([roomId, 1, 300]);
});

test("two releases share a Redis: a client gets a room of its schema, or with the bridge any room", async () => {
  const open = await startServers(1, 2);
  // Each asks the process of the other release.
  const old = await open("ada", 1, { door: 1 });
  await old.hero().buy();
  const bridged = await open("bob", 2, { hasBridge: true, door: 1 });
  expect([old.host(), bridged.seat().roomId]).toEqual([0, old.seat().roomId]);
  expect(bridged.heroes().map(({ coins }) => coins)).toEqual([100, 0]);

  const others = [await open("cy", 2), await open("dee", 1, { door: 1 }), await open("eve", 2, { door: 1 })];
  expect(others.map((page) => page.host())).toEqual([1, 0, 1]);
  expect(others.map((page) => page.heroes().length)).toEqual([expect.any(Number), 3, 2]);

  expect(await old.transfer("dungeon")).toContain("schema");
  old.client.close();
  await until(() => bridged.heroes().length === 2);
  expect([await bridged.transfer("dungeon"), bridged.host(), bridged.client.serverRelease]).toEqual(["arrived", 1, 2]);
});
