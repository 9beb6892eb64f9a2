import fc from "fast-check";
import { expect, test } from "vitest";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { type Access, OWNER, STRANGER } from "../../../runtime/wire/access.js";
import { WELCOME, messageType } from "../../../runtime/wire/messages/message-type.js";
import { Chaos, networks, scripts } from "../../scenes/chaos.js";

const RUNS = Number(process.env.RUNS ?? 100);

/** The schema's markers, said again by hand. */
const SEES: Record<string, (access: Access) => boolean> = {
  secret: ({ role }) => role === OWNER,
  hand: ({ role }) => role === OWNER,
  whisper: ({ role }) => role === OWNER,
  rumour: ({ role }) => role !== OWNER,
  plan: ({ role }) => role !== STRANGER,
  gear: ({ groups }) => groups[0]!,
  diary: ({ groups }) => groups[1]!,
  gossip: ({ groups }) => groups[1]!,
};

function packetsToFirstPlayer(chaos: Chaos, script: Parameters<Chaos["play"]>[0]) {
  const packets: string[] = [];
  chaos.seats[0]!.link.on("toClient", (bytes) => {
    // A welcome holds the player's token, which is random.
    if (messageType(bytes) !== WELCOME) packets.push(Buffer.from(bytes).toString("hex"));
  });
  chaos.play([...script, ...Array(12).fill(["step", 0, 0, 0])]);
  return packets;
}

test("two games that differ only in values hidden from a player send that player the same bytes", () => {
  let altered = 0;
  fc.assert(
    fc.property(networks, scripts(), (network, script) => {
      const first = new Chaos(network);
      const core = serverToolsOf(first.game.server);
      const { visible } = core.sessions.all[0]!.parts.sender.feed;
      const lastSeenAt = new Map<string, number>();
      first.afterTick = () => {
        for (const replica of core.registry.byId.values()) {
          const access = visible.accessOf(replica);
          for (const member in SEES)
            if (access && SEES[member]!(access)) lastSeenAt.set(replica.id + member, core.clock.tick);
        }
      };
      // What is destroyed within one state is never looked at above.
      const stillThere = (id: number) => core.registry.byId.has(id);
      const expected = packetsToFirstPlayer(first, script);

      const second = new Chaos(network);
      second.secretFor = (thing, member, value) => {
        const seenLater = (lastSeenAt.get(thing.id + member) ?? 0) > second.game.server.tick;
        const whispered = member === "whisper" && thing.ownerId === second.seats[0]!.player.id;
        if (seenLater || whispered || !stillThere(thing.id)) return value;
        altered++;
        return value % 2 ? 0 : value * 7 + 1;
      };
      expect(packetsToFirstPlayer(second, script)).toEqual(expected);
    }),
    { seed: 3, numRuns: RUNS },
  );
  expect(altered).toBeGreaterThan(RUNS);
});
