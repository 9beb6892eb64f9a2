import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { SILENT_GUARD } from "../../runtime/wire/values/guard.js";
import { protocol } from "../fixtures/unbounded/generated/index.js";
import { Mark, Sketcher, Stash } from "../fixtures/unbounded/schema/stash.js";

const rowsOf = <T>(count: number, item: T) => Array.from({ length: count }, () => Array<T>(4096).fill(item));

function start(limits = {}) {
  const game = createTestGame(protocol, { limits });
  const stash = game.server.spawn(Stash);
  const join = () => game.connect().client.entities(Stash)[0]!;
  return { game, stash, join };
}

const CALLS = {
  arrange: (stash: Stash, rows: number) => stash.arrange(rowsOf(rows, {})),
  mark: (stash: Stash, rows: number) => stash.mark(rowsOf(rows, new Mark())),
};

test.each(Object.entries(CALLS))("%s() with more objects than the limit allows is refused", async (_name, call) => {
  const { game, stash, join } = start();
  const seen = join();
  await expect(game.until(call(seen, 4))).rejects.toMatchObject({
    code: "refused",
    message: expect.stringContaining("too many values (limits.maxMessageBytes)"),
  });
  await game.until(call(seen, 3));
  expect(stash.ranAt).toHaveLength(1);

  const roomy = start({ maxMessageBytes: 256 * 1024 });
  await roomy.game.until(call(roomy.join(), 4));
});

test.each(Object.entries(CALLS))(
  "costly calls of %s() take turns, and hold up no other player",
  async (_name, call) => {
    const { game, stash, join } = start();
    const [greedy, modest] = [join(), join()];
    const costly = Promise.all([3, 3, 3].map((rows) => call(greedy, rows)));
    await game.until(call(modest, 0));
    await game.until(costly);
    // Each costs 120 KiB, and a tick's share is 34 KiB.
    expect(stash.ranAt.map((tick) => tick - stash.ranAt[0]!)).toEqual([0, 0, 3, 7]);
  },
);

test("a queue is served and its debt is paid while nothing else happens in the world", async () => {
  const { game, stash, join } = start({ maxMessageBytes: 2 ** 20 });
  const seen = join();
  game.step(90);
  // Each costs 1,000 KiB, and a tick's share is 34 KiB.
  await game.until(Promise.all([CALLS.arrange(seen, 25), CALLS.arrange(seen, 25)]));
  game.step(30);
  const askedAt = game.server.tick;
  await game.until(CALLS.arrange(seen, 0));
  const [first, second, third] = stash.ranAt;
  expect([second! - first!, third! - askedAt]).toEqual([29, 1]);
});

test("a reader stops making objects as soon as they pass its limit", () => {
  const { args } = protocol.entities.find(({ name }) => name === "Stash")!.requests[0]!;
  const out = new BitWriter();
  args.write(out, [rowsOf(20, new Mark())], SILENT_GUARD);
  const input = Object.assign(BitReader.fromPayload(out), { maxCost: 1000 });
  expect(() => args.read(input, { resolve: () => null, require: () => null })).toThrow("too many values");
  expect(input.position).toBeLessThan(200);
});

test.each([
  ["a few objects", 100, 1, false, undefined],
  ["more objects than a message may hold", 4096, 4, false, "limits.maxMessageBytes"],
  ["the same in a tap", 4096, 4, true, "limits.maxMessageBytes"],
  ["more objects than a second's bytes", 4096, 2, false, "limits.maxBytesPerSecond"],
])("inputs are charged for their values too: %s", (_name, length, rows, isTap, limit) => {
  const { game } = start();
  const { client, player } = game.connect();
  const sketcher = game.server.spawnController(Sketcher, player);
  game.step(10);
  const { pendingInput } = client.controller(Sketcher)!;
  for (let tick = 0; tick < 30 && client.status === "connected"; tick++) {
    pendingInput.rows = Array.from({ length: rows }, () => Array(length - (tick % 2)).fill({}));
    pendingInput.done = isTap;
    game.step();
  }
  expect(client.disconnectReason?.message.match(/limits\.\w+/)?.[0]).toBe(limit);
  if (!limit) expect(sketcher.currentInput.rows).toHaveLength(1);
});
