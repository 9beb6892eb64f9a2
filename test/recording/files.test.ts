import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RecordingError } from "netgen/recording";
import { expect, test } from "vitest";
import { inspect } from "../../generator/inspect/report.js";
import { STATE, writeChunk } from "../../runtime/recording/chunks.js";
import { Runner } from "../fixtures/recording/schema/index.js";
import { withHeader } from "./edit-file.js";
import { range, recordBusyGame, snapshot, watch } from "./rig.js";

const { file, history, firstTick, lastTick } = recordBusyGame(1.5);
const formatOne = readFileSync(join(import.meta.dirname, "../fixtures/recording/format-1.ngr"));

function refusalOf(bytes: Uint8Array) {
  try {
    watch(bytes);
    return null;
  } catch (error) {
    if (error instanceof RecordingError) return error;
    throw error;
  }
}

test("a file cut short at any byte plays up to the cut", () => {
  const reached: number[] = [];
  for (let length = 0; length < file.length; length++) {
    const cut = file.subarray(0, length);
    if (reached.length === 0 && refusalOf(cut)?.code === "empty") continue;
    const { client, replay, shouts, frame } = watch(cut);
    replay.speed = 100;
    frame();
    expect(replay.isComplete).toBe(false);
    expect(snapshot(client)).toEqual(history.get(client.serverTick));
    expect(shouts).toEqual(range(firstTick, client.serverTick));
    reached.push(client.serverTick);
  }

  expect([...new Set(reached)]).toEqual(range(firstTick, lastTick));
});

test("damage to any byte is noticed", () => {
  const codes = range(0, file.length - 1).map((at) => refusalOf(file.with(at, file[at]! ^ (1 << (at % 8))))?.code);

  expect(new Set(codes.slice(0, 8))).toEqual(new Set(["foreign"]));
  expect(new Set(codes.slice(10))).toEqual(new Set(["damaged"]));
});

test.each([
  ["foreign", "not a netgen recording", new TextEncoder().encode("<!doctype html>")],
  ["version", "has format 5, and this netgen reads up to 4", file.with(8, 5)],
  ["version", "has wire version 4000", withHeader(file, () => ({ wireVersion: 4000 }))],
  ["schema", /has format 1.* schema that made it \(0123\)/, withHeader(formatOne, () => ({ schemaHash: "0123" }))],
  ["damaged", "no valid tickRate", withHeader(file, () => ({ tickRate: 0 }))],
  ["damaged", "goes on after its end", Buffer.concat([file, file])],
])("a file is refused as %s: %s", (code, reason, bytes) => {
  expect(refusalOf(bytes)).toMatchObject({ code, message: expect.stringMatching(reason) });
});

test("a state that has a right checksum but cannot be read closes the client with the reason", () => {
  const endBytes = 10;
  const { client, playToEnd } = watch(Buffer.concat([file.subarray(0, -endBytes), writeChunk(STATE, [0, 0, 5])]));

  expect(playToEnd).toThrow("Could not read");
  expect(client.disconnectReason?.code).toBe("protocol");
});

test("the golden recording of format 1 plays whole, seeks, and is inspected", () => {
  const read = (name: string) => readFileSync(join(import.meta.dirname, "../fixtures/recording", name));
  const golden = read("format-1.ngr");
  const expected = JSON.parse(read("format-1.json").toString());
  const { client, replay, shouts, playToEnd, seek } = watch(golden);
  const states = [snapshot(client)];
  playToEnd(() => states.push(snapshot(client)));

  expect(replay).toMatchObject({ duration: 2, isComplete: true });
  expect(states.filter((_, index) => index % 10 === 0)).toEqual(expected.everyHalfSecond);
  expect(shouts).toEqual(expected.shouts);
  expect(client.entities(Runner).filter((runner) => runner.isMine)).toMatchObject([{ ammo: 30 }]);
  seek(1.5);
  expect(snapshot(client)).toEqual(expected.everyHalfSecond[3]);
  expect(inspect(golden)).toMatchObject({ formatVersion: 1, playerId: 1, deltas: { count: 40, unmeasuredBits: 0 } });
});
