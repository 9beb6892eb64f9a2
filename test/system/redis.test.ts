import { Client as Sdk } from "@colyseus/sdk";
import type { Room } from "@colyseus/sdk";
import { colyseusConnector } from "netgen/colyseus";
import { expect, test } from "vitest";
import { play, startProcess, until } from "../transports/helpers.js";
import { freePort, startRedis } from "./redis-server.js";

async function startServer(redisPort: string) {
  const file = new URL("colyseus-process.ts", import.meta.url);
  const { child, exited, message: address } = await startProcess(file, [await freePort(), redisPort]);
  return { child, exited, address };
}

/** Plays in a room, and finds the address of the process that runs it. */
async function enter(sdk: Sdk, join: () => Promise<Room>) {
  let seat!: Room;
  const player = await play(colyseusConnector(sdk, async () => (seat = await join())));
  return { ...player, seat, address: new URL(seat.connection.url!).host };
}

test("rooms are placed on two processes, and killing one leaves the other's games running", async () => {
  const { port: redisPort } = await startRedis();
  const [survivor, victim] = [await startServer(redisPort), await startServer(redisPort)];
  const sdk = new Sdk(`ws://${survivor.address}`);
  const players: Awaited<ReturnType<typeof enter>>[] = [];
  const on = (address: string) => players.filter((player) => player.address === address);
  // A process publishes its count of rooms about once a second, so a few rooms in a row may go to the same one.
  while (players.length < 20 && !(on(survivor.address).length && on(victim.address).length)) {
    players.push(await enter(sdk, () => sdk.create("walk")));
    await players.at(-1)!.walk();
  }
  expect(new Set(players.map(({ address }) => address))).toEqual(new Set([survivor.address, victim.address]));

  // The matchmaker of one process brings a client back to its seat on the other.
  const roamer = on(victim.address)[0]!;
  const { playerId } = roamer.client;
  expect(await roamer.survive(() => roamer.seat.connection.close())).toEqual(["reconnecting", "connected"]);
  expect(roamer.client.playerId).toBe(playerId);

  victim.child.kill("SIGKILL");
  await victim.exited;

  await until(() => on(victim.address).every(({ client }) => client.status !== "connected"));
  for (const player of on(survivor.address)) {
    expect(await player.walk()).toBeGreaterThan(0);
    expect(player.statuses).toEqual(["connecting", "connected"]);
  }
  const newcomer = await enter(sdk, () => sdk.create("walk"));
  expect(newcomer.address).toBe(survivor.address);
  expect(await newcomer.walk()).toBeGreaterThan(0);
});
