import fc from "fast-check";
import { expect, test } from "vitest";
import type { World } from "netgen";
import { Board, Dot, Thing } from "../../fixtures/chaos/schema/index.js";
import { Chaos, networks, scripts } from "../../scenes/chaos.js";

const RUNS = Number(process.env.RUNS ?? 150);

function snapshot(world: World) {
  const placed = [...world.entities(Thing), ...world.entities(Dot)];
  return placed.map((entity) => ({
    id: entity.id,
    position: [Math.round(entity.x * 100), Math.round(entity.y * 100)],
    count: entity.count,
    ...(entity instanceof Thing && {
      label: entity.label,
      friend: entity.friend && !entity.friend.isDestroyed ? entity.friend.id : null,
      items: [...entity.items],
    }),
  }));
}

test("under loss, duplication and reordering, each client holds the server's state for the tick it applied", () => {
  let compared = 0;
  fc.assert(
    fc.property(networks, scripts(["visible", "interest", "budget", "parent", "sleep"]), (network, script) => {
      const chaos = new Chaos(network);
      const { server } = chaos.game;
      const states = new Map<number, unknown>();
      chaos.afterTick = () => states.set(server.tick, snapshot(server));
      for (const { client } of chaos.seats) {
        client.predicts = false;
        client.onRpc(Board, "ping", (_board, tick) => {
          if (tick < 1000 || client.serverTick !== tick - 1000 || !states.has(client.serverTick)) return;
          expect(snapshot(client)).toEqual(states.get(client.serverTick));
          compared++;
        });
      }
      server.addLocal({ lateUpdate: () => chaos.board.ping(1000 + server.tick) });
      chaos.play(script);
      chaos.game.step(30);
    }),
    { seed: 1, numRuns: RUNS },
  );
  expect(compared).toBeGreaterThan(RUNS * 10);
});

test("whatever the game does, clients end with what they may see, and run each RPC once and in order", () => {
  fc.assert(
    fc.property(networks, scripts(), (network, script) => {
      const chaos = new Chaos(network);
      const heard = chaos.seats.map(({ client }) => {
        const serials: number[] = [];
        client.onRpc(Board, "ping", (_board, serial) => serials.push(serial));
        return serials;
      });
      chaos.play(script);
      chaos.game.settle();
      for (const [index, { client }] of chaos.seats.entries()) {
        expect(client.disconnectReason).toBeNull();
        expect(chaos.game.differences(client)).toEqual([]);
        expect(heard[index]).toEqual(chaos.pings);
      }
    }),
    { seed: 2, numRuns: RUNS },
  );
});
