/** Runs docs/wire-vectors.json against a real client and a real server, through the public API. */
import { setImmediate as promisesSettled } from "node:timers/promises";
import { inflateRawSync } from "node:zlib";
import { afterEach, describe, expect, test, vi } from "vitest";
import type { Entity, World } from "netgen";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { createClient, createServer } from "../fixtures/vectors/generated/index.js";
import { Box, Chest, Pad } from "../fixtures/vectors/schema/index.js";
import { ScriptedLink, bytesOf, hexOf, vectors } from "./vectors.js";

type Vector = typeof vectors;
const { opening } = vectors;
const CLOSE_CODES = ["closed", "kicked", "refused", "mismatch", "timeout", "lost", "protocol", "limit", "shutdown"];
CLOSE_CODES.push("kicked", "lost", "finished", "limit", "refused", "refused", "closed");

afterEach(() => void vi.restoreAllMocks());

function call(world: World, { id, syncable, method, args }: Vector) {
  const entity: Vector = world.entity(id);
  return (syncable ? entity[syncable] : entity)[method](...args);
}

function expectEntities(world: World, entities: Vector = {}, name = "") {
  for (const [id, fields] of Object.entries<Vector>(entities)) {
    const entity: Vector = world.entity(Number(id));
    const plain = (value: Vector) => (value?.[Symbol.iterator] ? [...value] : (value?.id ?? value));
    const found = entity && Object.fromEntries(Object.keys(fields ?? {}).map((key) => [key, plain(entity[key])]));
    expect(found, name).toEqual(fields);
  }
}

describe("a client", () => {
  async function open() {
    let now = 0;
    const client = createClient({ clock: { now: () => now } });
    const link = new ScriptedLink();
    const connected = client.connect(() => link, { data: opening.data });
    await promisesSettled();
    expect(link.take()).toEqual([opening.hello.hex]);
    /** Gives the client the time to play all that it has. */
    const play = async (...messages: Vector[]) => {
      for (const message of messages) link.deliver(message);
      for (let frame = 0; frame < 50; frame++, now += 20) client.update();
      await promisesSettled();
    };
    await play(opening.welcome, opening.baseline);
    await connected;
    expectEntities(client, opening.entities);
    return { client, link, play };
  }

  test("plays the game", async () => {
    const { client, link, play } = await open();
    const rpcs: unknown[] = [];
    const settled: unknown[] = [];
    client.onRpc(Box, "ring", (box, times) => rpcs.push([box.id, "ring", times]));
    for (const step of vectors.game) {
      if (step.call) {
        link.take();
        call(client, step.call)?.then(
          (value: unknown) => settled.push({ value }),
          ({ code }: Vector) => settled.push({ code }),
        );
        expect(link.take(), step.name).toEqual([step.toServer.hex]);
      }
      await play(step.toClient, ...(step.receipt ? [step.receipt] : []));
      expectEntities(client, step.entities, step.name);
      expect(rpcs.splice(0), step.name).toEqual(step.rpcs ?? []);
      expect(settled.splice(0), step.name).toEqual(step.settles ? [step.settles] : []);
    }
    await play(vectors.kick.toClient);
    expect(client.disconnectReason).toMatchObject({ code: "kicked", message: vectors.kick.reason });
  });

  test.each<Vector>(vectors.clientCases)("gets $name", async ({ toClient, entities, closes }) => {
    const { client, play } = await open();
    await play(...toClient);
    expect(client.disconnectReason?.code).toBe(closes);
    expectEntities(client, entities);
  });
});

describe("a server", () => {
  function start() {
    vi.spyOn(crypto, "getRandomValues").mockImplementation(() => bytesOf(opening.token));
    const server = createServer({ ...opening.options, clock: { now: () => 0 } });
    // The vectors give the seed of the welcome. How a server chooses that is no part of the wire.
    serverToolsOf(server).settings.seed = opening.options.seed;
    server.on("error", () => {});
    const link = new ScriptedLink();
    const actions: Record<string, (action: Vector) => unknown> = {
      spawn: (action) => server.spawn<Entity>(action.class === "Box" ? Box : Chest),
      spawnController: () => server.spawnController(Pad, server.players[0]!),
      set: ({ id, fields }) => Object.assign(server.entity(id)!, fields),
      parent: ({ id, parent }) => (server.entity(id)!.parent = server.entity(parent)),
      setVisible: ({ id, visible }) => server.setVisible(server.players[0]!, server.entity(id)!, visible),
      call: (action) => call(server, action),
    };
    const act = (list: Vector[] = []) => list.forEach((action) => actions[action.do]!(action));
    act(opening.server);
    server.accept(link);
    const closeCode = () => {
      const close = link.sent.find((bytes) => (bytes[0]! & 15) === 3);
      return close ? CLOSE_CODES[close[0]! >> 4] : null;
    };
    return { server, link, act, closeCode };
  }

  function open() {
    const started = start();
    const { server, link } = started;
    link.deliver(opening.hello);
    expect(link.take()).toEqual([opening.welcome.hex]);
    server.step();
    // Any deflate stream will do, so only the header and the body are compared.
    const [baseline] = link.take();
    expect(baseline!.slice(0, 10)).toBe(opening.baseline.hex.slice(0, 10));
    expect(hexOf(inflateRawSync(bytesOf(baseline!.slice(10))))).toBe(opening.baseline.bodyHex);
    return started;
  }

  test("sends the game", async () => {
    const { server, link, act } = open();
    for (const step of vectors.game) {
      if (step.toServer) link.deliver(step.toServer);
      act(step.server);
      server.step();
      expect(link.take(), step.name).toEqual([step.toClient.hex, ...(step.receipt ? [step.receipt.hex] : [])]);
      await promisesSettled();
    }
    link.deliver(vectors.input.toServer);
    for (const push of vectors.input.push) {
      server.step();
      expect(server.entities(Pad)[0]!.currentInput.push).toBe(push);
    }
    server.entities(Pad)[0]!.currentInput.push = 0;
    link.deliver(vectors.idle.toServer);
    server.step();
    expect(server.entities(Pad)[0]!.currentInput.push).toBe(vectors.input.push.at(-1));
    link.take();
    server.players[0]!.kick(vectors.kick.reason);
    expect(link.take()).toEqual([vectors.kick.toClient.hex]);
  });

  test.each<Vector>(vectors.serverCases)("gets $name", ({ toServer, closes }) => {
    const { server, link, closeCode } = open();
    for (const message of toServer) link.deliver(message);
    server.step();
    expect(closeCode()).toBe(closes);
  });

  test.each<Vector>(vectors.helloCases)("is greeted with $name", ({ toServer, closes }) => {
    const { server, link, closeCode } = start();
    for (const message of toServer) link.deliver(message);
    expect([closeCode(), server.players.length]).toEqual([closes, 0]);
  });
});
