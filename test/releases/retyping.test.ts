import { play, record } from "netgen/recording";
import { bridge } from "netgen/releases";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { diffReleases } from "../../generator/diff/report.js";
import { releaseOf } from "../diff/schemas.js";
import { protocol as first } from "../fixtures/retyped-1/generated/index.js";
import * as v1 from "../fixtures/retyped-1/schema/index.js";
import { createClient, protocol as second } from "../fixtures/retyped-2/generated/index.js";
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

function replayOf(change: (mill: v1.Mill) => void) {
  const game = createTestGame(first);
  change(game.server.spawn(v1.Mill));
  game.step();
  const pieces: Uint8Array[] = [];
  const recording = record(game.server, { write: (bytes) => pieces.push(bytes) });
  game.step(3);
  recording.stop();
  let nowMs = 0;
  const client = createClient({ clock: { now: () => nowMs } });
  const { dropped } = play(client, Buffer.concat(pieces));
  for (; nowMs < 200; nowMs += 16) client.update();
  return { copy: client.entities(v2.Mill)[0]!, dropped };
}

test("a recording plays after a timer has become a struct and a struct a timer, as the diff says", () => {
  const { copy, dropped } = replayOf((mill) => mill.fuse.start(9));
  expect([copy.fuse.seconds, copy.wait.duration]).toEqual([9, 0]);
  expect(dropped).toEqual(["Mill.fuse.pausedTick", "Mill.fuse.startTick", "Mill.wait.left"]);
  const { recordings } = diffReleases(releaseOf("retyped-1"), releaseOf("retyped-2"), { only: ["recordings"] });
  const findings = recordings!.filter(({ path }) => /^Mill\.(fuse|wait)/.test(path) && path !== "Mill.fuse.seconds");
  expect(findings.map(({ verdict, path }) => `${verdict} ${path}`).sort()).toEqual(
    dropped.map((path) => `dropped ${path}`),
  );
});

test("an object without a w becomes a quaternion whose w is 1", () => {
  const { copy } = replayOf((mill) => (mill.lean.x = 1));
  expect([copy.lean.x, copy.lean.w]).toEqual([expect.closeTo(Math.SQRT1_2, 2), expect.closeTo(Math.SQRT1_2, 2)]);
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
