// ../fixtures/released holds what netgen 0.1.0 generated. It is never generated again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Client, type Protocol } from "netgen";
import { play, record } from "netgen/recording";
import { createTestGame } from "netgen/testing";
import { expect, test } from "vitest";
import { inspect } from "../../generator/inspect/report.js";
import * as current from "../fixtures/compatibility/generated/index.js";
import { Mount, Stance } from "../fixtures/compatibility/schema/parts.js";
import { Depot, Driver, Shot } from "../fixtures/compatibility/schema/play.js";
import { Specimen } from "../fixtures/compatibility/schema/specimen.js";
import { Unit } from "../fixtures/compatibility/schema/unit.js";
import * as released from "../fixtures/released/compatibility/index.js";
import { createClient } from "../fixtures/released/recording/index.js";
import { snapshot } from "../recording/rig.js";

/** Plays a game that uses every part of the schema. The client may have other generated code than the server. */
async function playGame(onServer: Protocol, onClient: Protocol) {
  const game = createTestGame(onServer, { seed: 3 });
  Object.assign(game, { protocol: onClient });
  const { server } = game;
  const depot = server.spawn(Depot);
  const unit = server.spawn(Unit);
  const { client, player, link } = game.connect({ latencyMs: 40 });
  const packets: string[] = [];
  for (const direction of ["toClient", "toServer"] as const) {
    link.on(direction, (bytes) => packets.push(Buffer.from(bytes).toString("hex")));
  }
  const pieces: Uint8Array[] = [];
  const recording = record(server, { write: (bytes) => pieces.push(bytes) }, { player });
  const pawn = server.spawn(Specimen);
  server.spawnController(Driver, player, pawn);
  player.setInterest({ around: pawn, radius: 50 });
  game.settle();
  for (let i = 1; i <= 30; i++) {
    Object.assign(client.controller(Driver)!.pendingInput, { moveX: 1, fire: i % 10 === 5 });
    Object.assign(pawn, { double: i / 7, long: BigInt(i) ** 9n, text: `é${i}`, heading: i, target: unit });
    pawn.spare = i % 2 ? new Mount() : null;
    pawn.shield.charge--;
    pawn.announce(unit, new Mount(), [[i, 5n]], 0.5, "hi");
    unit.x = i * 3;
    depot.mounts.push(new Mount());
    depot.stock.set("rope", i);
    game.step();
  }
  client.controller(Driver)!.pendingInput.moveX = 0;
  const reply = await game.until(client.entities(Depot)[0]!.count("rope"));
  game.step(10);
  recording.stop();
  const [seen] = client.entities(Specimen);
  expect([reply, seen!.text, seen!.ammo, client.entities(Shot).length]).toEqual([30, "é30", 27, 3]);
  expect(client.entities(Unit)).toEqual([]);
  return { packets, costs: inspect(Buffer.concat(pieces)).deltas };
}

test("an unchanged schema keeps its hashes", () => {
  const hashes = ({ hash, entities }: Protocol) => [hash, entities.map((type) => type.hash)];
  expect(hashes(current.protocol)).toEqual(hashes(released.protocol));
});

test.each([
  ["a new server and a new client", current, current],
  ["a new server and a released client", current, released],
  ["a released server and a new client", released, current],
])("%s send the bytes, and record the costs, of released code", async (_, onServer, onClient) => {
  const expected = await playGame(released.protocol, released.protocol);
  expect(expected.costs.classes.map(({ name }) => name)).toContain("Specimen");
  expect(await playGame(onServer.protocol, onClient.protocol)).toEqual(expected);
});

test("released code takes the server's entity in a request, and sends another game's as null", async () => {
  const [game, other] = [createTestGame(released.protocol), createTestGame(released.protocol)];
  const [unit, foreign] = [game.server.spawn(Unit), other.server.spawn(Unit)];
  const { client, player } = game.connect();
  const warnings: string[] = [];
  game.server.on("warning", (message) => warnings.push(message));
  client.on("warning", (message) => warnings.push(message));
  game.server.setOwner(
    game.server.spawn(Specimen, (specimen) => (specimen.target = foreign)),
    player,
  );
  game.settle();
  const mine = client.entities(Specimen)[0]!;
  expect(await game.until(mine.order(unit, null))).toBe(Stance.Prone);
  expect([mine.target, warnings]).toEqual([null, [expect.stringMatching(/Specimen.target.* another world/)]]);
});

test("released code plays a recording of format 1", () => {
  const read = (name: string) => readFileSync(join(import.meta.dirname, "../fixtures/recording", name));
  const client: Client = createClient({ clock: { now: () => 0 } });
  play(client, read("format-1.ngr")).seek(1.5);
  client.update();
  expect(snapshot(client)).toEqual(JSON.parse(read("format-1.json").toString()).everyHalfSecond[3]);
});
