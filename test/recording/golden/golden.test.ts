// netgen 0.1.0 wrote golden-1/every-type.ngr, and 0.2.0 golden-2/every-type.ngr, from ./game.ts. They never change.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Client, Entity } from "netgen";
import { play } from "netgen/recording";
import { describe, expect, test } from "vitest";
import { inspect } from "../../../generator/inspect/report.js";
import * as first from "../../fixtures/golden-1/generated/index.js";
import * as second from "../../fixtures/golden-2/generated/index.js";
import { Museum, Specimen } from "../../fixtures/golden-2/schema/index.js";
import { type Expected, spell, spellEntity } from "./spell.js";

const STATE_MS = 100;

test("the generator derives the hash that format 1 gave a schema, and none for one that it could not hold", () => {
  expect([first.protocol.formatOne?.[0], second.protocol.formatOne]).toEqual(["057def6548d969ce", undefined]);
});

describe.each([
  { format: 1, path: "golden-1/every-type", code: first, schemaHash: "057def6548d969ce" },
  { format: 2, path: "golden-2/every-type", code: second, schemaHash: "02c2c4a567f892cf" },
])("the golden recording of format $format", ({ format, path, code, schemaHash }) => {
  const read = (extension: string) => readFileSync(join(import.meta.dirname, "../../fixtures", path + extension));
  const file = read(".ngr");
  const expected = JSON.parse(read(".json").toString()) as Expected;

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

  test("is inspected", () => {
    const deltas = { count: 14, unmeasuredBits: 0 };
    expect(inspect(file)).toMatchObject({ formatVersion: format, wireVersion: format, schemaHash, deltas });
  });
});
