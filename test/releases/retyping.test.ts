import { bridge } from "netgen/releases";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { diffReleases } from "../../generator/diff/report.js";
import { releaseOf } from "../diff/schemas.js";
import { protocol as first } from "../fixtures/retyped-1/generated/index.js";
import * as v1 from "../fixtures/retyped-1/schema/index.js";
import { protocol as second } from "../fixtures/retyped-2/generated/index.js";
import * as v2 from "../fixtures/retyped-2/schema/index.js";
import { outcomeOf } from "../game.js";

function oldClient() {
  const game = createTestGame(second, { release: 2, oldestRelease: 1 });
  const tower = game.server.spawn(v2.Tower);
  const { client } = game.connect({ protocol: first, release: 1, bridge });
  return { game, tower, client, copy: client.entities(v1.Tower)[0]! };
}

function verdictsOf(old: string, present: string) {
  const { clients } = diffReleases(releaseOf(old), releaseOf(present), { only: ["clients"] });
  return clients!.filter(({ path }) => path.startsWith("Tower")).map(({ verdict, path }) => `${verdict} ${path}`);
}

test("a timer and an object have no place in each other, even if a member's name is alike", () => {
  const { game, tower, client, copy } = oldClient();
  tower.alarm.start(30);
  tower.fuse.seconds = 9;
  game.settle();
  expect([copy.alarm, copy.fuse.duration]).toEqual([{ seconds: 7 }, 0]);
  expect(client.dropped.filter((path) => path.startsWith("Tower"))).toEqual(["Tower.alarm", "Tower.fuse"]);
  expect(verdictsOf("retyped-1", "retyped-2")).toEqual(
    expect.arrayContaining(["dropped Tower.alarm", "dropped Tower.fuse"]),
  );
});

test("a bigint of any size is clamped to an integer's range", () => {
  const { game, tower, copy } = oldClient();
  tower.height = 2n ** 62n;
  game.settle();
  expect(copy.height).toBe(255);
});

test("a request with a subclass that the server lacks is refused, as the diff says", async () => {
  const game = createTestGame(first, { release: 1, oldestRelease: 1 });
  game.server.spawn(v1.Tower);
  const copy = game.connect({ protocol: second, release: 2, bridge }).client.entities(v2.Tower)[0]!;
  await game.until(copy.cast(new v2.Spell()));
  expect(await game.until(outcomeOf(copy.cast(new v2.Frost())))).toBe("refused");
  expect(verdictsOf("retyped-2", "retyped-1")).toContain("refused Tower.cast.spell");
});

test("a quaternion in the initializer of plain data is a part of its default", () => {
  const game = createTestGame(first);
  game.server.spawn(v1.Tower).pose.scale = 9;
  expect(game.connect().client.entities(v1.Tower)[0]!.pose).toEqual({ scale: 3, turn: { x: 1, y: 0, z: 0, w: 0 } });
});

test("a shot sees its target as it was drawn, also while a sync group of that is switched", () => {
  const game = createTestGame(second, { sendEvery: 3 });
  const { server } = game;
  const { client, player } = game.connect({ latencyMs: 50 });
  const [runner, gun] = [server.spawn(v2.Runner), server.spawnController(v2.Gun, player)];
  game.settle();
  const drawn: number[] = [];
  for (let tick = 0; tick < 60; tick++) {
    runner.x++;
    if (tick === 30) server.setSyncGroup(player, runner, "aura", true);
    if (tick > 20) {
      drawn.push(client.view(client.entities(v2.Runner)[0]!).x);
      client.controller(v2.Gun)!.pendingInput.fire = true;
    }
    game.step();
  }
  game.step(30);
  expect(gun.seen).toEqual(drawn.map((x) => expect.closeTo(x, 2)));
});
