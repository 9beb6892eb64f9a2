import { collectMetrics } from "netgen/metrics";
import { createTestGame } from "netgen/testing";
import { Registry, register } from "prom-client";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/model/generated/index.js";
import { Actor } from "../fixtures/model/schema/index.js";
import { startTimedGame } from "../scenes/timed.js";

/** The samples as Prometheus reads them. */
async function scrape(registry: Registry) {
  const lines = (await registry.metrics()).split("\n").filter((line) => /^\w/.test(line));
  return Object.fromEntries(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}

function startWorld(registry: Registry, labels?: Record<string, string | number>) {
  const game = startTimedGame();
  const stop = collectMetrics(game.server, registry, labels);
  let tickMs = 0;
  game.server.addLocal({ update: () => game.spend(tickMs) });
  const tickFor = (ms: number) => {
    tickMs = ms;
    game.server.step();
    tickMs = 0;
  };
  return { ...game, stop, tickFor };
}

test("a scrape has the ticks, the steps, the counters and what is in the world", async () => {
  const registry = new Registry();
  const { server, tickFor, join } = startWorld(registry);
  server.spawn(Actor);
  const clients = [join(), join()];
  server.players[0]!.kick();
  tickFor(4);
  tickFor(250);
  await scrape(registry);
  expect(await scrape(registry)).toMatchObject({
    netgen_tick_seconds_count: 4,
    netgen_tick_seconds_sum: 0.254,
    'netgen_tick_seconds_bucket{le="0.005"}': 3,
    'netgen_step_seconds_total{step="locals"}': 0.254,
    'netgen_step_seconds_total{step="updates"}': 0,
    netgen_slow_ticks_total: 1,
    netgen_joins_total: 2,
    'netgen_leaves_total{reason="kicked"}': 1,
    netgen_baselines_total: 2,
    netgen_sent_bytes_total: clients[0]!.stats.bytesReceived + clients[1]!.stats.bytesReceived,
    netgen_entities: 1,
    netgen_worlds: 1,
  });
  expect(register.getMetricsAsArray()).toEqual([]);
});

test("the players' links are histograms, with one value from each player in a second", async () => {
  const registry = new Registry();
  const game = createTestGame(protocol, { tickRate: 30 });
  const near = game.connect({ latencyMs: 20 });
  game.connect({ kind: "datagram", latencyMs: 200, loss: 0.3 });
  game.step(150);
  collectMetrics(game.server, registry);
  const received = () => near.client.stats.bytesReceived;
  const before = received();
  game.step(11 * 30);
  const samples = await scrape(registry);
  expect(samples).toMatchObject({
    'netgen_players{transport="stream"}': 1,
    'netgen_players{transport="datagram"}': 1,
    netgen_player_round_trip_seconds_count: 20,
    'netgen_player_round_trip_seconds_bucket{le="0.025"}': 0,
    'netgen_player_round_trip_seconds_bucket{le="0.3"}': 10,
    'netgen_player_loss_ratio_bucket{le="0.01"}': 10,
    'netgen_player_states_per_second_bucket{le="35"}': 20,
    netgen_player_received_bytes_per_second_count: 20,
  });
  expect(samples.netgen_player_sent_bytes_per_second_sum).toBeGreaterThan(((received() - before) * 10) / 11);
});

test("a player whose link is lost has no transport until they resume", async () => {
  const registry = new Registry();
  const game = createTestGame(protocol);
  collectMetrics(game.server, registry);
  game.connect().link.cut();
  game.step();
  expect(await scrape(registry)).toMatchObject({ 'netgen_players{transport="none"}': 1, netgen_drops_total: 1 });
  game.step(60);
  expect(await scrape(registry)).toMatchObject({ 'netgen_players{transport="none"}': 0, netgen_resumes_total: 1 });
});

test("every counter of server.stats is exported", async () => {
  const registry = new Registry();
  const { server } = startWorld(registry);
  const marks = Object.keys(server.stats).map((name, index) => [name, 1000 + index] as const);
  Object.assign(server.stats, Object.fromEntries(marks));
  const values = Object.values(await scrape(registry));
  expect(marks.filter(([, mark]) => !values.includes(mark))).toEqual([]);
});

test("worlds with the same labels are added up, and no counter falls when one of them stops", async () => {
  const registry = new Registry();
  const [first, second, other] = ["duel", "duel", "raid"].map((mode) => startWorld(registry, { mode }));
  for (const world of [first!, first!, second!, other!]) world.join();
  expect(await scrape(registry)).toMatchObject({
    'netgen_worlds{mode="duel"}': 2,
    'netgen_joins_total{mode="duel"}': 3,
    'netgen_joins_total{mode="raid"}': 1,
  });
  first!.join();
  first!.stop();
  first!.stop();
  first!.join();
  expect(await scrape(registry)).toMatchObject({
    'netgen_worlds{mode="duel"}': 1,
    'netgen_joins_total{mode="duel"}': 4,
    'netgen_tick_seconds_count{mode="duel"}': 4,
  });
});

test("the last world with some labels takes their series with it, and the last of all the metrics", async () => {
  const registry = new Registry();
  const [first, twin, other] = [1, "1", 2].map((room) => startWorld(registry, { room }));
  first!.join();
  first!.server.close();
  other!.join();
  first!.stop();
  twin!.stop();
  const series = Object.keys(await scrape(registry));
  expect(series).toContain('netgen_joins_total{room="2"}');
  expect(series.filter((name) => !name.includes('room="2"'))).toEqual([]);
  other!.stop();
  expect(registry.getMetricsAsArray()).toEqual([]);
  other!.clock.readings = 0;
  other!.server.step();
  expect(other!.clock.readings).toBeLessThan(8);
});

test("a registry that has been cleared, or is in the OpenMetrics format, takes more worlds", async () => {
  const registry = new Registry();
  registry.setContentType(Registry.OPENMETRICS_CONTENT_TYPE as never);
  const forgotten = startWorld(registry, { old: "yes" });
  registry.clear();
  const first = startWorld(registry);
  await scrape(registry);
  const second = startWorld(registry);
  forgotten.stop();
  second.join();
  expect(await scrape(registry)).toMatchObject({ netgen_worlds: 2, netgen_joins_total: 1 });
  first.stop();
  second.stop();
  expect(registry.getMetricsAsArray()).toEqual([]);
});

test("more players make no more series", async () => {
  const registry = new Registry();
  const { join, tickFor } = startWorld(registry);
  const seriesWith = async (players: number) => {
    for (let i = 0; i < players; i++) join();
    for (let i = 0; i < 45; i++) tickFor(50);
    return Object.keys(await scrape(registry));
  };
  expect(await seriesWith(1)).toEqual(await seriesWith(10));
});

test("labels that cannot work, and a server that is there already, are refused", async () => {
  const registry = new Registry();
  expect(() => startWorld(registry, { step: "a" })).toThrow('netgen uses the label "step" itself');
  expect(() => startWorld(registry, { "room-id": "a" })).toThrow("label name");
  const { server } = startWorld(registry, { mode: "duel" });
  expect(() => startWorld(registry, { map: "a" })).toThrow("have the labels {mode}, but this one has {map}");
  expect(() => collectMetrics(server, registry, { mode: "raid" })).toThrow("counted twice");
  expect(await scrape(registry)).toMatchObject({ 'netgen_worlds{mode="duel"}': 1 });
});
