import { inflateRawSync } from "node:zlib";
import { describeDisconnect } from "netgen";
import { bridge } from "netgen/releases";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../runtime/testing/virtual-clock.js";
import { packBaseline } from "../../runtime/wire/messages/baseline.js";
import { CLOSE, WELCOME, messageType, openMessage } from "../../runtime/wire/messages/message-type.js";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { readWelcome } from "../../runtime/wire/messages/welcome.js";
import { createClient } from "../fixtures/release-1/generated/index.js";
import { first, second, v2 } from "../scenes/releases.js";
import { ScriptedLink, rawServer, welcome } from "../wire/peers.js";

function refusalOf(join: () => unknown) {
  try {
    join();
  } catch (error) {
    return (error as Error).cause as { code: "mismatch"; message: string };
  }
  throw new Error("It was let in.");
}

test("each side learns the other's release, and a client of the same schema drops nothing", () => {
  const game = createTestGame(second, { release: 20261231131800, oldestRelease: 12 });
  const joined = [{ release: 12 }, { release: 20271231131800, bridge }, {}].map((options) => game.connect(options));
  expect(joined.map(({ player }) => player.release)).toEqual([12, 20271231131800, null]);
  for (const { client } of joined) expect([client.serverRelease, client.dropped]).toEqual([20261231131800, []]);
  expect(createTestGame(second).connect({ release: 3 }).client.serverRelease).toBe(null);
});

test.each([first, second])("a client from before oldestRelease is refused, whatever its schema", (protocol) => {
  const game = createTestGame(second, { release: 15, oldestRelease: 12 });
  const reason = refusalOf(() => game.connect({ protocol, release: 11, bridge }));
  expect(reason).toEqual({
    code: "mismatch",
    message:
      "This version of the game is too old: it is release 11, and the server needs 12 or later. " +
      "Reload the page or update the app.",
  });
  expect(describeDisconnect(reason)).toMatch(/Reload the page or update the app/);
});

test.each([
  [{}, { release: 1, bridge }, /give the server the options `release` and `oldestRelease`/],
  [{ release: 2 }, { release: 1, bridge }, /give the server the options/],
  [{ release: 2, oldestRelease: 1 }, { release: 1 }, /build the client with the options `release` and `bridge`/],
  [{}, {}, /rebuild both from the same schema/],
])("with a server of %o, a client of %o must have its schema", (server, client, cure) => {
  const reason = refusalOf(() => createTestGame(second, server).connect({ protocol: first, ...client }));
  expect(reason).toEqual({ code: "mismatch", message: expect.stringMatching(cure) });
});

test("options that cannot work are refused at the start", () => {
  expect(() => createTestGame(first, { oldestRelease: 1 })).toThrow("oldestRelease needs the option `release`");
  expect(() => createTestGame(first, { release: 1, oldestRelease: 2 })).toThrow("must be at most release (1)");
  expect(() => createTestGame(first, { release: "7" as never })).toThrow(
    "a whole number of at least 0, but is the string 7",
  );
  expect(() => createClient({ release: 1.5 })).toThrow("release must be a whole number");
  expect(() => createClient({ bridge })).toThrow("bridge needs the option `release`");
});

describe("the description", () => {
  function greet(admit: () => unknown, schemaHash = first.hash) {
    const game = createTestGame(second, { release: 2, oldestRelease: 1, admit });
    const link = new ScriptedLink();
    game.server.accept(link);
    link.say(
      writeHello({ schemaHash, token: new Uint8Array(0), newestState: 0, data: "", release: 1, hasBridge: true }),
    );
    game.step(3);
    return link;
  }
  const descriptionIn = (link: ScriptedLink) => readWelcome(openMessage(link.ofType(WELCOME)[0]!), 2).description;

  test("goes to nobody whom admit refuses", () => {
    const { received } = greet(() => false);
    expect(received.map(messageType)).toEqual([CLOSE]);
    expect(received[0]!.length).toBeLessThan(50);
  });

  test("waits for admit, and names nothing that only saves or the server have", async () => {
    let resolve!: (verdict: boolean) => void;
    const promise = new Promise((given) => (resolve = given));
    const link = greet(() => promise);
    expect(link.received).toEqual([]);
    resolve(true);
    await new Promise(setImmediate);
    const text = inflateRawSync(descriptionIn(link)!.subarray(5)).toString();
    expect(text).toContain('"mana"');
    expect(text).not.toMatch(/bannedUntil|ledger|debts|lootSeed|aimedAt|"save"|"server"/i);
  });

  test("is not sent to a client that has the schema", () => {
    expect(descriptionIn(greet(() => true, second.hash))).toBeUndefined();
  });

  const pack = (json: unknown) =>
    packBaseline(Buffer.from(typeof json === "string" ? json : JSON.stringify(json)), false);
  const withField = (type: unknown, structs: unknown[] = []) =>
    pack({ format: 1, entities: [{ name: "Board", base: "Entity", fields: [{ name: "size", type }] }], structs });
  const twice = (type: unknown) => ["a", "b"].map((name) => ({ name, type }));
  const doubling = <T>(level: (next: number) => T, last: T) => [
    ...Array.from({ length: 40 }, (_, n) => level(n + 1)),
    last,
  ];
  const sound = pack(second.schema.description);

  test.each([
    ["is cut short", sound.subarray(0, 200), /damaged/],
    ["is empty", new Uint8Array(0), /damaged/],
    ["is not JSON", pack("{"), /damaged/],
    ["is null", pack(null), /damaged/],
    ["has a later format", pack({ format: 2, entities: [] }), /damaged: it has format 2/],
    ["has other sync groups than the welcome", sound, /damaged: it has the wrong number of sync groups/],
    ["has an unknown type", withField({ kind: "colour" }), /damaged/],
    ["has a negative width", withField({ kind: "angle", bits: -8 }), /damaged: a number has -8 bits/],
    ["names a struct that it lacks", withField({ kind: "struct", name: "S" }), /damaged/],
    [
      "has a struct that holds itself",
      withField({ kind: "struct", name: "S" }, [{ name: "S", fields: twice({ kind: "struct", name: "S" }) }]),
      /damaged/,
    ],
    [
      "doubles its structs forty times",
      withField(
        { kind: "struct", name: "S0" },
        doubling((n) => ({ name: `S${n - 1}`, fields: twice({ kind: "struct", name: `S${n}` }) }), {
          name: "S40",
          fields: [],
        }),
      ),
      /damaged: it has more than 1000000 types/,
    ],
    [
      "doubles its plain data forty times",
      withField({
        kind: "plain",
        root: { kind: "named", index: 0 },
        types: doubling((index) => ({ kind: "object", members: twice({ kind: "named", index }) }), {
          kind: "object",
          members: [],
        }),
      }),
      /damaged: it has more than 1000000 types/,
    ],
  ])("closes the client if it %s", (_, description, cause) => {
    const { client, link, errors } = rawServer({ release: 1, bridge });
    link.say(welcome({ description, groups: [] }));
    expect([client.status, errors]).toEqual(["closed", []]);
    expect(client.disconnectReason).toEqual({ code: "protocol", message: expect.stringMatching(cause) });
  });

  test("with any one value changed, leaves the client playing or closed with a reason", () => {
    const random = seededRandom(1);
    const pick = <T>(list: readonly T[]) => list[Math.floor(random() * list.length)]!;
    const placesIn = (holder: object): [object, string][] =>
      Object.entries(holder).flatMap(([key, part]) => [
        [holder, key],
        ...(part && typeof part === "object" ? placesIn(part) : []),
      ]);
    const outcomes = new Set<unknown>();
    for (let round = 0; round < 30; round++) {
      const description = structuredClone(second.schema.description);
      Reflect.set(...pick(placesIn(description)), pick([undefined, null, -1, 0, 1e99, "", "__proto__", [], {}]));
      const game = createTestGame(
        { ...second, schema: { ...second.schema, description } },
        { release: 2, oldestRelease: 1 },
      );
      const hero = game.server.spawn(v2.Hero);
      game.server.spawn(v2.Chest).loot.push({ kind: "potion", heal: 3 });
      game.server.spawn(v2.Sample);
      game.server.on("join", (player) => game.server.spawnController(v2.Pad, player, hero));
      try {
        const { client } = game.connect({ protocol: first, release: 1, bridge });
        game.step(10);
        outcomes.add(client.disconnectReason?.code ?? "playing");
      } catch (error) {
        outcomes.add((error as { cause?: { code?: string } }).cause?.code ?? error);
      }
    }
    expect(outcomes).toEqual(new Set(["playing", "protocol"]));
  });

  test("closes the client before it is inflated if it is over the limit", () => {
    const { client, link } = rawServer({ release: 1, bridge });
    link.say(welcome({ description: pack(" ".repeat(8 * 2 ** 20 + 1)) }));
    expect(client.disconnectReason).toEqual({
      code: "limit",
      message: expect.stringContaining("limits.maxDescriptionBytes, which is 8388608"),
    });
  });

  test("closes a client that has no bridge", () => {
    const { client, link } = rawServer();
    link.say(welcome({ description: sound }));
    expect(client.disconnectReason).toEqual({ code: "protocol", message: expect.stringContaining("another schema") });
  });
});
