import { expect, test } from "vitest";
import type { Unit } from "../../fixtures/field/schema/index.js";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { field } from "../../scenes/field.js";

test("a sleeping entity is not updated, and is in no list that a tick walks", () => {
  const { game, server, unit } = field();
  const sleeper = unit(0);
  sleeper.sleep();
  game.step(10);
  const { capture, lifecycle } = serverToolsOf(server);
  expect([sleeper.updates, capture.watched.replicas.length, lifecycle.updating.settle().length]).toEqual([0, 0, 0]);
  sleeper.wake();
  game.step(3);
  expect(sleeper.updates).toBe(3);
});

test.each([1, 3])("with sendEvery %i, what was written before sleep() arrives through heavy loss", (sendEvery) => {
  const { game, link, unit, copyOf } = field({ kind: "datagram", latencyMs: 30 }, sendEvery);
  const sleeper = unit(0);
  sleeper.sleep();
  game.settle();
  link.configure({ loss: 1 });
  sleeper.wake();
  sleeper.left = 4;
  sleeper.sleep();
  game.step(20);
  link.configure({ loss: 0 });
  game.step(40);
  expect(copyOf(sleeper).left).toBe(4);
});

test("a sleeping entity reaches a late joiner, and comes into view", () => {
  const { game, player, unit, sees } = field();
  player.setInterest({ around: { x: 0, y: 0 }, radius: 10 });
  const sleeper = unit(100);
  sleeper.sleep();
  game.step(10);
  expect((game.connect().client.entity(sleeper.id) as Unit).x).toBe(100);
  player.setInterest({ around: { x: 95, y: 0 }, radius: 10 });
  game.settle();
  expect(sees(sleeper)).toBe(true);
});
