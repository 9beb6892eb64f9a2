/** Runs the `renewals` section of docs/wire-vectors.json against a real server, and against a client's writer and reader. */
import { expect, test } from "vitest";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { FULL_MASK, NO_STAMP } from "../../runtime/wire/messages/input.js";
import { readHushed, writeQuietAck } from "../../runtime/wire/messages/quiet.js";
import { createServer, protocol } from "../fixtures/tap-vectors/generated/index.js";
import { Trigger } from "../fixtures/tap-vectors/schema/index.js";
import { ScriptedLink, bytesOf, hexOf, vectors } from "./vectors.js";

type Vector = typeof vectors;
const { options, baselineTick, input, silence, serverTick, cases } = vectors.renewals;

test.each<Vector>(cases)("a server gets $name", ({ toServer, heldUntil }) => {
  const server = createServer({ ...options, clock: { now: () => 0 } });
  const stepTo = (tick: number) => {
    while (server.tick < tick) server.step();
  };
  const link = new ScriptedLink();
  stepTo(baselineTick - 1);
  server.accept(link);
  link.deliver({
    hex: hexOf(writeHello({ schemaHash: protocol.hash, token: new Uint8Array(0), newestState: 0, data: "" })),
  });
  const { currentInput } = server.spawnController(Trigger, server.players[0]!);
  stepTo(baselineTick);
  link.deliver(input);
  stepTo(serverTick);
  expect(link.take().at(-1)).toBe(silence.hex);

  link.deliver(toServer);
  stepTo(heldUntil);
  expect(currentInput.push).toBe(5);
  server.step();
  expect(currentInput.push).toBe(0);
});

test("a client reads how long its input lasts", () => {
  expect(readHushed(bytesOf(silence.hex), baselineTick)).toMatchObject([{ holdTicks: silence.renew }, {}]);
});

test.each<Vector>(cases)("$name is written as the vector", ({ renews, stampMs = NO_STAMP, toServer }) => {
  const ack = { tick: silence.tick, mask: FULL_MASK, stampMs };
  expect(hexOf(writeQuietAck({ ack, renewedTick: renews }))).toBe(toServer.hex);
});
