import { afterEach, expect, test, vi } from "vitest";
import { StateIntake } from "../../runtime/client/playback/state-intake.js";
import { StateDecoder } from "../../runtime/decoding/state-decoder.js";
import { RecordedWorld } from "../../runtime/recording/conversion/recorded-world.js";
import { publicDescription, schemaLayoutOf } from "../../runtime/description/protocols.js";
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
  const decoder = StateDecoder.described(schema, { tickRate: TICK_RATE, sendEvery: 1, groups: [true] }, LIMITS);
  const world = new RecordedWorld(schema);
  const take = vi.spyOn(StateIntake.prototype, "take");
  function* states() {
    for (const [whole] of take.mock.calls) {
      const hushed = messageType(whole) === QUIET ? readHushed(whole, 0) : null;
      if (hushed && "tick" in hushed) continue;
      const message = hushed?.[1] ?? whole;
      const state = decoder.decode(messageType(message) === PACED ? readPaced(message)[1] : message);
      yield state && { ...state, recorded: world.follow(state).events };
    }
  }
  const placeOf = (id: number) => world.entities.get(id)!.values.fields.slice(0, 2) as number[];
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
    for (const { event, entity, args } of state?.recorded ?? []) {
      if (args && entity.type.layout.rpcs[event.index!]!.path[0] === "shout") shouts.push(args[0]);
    }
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
