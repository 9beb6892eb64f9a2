import { createReadStream, createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { type RecordingSink, record } from "netgen/recording";
import { expect, onTestFinished, test } from "vitest";
import { Coach, Runner } from "../fixtures/recording/schema/index.js";
import { range, snapshot, startGame, watch } from "./rig.js";

test("a spectator owns nothing, and gets nothing that is for an owner, a team or chosen players", () => {
  const { game, server, bot, startRecording, runnerOf } = startGame();
  const { player } = game.connect();
  const { finish } = startRecording();
  game.step();
  Object.assign(runnerOf(player), { ammo: 5, plan: 6, health: 7 });
  server.sendTo(player, () => bot.shout(1));
  game.step();
  const { client, shouts, playToEnd } = watch(finish());
  playToEnd();

  expect(client.entity(runnerOf(player).id)).toMatchObject({ ammo: 0, plan: 0, health: 7 });
  expect(client.entities(Runner).map((runner) => runner.isMine)).toEqual([false, false]);
  expect(shouts).toEqual([]);
});

test("a player's recording follows their interest, team, sync groups and private RPCs, as their client does", () => {
  const { game, server, bot, run, startRecording, runnerOf } = startGame();
  const seen = new Map<number, unknown>();
  const secrets = (world: typeof live) => [snapshot(world), world.entities(Runner).map((r) => [r.ammo, r.plan])];
  const { client: live, player } = game.connect({ onFrame: (world) => seen.set(world.serverTick, secrets(world)) });
  const { player: other } = game.connect();
  const heard: number[] = [];
  live.predicts = false;
  live.onRpc(Runner, "shout", (_runner, serial) => heard.push(serial));
  const { finish } = startRecording({ player });
  const changes = [
    () => Object.assign(runnerOf(other), { plan: 3, ammo: 4 }),
    () => Object.assign(runnerOf(player), { ammo: 9, y: 1 / 3 }),
    () => (other.team = player.team = "red"),
    () => server.setSyncGroup(player, bot, "gear", false),
    () => server.sendTo(player, () => bot.shout(1000)),
    () => server.setVisible(player, bot, false),
    () => server.setVisible(player, bot, true),
    () => player.setInterest({ around: runnerOf(player), radius: 70 }),
    () => server.setOwner(bot, player),
    () => server.setOwner(bot, null),
    () => player.setInterest(null),
    () => (player.team = "blue"),
    () => {
      const secret = server.spawn(Runner);
      server.setVisible(player, secret, false);
      secret.shout(2000);
      secret.destroy();
    },
  ];
  for (const change of changes) {
    change();
    run(9);
  }
  const { client, shouts, playToEnd, seek } = watch(finish());
  game.step(10);
  const compare = () => expect(secrets(client)).toEqual(seen.get(client.serverTick));

  playToEnd(compare);
  expect(shouts).toEqual(heard);
  expect(shouts).toContain(1000);
  for (const tenths of range(0, 57).reverse()) {
    seek(tenths / 10);
    compare();
  }
});

test.each(["spectator", "player"])("recording a %s changes no byte that a player gets, and nobody joins", (who) => {
  const playGame = (records: boolean) => {
    const { game, server, run, startRecording, runnerOf } = startGame();
    const { player, link } = game.connect({ kind: "datagram", latencyMs: 60, loss: 0.1 });
    const heard: unknown[] = [];
    link.on("toClient", (bytes) => heard.push([...bytes]));
    server.on("join", () => heard.push("join"));
    server.on("leave", () => heard.push("leave"));
    const started = records ? startRecording(who === "player" ? { player } : {}) : null;
    run(40);
    player.setInterest({ around: runnerOf(player), radius: 70 });
    run(40);
    heard.push(server.players.length, { ...server.stats });
    started?.finish();
    run(5);
    return heard;
  };

  expect(playGame(true)).toEqual(playGame(false));
});

test("it keeps going while no player is connected", () => {
  const { server, history, run, startRecording } = startGame();
  const { finish } = startRecording();
  run(30);
  const { client, shouts, playToEnd } = watch(finish());
  playToEnd();

  expect(shouts).toEqual([...history.keys()]);
  expect(snapshot(client).sparks).toEqual(snapshot(server).sparks);
});

test("it has the collections that change before the first player joins and after the last has left", () => {
  const { game, server, run, startRecording } = startGame();
  const { finish } = startRecording();
  run(10);
  server.spawn(Runner, (runner) => runner.items.push(1, 2));
  run(10);
  const { player } = game.connect();
  run(10);
  player.kick();
  run(10);
  const { client, playToEnd } = watch(finish());
  playToEnd();

  expect(snapshot(client)).toEqual(snapshot(server));
});

test("a recording that starts as its player joins has their controller, and follows it to another pawn", () => {
  const { game, server, bot, run, startRecording } = startGame();
  const started: ReturnType<typeof startRecording>[] = [];
  server.on("join", (player) => started.push(startRecording({ player })));
  game.connect();
  server.entities(Coach)[0]!.possess(bot);
  run(5);
  const { client, playToEnd } = watch(started[0]!.finish());
  playToEnd();

  expect(client.controller(Coach)!.pawn).toMatchObject({ id: bot.id, isMine: true });
});

test("a player's recording covers a broken link, and ends when they leave", async () => {
  const { game, run, startRecording } = startGame();
  const { client: live, player, link } = game.connect();
  const { recording, finish } = startRecording({ player });
  await game.until(live.controller(Coach)!.ask());
  link.configure({ loss: 1 });
  run(200);
  player.kick();
  run(1);
  expect(recording).toMatchObject({ isActive: false, error: null });
  const { replay, shouts, playToEnd } = watch(finish());
  playToEnd();

  expect(replay.isComplete).toBe(true);
  expect(shouts).toHaveLength(200);
});

test("it writes to a Node stream, and nothing after stop()", async () => {
  const folder = mkdtempSync(join(tmpdir(), "netgen-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { server, run } = startGame();
  const stream = createWriteStream(join(folder, "match.ngr"));
  const recording = record(server, stream);
  run(41);
  recording.stop();
  recording.stop();
  run(10);
  await finished(stream.end());
  const file = await buffer(createReadStream(stream.path));

  expect(file.length).toBe(recording.bytesWritten);
  expect(watch(file).replay).toMatchObject({ duration: 2, isComplete: true });
});

const full = new Error("the disk is full");

test.each<[string, () => RecordingSink, string]>([
  ["a stream that stalls", () => new Writable({ write: () => {} }), "stalled"],
  ["promises that never settle", () => ({ write: () => new Promise(() => {}) }), "stalled"],
  ["a stream that fails", () => new Writable({ write: (_bytes, _encoding, done) => done(full) }), full.message],
  ["a stream that is destroyed", () => new Writable({ write: () => {} }).destroy(), "destroyed"],
  ["a promise that rejects", () => ({ write: () => Promise.reject(full) }), full.message],
  [
    "a sink that throws",
    () => ({
      write: () => {
        throw full;
      },
    }),
    full.message,
  ],
])("%s ends the recording with one error, and the game goes on", async (_name, createSink, cause) => {
  const { game, server, run } = startGame();
  const { client } = game.connect();
  const errors: string[] = [];
  server.on("error", (error) => errors.push(error.message));
  const recording = record(server, createSink(), { maxBufferedBytes: 4000 });
  await game.until(Promise.resolve());
  run(300);
  game.settle();

  expect(errors).toEqual([expect.stringContaining(cause)]);
  expect(recording).toMatchObject({ isActive: false, error: { message: expect.stringContaining(cause) } });
  expect(recording.bytesWritten).toBeLessThan(4500);
  expect(game.differences(client)).toEqual([]);
});

test("a misspelt option, or another server's player, is refused", () => {
  const { startRecording } = startGame();

  expect(() => startRecording({ keyframes: 1 } as object)).toThrow("options.keyframes is not a setting");
  expect(() => startRecording({ player: startGame().game.connect().player })).toThrow("not a player of this server");
});
