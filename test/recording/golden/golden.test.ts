// The golden recordings come from ./story.ts. netgen 0.1.0 wrote that of format 1, and 0.2.0 that of format 2, and those
// never change. After a change to a format that is not released yet, run `npm run golden:recording`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Client, Entity } from "netgen";
import { play } from "netgen/recording";
import { beforeAll, describe, expect, test } from "vitest";
import { inspect } from "../../../generator/inspect/report.js";
import * as first from "../../fixtures/golden-1/generated/index.js";
import * as second from "../../fixtures/golden-2/generated/index.js";
import { Museum, Specimen } from "../../fixtures/golden-2/schema/index.js";
import { withHeader } from "../edit-file.js";
import { recordPresentFormat } from "./plain-data.js";
import { type Expected, spell, spellEntity } from "./spell.js";

const STATE_MS = 100;

test("the generator derives the hash that format 1 gave a schema, and none for one that it could not hold", () => {
  expect([first.protocol.formatOne?.[0], second.protocol.formatOne]).toEqual(["057def6548d969ce", undefined]);
});

function stored(format: number) {
  const read = (name: string) => readFileSync(join(import.meta.dirname, `../../fixtures/golden-${format}`, name));
  return { file: read("every-type.ngr"), expected: JSON.parse(read("every-type.json").toString()) as Expected };
}

/** With another hash, a file is read through its layout, as a later release would read it. */
function asAnotherSchema({ file, expected }: ReturnType<typeof stored>) {
  return { file: withHeader(file, () => ({ schemaHash: "other" })), expected };
}

test.each([
  [1, "057def6548d969ce"],
  [2, "02c2c4a567f892cf"],
])("the golden recording of format %i is inspected", (format, schemaHash) => {
  const deltas = { count: 14, unmeasuredBits: 0 };
  expect(inspect(stored(format).file)).toMatchObject({
    formatVersion: format,
    wireVersion: format,
    schemaHash,
    deltas,
  });
});

describe.each([
  ["the golden recording of format 1", first, () => stored(1)],
  ["the golden recording of format 2", second, () => stored(2)],
  ["the golden recording of format 3", second, () => stored(3)],
  ["the golden recording of format 4", second, () => asAnotherSchema(stored(4))],
  ["a new recording of every type", second, recordPresentFormat],
])("%s", (_, code, load) => {
  let file: Uint8Array;
  let expected: Expected;
  beforeAll(() => void ({ file, expected } = load()));

  function expectedAt(index: number) {
    const changes = expected.states.slice(0, index + 1).flatMap(([, each]) => Object.entries(each));
    const fields = [...new Map(changes)].filter(([, value]) => value !== null);
    return { tick: expected.states[index]![0], fields: Object.fromEntries(fields) };
  }

  function watch() {
    let nowMs = 0;
    const client = code.createClient({ clock: { now: () => nowMs } }) as Client;
    const calls: string[] = [];
    const problems: unknown[] = [];
    const listen = (type: unknown, name: string) =>
      client.onRpc(type as never, name as never, (...args: unknown[]) => void calls.push(name + spell(args)));
    for (const name of ["announce", "fire", "tell", "whisper"]) listen(Specimen, name);
    if (code === second) listen(Museum, "show");
    client.on("error", (error) => problems.push(error));
    client.on("warning", (warning) => problems.push(warning));
    const replay = play(client, file);
    function after(ms: number) {
      nowMs += ms;
      client.update();
      expect([client.disconnectReason, problems]).toEqual([null, []]);
      const fields = client.entities(Entity).flatMap((entity) => spellEntity(entity));
      return { tick: client.serverTick, fields: Object.fromEntries(fields) };
    }
    return { replay, calls, after };
  }

  test("plays every value of every state, and every call", () => {
    const { replay, calls, after } = watch();
    expect(expected.states).toHaveLength(15);
    for (const index of expected.states.keys()) expect(after(index && STATE_MS)).toEqual(expectedAt(index));
    expect(calls).toEqual(expected.calls);
    expect(replay).toMatchObject({ position: 1.4, duration: 1.4, isComplete: true, dropped: [] });
  });

  test("seeks back to every state, from keyframes", () => {
    const { replay, after } = watch();
    for (const index of [...expected.states.keys()].reverse()) {
      replay.seek((index * STATE_MS) / 1000);
      expect(after(0)).toEqual(expectedAt(index));
    }
  });
});
