import { afterEach, expect, test, vi } from "vitest";
import { StateIntake } from "../../runtime/client/playback/state-intake.js";
import { describedKind } from "../../runtime/decoding/described-kind.js";
import { StateDecoder } from "../../runtime/decoding/state-decoder.js";
import { type DecodedRow, restoreRow } from "../../runtime/decoding/decoded-state.js";
import { publicDescription, schemaLayoutOf } from "../../runtime/description/protocols.js";
import { Rows } from "../../runtime/store/rows.js";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { fieldValue, readArguments } from "../../runtime/wire/decoder/plain-values.js";
import { rowLayoutOf } from "../../runtime/wire/decoder/row-decoder.js";
import { RPC } from "../../runtime/wire/messages/events.js";
import { PACED, QUIET, messageType } from "../../runtime/wire/messages/message-type.js";
import { readPaced } from "../../runtime/wire/messages/paced.js";
import { readHushed } from "../../runtime/wire/messages/quiet.js";
import { protocol } from "../fixtures/recording/generated/index.js";
import { Runner } from "../fixtures/recording/schema/index.js";
import { TICK_RATE, range, startGame } from "../recording/rig.js";

const BAD_LINK = { kind: "datagram", latencyMs: 80, jitterMs: 90, loss: 0.2, duplicates: 0.1 } as const;
const LIMITS = { maxEntities: 1000, maxBaselineBytes: 1e6, maxQueuedEvents: 1e4 };

afterEach(() => vi.restoreAllMocks());

/** Decodes what reaches a client, from the JSON of the schema's layout alone. */
function listen() {
  const schema = schemaLayoutOf(JSON.parse(JSON.stringify(publicDescription(protocol))));
  const kinds = schema.classes.map((layout) => describedKind(layout));
  const decoder = new StateDecoder(kinds, { tickRate: TICK_RATE, sendEvery: 1, groups: [true] }, LIMITS);
  const runner = schema.classes.find(({ name }) => name === "Runner")!;
  const runners = new Map<number, DecodedRow>();
  const take = vi.spyOn(StateIntake.prototype, "take");
  function* states() {
    for (const [whole] of take.mock.calls) {
      const hushed = messageType(whole) === QUIET ? readHushed(whole, 0) : null;
      if (hushed && "tick" in hushed) continue;
      const message = hushed?.[1] ?? whole;
      const state = decoder.decode(messageType(message) === PACED ? readPaced(message)[1] : message);
      for (const { id, row, header } of state?.events ?? []) {
        if (row && schema.classes[header.typeIndex] === runner) runners.set(id, row);
      }
      for (const { id, row } of state?.changes ?? []) if (runners.has(id)) runners.set(id, row);
      const calls = state?.events.flatMap(({ id, kind, index, payload }) => {
        const rpc = kind === RPC && runners.has(id) && runner.rpcs[index!]!;
        return rpc ? { name: rpc.path[0], args: readArguments(BitReader.fromPayload(payload!), rpc) } : [];
      });
      yield state && { ...state, calls };
    }
  }
  function placeOf(id: number) {
    const rows = new Rows(runner.size);
    restoreRow(runners.get(id)!, rowLayoutOf(runner), rows, 0);
    return runner.fields.slice(0, 2).map((field) => fieldValue(field, rows, 0) as number);
  }
  return { states, placeOf };
}

test("a layout is enough to follow a link that loses, repeats and reorders states", () => {
  const { states, placeOf } = listen();
  const { game, server, bot, run, history } = startGame();
  game.connect(BAD_LINK);
  const firstTick = server.tick + 1;
  run(200);
  const lastTick = server.tick;
  game.settle();

  const shouts: unknown[] = [];
  const counts = { compared: 0, refused: 0 };
  for (const state of states()) {
    if (!state) counts.refused++;
    for (const { name, args } of state?.calls ?? []) if (name === "shout") shouts.push(args[0]);
    const expected = state && history.get(state.tick)?.runners[0];
    if (!expected) continue;
    expect(placeOf(bot.id).map((axis) => axis.toFixed(2))).toEqual([expected.x, expected.y]);
    counts.compared++;
  }
  expect(shouts).toEqual(range(firstTick, lastTick));
  expect(counts.compared).toBeGreaterThan(50);
  expect(counts.refused).toBeGreaterThan(5);
});

test("a layout is enough to follow states under a budget", () => {
  const { states, placeOf } = listen();
  const { game, server } = startGame();
  const crowd = range(1, 40).map(() => server.spawn(Runner));
  game.connect(BAD_LINK).player.setBudget({ bytes: 60 });
  for (const n of range(1, 60)) {
    for (const runner of crowd) Object.assign(runner, { x: (n * runner.id) % 1000, y: (n * n) % 997 });
    game.step();
  }
  game.step(100);

  const changes = [...states()].flatMap((state) => state?.changes ?? []);
  expect(changes.filter(({ pacing }) => pacing).length).toBeGreaterThan(40);
  expect(crowd.map(({ id }) => placeOf(id))).toEqual(crowd.map(({ x, y }) => [x, y]));
});
