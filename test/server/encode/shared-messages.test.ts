import fc from "fast-check";
import { expect, test } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { createTestGame } from "netgen/testing";
import { protocol } from "../../fixtures/hostile/generated/index.js";
import { Board, Unit } from "../../fixtures/hostile/schema/index.js";

const links = fc.record({
  kind: fc.constantFrom("stream" as const, "datagram" as const),
  latencyMs: fc.constantFrom(0, 40, 120),
  loss: fc.constantFrom(0, 0.2),
});
const moves = fc.array(fc.tuple(fc.nat(19), fc.nat(999)), { minLength: 30, maxLength: 60 });

test("the cache of whole messages gives the same bytes as the encoder behind it", () => {
  const uses = { shared: 0, withFeedback: 0, personal: 0 };
  const property = fc.property(
    fc.array(links, { minLength: 2, maxLength: 5 }),
    fc.integer({ min: 1, max: 3 }),
    moves,
    (conditions, sendEvery, script) => {
      const game = createTestGame(protocol, { sendEvery });
      const { server } = game;
      const { messages, deltas } = serverToolsOf(server).broadcast;
      const encode = messages.encode.bind(messages);
      const given = new Set<Uint8Array>();
      messages.encode = (feed, feedback) => {
        const message = encode(feed, feedback);
        expect(message).toEqual(deltas.encode(feed, feedback));
        uses[given.has(message) ? "shared" : feedback ? "withFeedback" : "personal"]++;
        given.add(message);
        return message;
      };
      const board = server.spawn(Board);
      const units = Array.from({ length: 20 }, () => server.spawn(Unit));
      const players = conditions.flatMap((link) => [game.connect(link).player, game.connect(link).player]);
      for (const [index, value] of script) {
        units[index]!.x = value;
        if (value < 30) board.announce(value, "");
        else if (value < 60) server.setVisible(players[index % players.length]!, units[index]!, value % 2 === 0);
        else if (value < 90) units.splice(index, 1, server.spawn(Unit))[0]!.destroy();
        game.step();
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 25 });
  for (const count of Object.values(uses)) expect(count).toBeGreaterThan(100);
});
