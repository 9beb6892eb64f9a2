import { Inflate, deflateSync } from "fflate";
import { describe, expect, test, vi } from "vitest";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import type { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { writeClose } from "../../runtime/wire/messages/close.js";
import { DESTROY, EDIT, RELATE, RPC } from "../../runtime/wire/messages/events.js";
import { split } from "../../runtime/wire/messages/fragment.js";
import { writePaced } from "../../runtime/wire/messages/paced.js";
import { Board } from "../fixtures/hostile/schema/index.js";
import { baseline, delta, event, packBaseline, rawServer, welcome } from "../wire/peers.js";
import { boardOf } from "../scenes/hostile.js";

function connected() {
  const server = rawServer();
  server.link.say(welcome(), baseline(1, [0, 1]));
  return server;
}

function counts(...values: number[]) {
  return (out: BitWriter) => values.forEach((value) => out.writeCount(value));
}

function announce(tick: number, serial: number) {
  return event(tick, RPC, 1, (out) => {
    counts(0, 33)(out);
    out.writeBits(serial, 32);
    out.writeBoolean(false);
  });
}

describe("a client closes with a reason, and throws nothing, for", () => {
  const faults: [string, RegExp, Uint8Array[]][] = [
    ["an empty message", /cut short/, [new Uint8Array(0)]],
    ["a second welcome", /out of place/, [welcome()]],
    ["a truncated delta", /cut short/, [delta(2).slice(0, 2)]],
    ["a truncated baseline", /inflate/, [baseline(2, Array(100).fill(0)).slice(0, -3)]],
    ["a baseline that is shorter than it says", /inflate/, [packBaseline(1000, deflateSync(new Uint8Array(9)))]],
    ["a baseline from the past", /older/, [baseline(1)]],
    ["an entity that is its own parent", /ancestor/, [baseline(2, [1])]],
    ["a cycle of parents in a baseline", /ancestor/, [baseline(2, [2, 3, 1])]],
    ["a cycle of parents made by a delta", /ancestor/, [delta(2, [event(2, RELATE, 1, counts(0, 2))])]],
    ["an event for an unknown entity", /does not have/, [delta(2, [event(2, DESTROY, 9)])]],
    ["a second destruction", /does not have/, [delta(2, [event(2, DESTROY, 2), event(2, DESTROY, 2)])]],
    ["an unknown RPC", /RPC/, [delta(2, [event(2, RPC, 1, counts(9, 0))])]],
    ["an RPC without its arguments", /cut short/, [delta(2, [event(2, RPC, 1, counts(0, 0))])]],
    ["an edit of no collection", /no collection/, [delta(2, [event(2, EDIT, 1, counts(0, 0))])]],
    ["fragments that hold a baseline", /no delta/, split(baseline(2), 2, 2, false)],
    ["a paced message that holds a baseline", /no delta/, [writePaced({ skipped: 1, stride: 2 }, baseline(2))]],
    ["a truncated paced message", /cut short/, [writePaced({ skipped: 9, stride: 9 }, delta(2)).slice(0, 1)]],
    ["fragments that disagree", /does not fit/, [2, 3].map((count) => split(delta(2), 2, count, false)[0]!)],
    ["a huge fragment", /too large/, split(new Uint8Array(200_000), 2, 2, false)],
  ];
  test.each(faults)("%s", (_, cause, messages) => {
    const { client, link, play, errors } = connected();
    link.say(...messages);
    play(500);
    expect(client.disconnectReason).toEqual({ code: "protocol", message: expect.stringMatching(cause) });
    expect(link.reason?.code).toBe("protocol");
    expect(errors).toEqual([]);
  });
});

test.each([{ tickRate: 0 }, { tickRate: 1001 }, { token: new Uint8Array(0) }])(
  "a welcome with %o is refused",
  (odd) => {
    const { link, connected } = rawServer();
    link.say(welcome(odd));
    return expect(connected).rejects.toMatchObject({ cause: { code: "protocol" } });
  },
);

test("a parent and its child may change places within a tick", () => {
  const { client, link, play } = connected();
  link.say(delta(2, [event(2, RELATE, 1, counts(0, 2)), event(2, RELATE, 2, counts(0, 0))]));
  play(500);
  expect([...client.entities(Board)].map((board) => board.parent?.id)).toEqual([2, undefined]);
});

test("events that a server repeats, and states that it repeats, run once", () => {
  const { client, link, play } = connected();
  for (let tick = 2; tick < 100; tick++) link.say(...Array(3).fill(delta(tick, [announce(2, 7)])));
  play(5000);
  expect(client.disconnectReason).toBeNull();
  expect(boardOf(client).heard).toEqual([7]);
});

test("states that come far faster than time passes do not pile up", () => {
  const { client, link } = connected();
  for (let tick = 2; tick < 10_000; tick++) link.say(delta(tick));
  expect(client.stats.bufferDepth).toBeLessThanOrEqual(62);
});

test("stray fragments of a thousand states do not keep a later one from being put together", () => {
  const { client, link, play } = connected();
  for (let tick = 2; tick < 1002; tick++) link.say(delta(tick), split(delta(tick + 1), tick + 1, 2, false)[0]!);
  const [first, second] = split(delta(1002), 1002, 2, false);
  link.say(first!);
  for (let tick = 2; tick < 100; tick++) link.say(split(delta(tick), tick, 2, false)[1]!);
  link.say(second!);
  play(5000);
  expect(client.serverTick).toBe(1002);
});

describe("inflating stops early for a baseline", () => {
  /** One block of literal zeros, then the longest matches, for as long as the input lasts. */
  function endless(bytes: number) {
    const packed = deflateSync(new Uint8Array(1_000_000));
    const stream = new Uint8Array(bytes).fill(packed[200]!);
    stream.set(packed.subarray(0, 200));
    return stream;
  }
  const barren = Uint8Array.from({ length: 5_000_000 }, (_, i) => (i % 5 < 3 ? 0 : 255));

  test.each([
    ["that inflates without end", endless(20_000_000)],
    ["of empty blocks without end", barren],
  ])("%s", (_, stream) => {
    const { client, link } = connected();
    const push = vi.spyOn(Inflate.prototype, "push");
    link.say(packBaseline(1_000_000, stream));
    const bytesRead = push.mock.calls.reduce((sum, [part]) => sum + part.length, 0);
    push.mockRestore();
    expect(client.disconnectReason?.message).toMatch(/does not inflate/);
    expect(bytesRead).toBeGreaterThan(0);
    expect(bytesRead).toBeLessThan(200_000);
  });
});

test("a baseline of many parts is read whole", () => {
  const { client, link } = rawServer();
  const roll = seededRandom(1);
  const parents = Array.from({ length: 20_000 }, (_, i) => Math.floor(roll() * i));
  link.say(welcome(), baseline(1, parents));
  expect([...client.entities(Board)].map((board) => board.parent?.id ?? 0)).toEqual(parents);
});

test("a close ends the client with a reason, whichever of the 16 codes it has", () => {
  const reasons = Array.from({ length: 16 }, (_, code) => {
    const { client, link } = connected();
    link.say(writeClose({ code: "closed", message: "Bye." }).map((byte, i) => (i ? byte : byte | (code << 4))));
    return client.disconnectReason;
  });
  const plain = ["closed", "kicked", "refused", "mismatch", "timeout", "lost", "protocol", "limit", "shutdown"];
  expect(reasons).toEqual([
    ...plain.map((code) => ({ code, message: "Bye." })),
    { code: "kicked", subcode: "replaced", message: "Bye." },
    { code: "lost", subcode: "restarting", message: "Bye." },
    { code: "finished", message: "Bye." },
    { code: "limit", subcode: "full", message: "Bye." },
    { code: "refused", subcode: "missing", message: "Bye." },
    { code: "refused", subcode: "expired", message: "Bye." },
    { code: "closed", subcode: "moved", message: "Bye." },
  ]);
});
