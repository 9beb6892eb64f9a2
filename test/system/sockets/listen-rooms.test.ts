import { createServer } from "node:http";
import { matchMaker } from "@colyseus/core";
import { Client as Sdk } from "@colyseus/sdk";
import { NetgenRoom, colyseusConnector, listenRooms, reserveToWatch } from "netgen/colyseus";
import { expect, onTestFinished, test } from "vitest";
import { type Game, createGame } from "../../scenes/network.js";
import { LOOPBACK, bind, play, until } from "../../transports/helpers.js";

class Lobby extends NetgenRoom<Game> {
  createServer() {
    return createGame();
  }
}

const rooms = { lobby: Lobby, match: class extends Lobby {} };

async function start() {
  const httpServer = createServer((_request, response) => response.end("a page"));
  const origin = `http://${LOOPBACK}:${await bind(httpServer)}`;
  async function listen() {
    const listener = await listenRooms({ httpServer, rooms, entrance: "lobby" });
    onTestFinished(() => listener.close());
    return listener;
  }
  const sdk = new Sdk(origin);
  const enter = () => play(colyseusConnector(sdk, () => sdk.joinOrCreate("lobby")));
  return { httpServer, origin, sdk, listen, enter };
}

test("rooms share a port with pages, and start again after a close", async () => {
  const { origin, listen, enter } = await start();
  for (let round = 0; round < 2; round++) {
    const listener = await listen();
    const { client } = await enter();
    expect(await (await fetch(origin)).text()).toBe("a page");
    await listener.close();
    await until(() => client.disconnectReason?.code === "shutdown");
  }
});

test("a client gets into no room but the entrance, and creates none", async () => {
  const { sdk, listen } = await start();
  await listen();
  const { roomId } = await matchMaker.createRoom("match", {});
  for (const ask of [() => sdk.create("lobby"), () => sdk.joinOrCreate("match"), () => sdk.joinById(roomId)]) {
    await expect(ask()).rejects.toThrow('only call joinOrCreate("lobby")');
  }
  expect(await matchMaker.query()).toMatchObject([{ roomId, clients: 0 }]);
});

test("a seat to watch is had in a locked room, but not in one that takes no spectators or is gone", async () => {
  const { listen, enter } = await start();
  await listen();
  await enter();
  const lobby = matchMaker.getLocalRoomById((await matchMaker.query())[0]!.roomId) as Lobby;
  const match = matchMaker.getLocalRoomById((await matchMaker.createRoom("match", {})).roomId) as Lobby;
  await match.lock();
  const send = (roomId: string) => lobby.transfer(lobby.server.players[0]!, reserveToWatch(roomId));

  await expect(send("nowhere")).rejects.toMatchObject({ cause: { subcode: "missing" } });
  await expect(send(match.roomId)).rejects.toMatchObject({ cause: { subcode: "full" } });
  match.maxSpectators = 1;
  expect(await reserveToWatch(match.roomId)).toMatchObject({ roomId: match.roomId });
  await expect(send(match.roomId)).rejects.toMatchObject({ cause: { subcode: "full" } });
});

test("a player who asks for a new room ten times at once causes one", async () => {
  const { listen, enter } = await start();
  await listen();
  await enter();
  const lobby = matchMaker.getLocalRoomById((await matchMaker.query())[0]!.roomId) as Lobby;
  const ask = () => lobby.transfer(lobby.server.players[0]!, () => matchMaker.create("match"));
  const outcomes = await Promise.allSettled(Array.from({ length: 10 }, ask));
  expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  expect(await matchMaker.query({ name: "match" })).toHaveLength(1);
});

test("options that cannot work are refused with their cure", async () => {
  const { httpServer, listen } = await start();
  await expect(listenRooms({ httpServer, rooms, entrance: "loby" })).rejects.toThrow("not in `rooms`: lobby, match");
  const unbound = { httpServer: createServer(), rooms, entrance: "lobby", redisUrl: `redis://${LOOPBACK}:1` };
  await expect(listenRooms(unbound)).rejects.toThrow("Give `publicAddress`");
  await listen();
  await expect(listen()).rejects.toThrow("Close the first listener");
});
