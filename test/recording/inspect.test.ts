import { expect, test } from "vitest";
import { type Report, bitsOf, inspect } from "../../generator/inspect/report.js";
import { formatReport } from "../../generator/inspect/table.js";
import { Runner } from "../fixtures/recording/schema/index.js";
import { withHeader } from "./edit-file.js";
import { recordBusyGame, startGame } from "./rig.js";

function runnerCosts({ deltas }: Report) {
  const items = deltas.classes.find(({ name }) => name === "Runner")?.items ?? [];
  return Object.fromEntries(items.map(({ name, bits }) => [name, bits]));
}

/** What the tick after `change` costs, for a runner whose `before` has run for some ticks. */
function costOf(change: (runner: Runner) => void, before: (runner: Runner) => void = () => {}) {
  const { game, bot, startRecording } = startGame();
  const costs = [startRecording(), startRecording()];
  game.connect();
  for (let i = 0; i < 3; i++) {
    before(bot);
    game.step();
  }
  const earlier = inspect(costs[0]!.finish());
  change(bot);
  game.step();
  const [was, now] = [runnerCosts(earlier), runnerCosts(inspect(costs[1]!.finish()))];
  const differences = Object.entries(now).map(([name, bits]) => [name, bits - (was[name] ?? 0)]);
  return Object.fromEntries(differences.filter(([, bits]) => bits !== 0));
}

// The figures follow docs/wire-values.md. A spectator sees two blocks: the public fields, and `armed`.
test("a tiny block charges each gliding field its own bits, and a resting counter none", () => {
  expect(costOf((runner) => (runner.x += 0.01))).toEqual({ x: 2, y: 1, "update headers": 2 });
});

test("a small block charges a counter only while it moves", () => {
  const costs = costOf(
    (runner) => (runner.health -= 4),
    (runner) => (runner.health -= 1),
  );

  expect(costs).toEqual({ x: 3, y: 3, health: 3, "update headers": 3 });
});

test("a general block charges a string its bytes, and each unchanged field a bit", () => {
  const costs = costOf((runner) => (runner.name = "0123456789"));

  expect(costs).toEqual({ name: 89, x: 1, y: 1, health: 1, energy: 1, rival: 1, "update headers": 3 });
});

test("a block of flags keeps its own bit apart from its first field's", () => {
  expect(costOf((runner) => (runner.armed = true))).toEqual({ armed: 1, x: 1, y: 1, "update headers": 2 });
});

test("an RPC and a collection's operation are charged to their names", () => {
  const costs = costOf((runner) => {
    runner.setMotto("x".repeat(100));
    runner.laps.add(1);
    runner.items.push(1);
  });

  expect(Object.keys(costs).sort()).toEqual(["items", "laps.add", "setMotto"]);
  expect(costs.setMotto / 8).toBeCloseTo(105, -1);
});

test("the deltas are the bytes that a player gets, but for the reports that steer their clock", () => {
  const { game, run, startRecording } = startGame();
  const { player, link } = game.connect();
  run(5);
  const real: number[] = [];
  link.on("toClient", (bytes) => real.push(bytes.length));
  const { finish } = startRecording({ player, keyframeSeconds: Infinity });
  run(200);
  const { file } = inspect(finish());
  const received = real.slice(1).reduce((sum, bytes) => sum + bytes);

  expect(file.keyframes).toBe(0);
  expect(received - file.deltas).toBeGreaterThan(0);
  expect(received - file.deltas).toBeLessThanOrEqual((200 / 3 + 1) * 5);
});

test("the parts add up to the file, wherever it is cut", () => {
  const { file } = recordBusyGame(3, { sendEvery: 2 });
  const whole = inspect(file);
  expect(whole.deltas.unmeasuredBits).toBe(0);
  expect(whole.file.keyframes).toBeGreaterThan(0);

  for (let length = file.length; length > file.length - whole.file.deltas; length -= 7) {
    const { file: parts, deltas } = inspect(file.subarray(0, length));
    expect(parts.baseline + parts.deltas + parts.keyframes + parts.container + parts.cutOff).toBe(length);
    expect(bitsOf(deltas.classes) + bitsOf(deltas.framing) + deltas.unmeasuredBits).toBe(parts.deltas * 8);
  }
});

test("with measure: false only the totals are known", () => {
  const { run, startRecording } = startGame();
  const { finish } = startRecording({ measure: false });
  run(30);
  const { deltas } = inspect(finish());

  expect(deltas).toMatchObject({ count: 29, classes: [], unmeasuredBits: deltas.bits });
});

test("names from a file cannot steer the terminal", () => {
  const evil = "\u001b[2J\u009b\u202e\r\n";
  const report = inspect(
    withHeader(recordBusyGame(1).file, ({ accounts }) => ({
      schemaHash: evil,
      accounts: accounts.map(([owner, kind, name]) => [owner && owner + evil, kind, name + evil]),
    })),
  );

  expect(formatReport(report)).toContain("Runner\ufffd[2J\ufffd\ufffd\ufffd\ufffd");
  expect(formatReport(report).replaceAll("\n", "") + JSON.stringify(report)).not.toMatch(/\p{C}/u);
});
