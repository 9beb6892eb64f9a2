/** Runs the `taps` section of docs/wire-vectors.json against a real server, and against the writer. */
import { expect, test } from "vitest";
import { BitWriter } from "../../runtime/wire/bits/bit-writer.js";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { TAP, startMessage } from "../../runtime/wire/messages/message-type.js";
import { writeTapHeader } from "../../runtime/wire/messages/tap.js";
import { createServer, protocol } from "../fixtures/tap-vectors/generated/index.js";
import { Trigger } from "../fixtures/tap-vectors/schema/index.js";
import { ScriptedLink, hexOf, vectors } from "./vectors.js";

type Vector = typeof vectors;
const { options, serverTick, cases } = vectors.taps;

test.each<Vector>(cases)("a server gets $name", ({ toServer, fire, push, closes }) => {
  const server = createServer({ ...options, clock: { now: () => 0 } });
  const link = new ScriptedLink();
  server.accept(link);
  link.deliver({
    hex: hexOf(writeHello({ schemaHash: protocol.hash, token: new Uint8Array(0), newestState: 0, data: "" })),
  });
  const trigger = server.spawnController(Trigger, server.players[0]!);
  while (server.tick < serverTick) server.step();
  const inputs: object[] = [];
  trigger.beforeControlledUpdate = () => void inputs.push({ ...trigger.currentInput });
  link.take();

  for (const message of toServer) link.deliver(message);
  // A close starts with its type, 3, and its code, which is 6 for "protocol".
  expect(link.take().map((hex) => hex.slice(0, 2))).toEqual(closes === "protocol" ? ["63"] : []);
  for (let i = 0; i < fire.length; i++) server.step();
  expect(inputs).toEqual(fire.map((value: number, i: number) => ({ push: push?.[i] ?? 0, fire: value })));
});

test.each<Vector>(cases.filter(({ tap }: Vector) => tap))("$name is written as the vector", ({ tap, toServer }) => {
  const out = startMessage(new BitWriter(), TAP);
  writeTapHeader(out, { ...tap, controller: { id: 1, typeIndex: 0 } }, true, 1);
  out.writeBits(0b10, 2);
  out.writeBits(7, 8);
  expect(hexOf(out.toBytes())).toBe(toServer[0].hex);
});
