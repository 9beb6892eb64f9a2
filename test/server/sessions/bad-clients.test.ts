import { describe, expect, test, vi } from "vitest";
import type { BitWriter } from "../../../runtime/wire/bits/bit-writer.js";
import { writeViews } from "../../../runtime/wire/messages/view-time.js";
import { BASELINE, HELLO, REQUEST } from "../../../runtime/wire/messages/message-type.js";
import { writeWord } from "../../../runtime/wire/values/word-codes.js";
import { protocol } from "../../fixtures/hostile/generated/index.js";
import { Pilot } from "../../fixtures/hostile/schema/index.js";
import { ack, hello, input, message, rawClient, request, typeIndexOf } from "../../wire/peers.js";
import { SECOND, settledDifferences, worstStaleness } from "../../game.js";
import { addArena, startGame } from "../../scenes/hostile.js";

const NAN = 0x7fc00000;
const INFINITY = 0x7f800000;

/** A game with an honest player and one whose bytes the test writes. */
function startDuel() {
  const game = startGame();
  addArena(game, 10);
  const honest = game.join();
  const offender = rawClient(game).say(hello());
  game.step(5);
  const [victim, own] = [...game.server.entities(Pilot)] as [Pilot, Pilot];
  function expectOthersUndisturbed() {
    expect(worstStaleness(game, honest.client, SECOND)).toBeLessThanOrEqual(2);
    expect(settledDifferences(game, honest.client)).toEqual([]);
    expect(honest.seen).toMatchObject({ statuses: [], baselines: 0 });
    expect([victim.sawNonsense, own.sawNonsense]).toEqual([false, false]);
  }
  return { game, offender, victim, own, tick: game.server.tick, expectOthersUndisturbed };
}

/** A command, from the words on the wire. `move` is 2 for right. */
function command({ move = 1, aim = 0, stance = 0, emote = "" }) {
  return (out: BitWriter) => {
    writeWord(out, move, 1, 2);
    writeWord(out, aim, 0, 32);
    writeWord(out, stance, 0, 2);
    out.writeBoolean(emote !== "");
    if (emote) out.writeString(emote);
  };
}

function buy({ id }: Pilot, countWord = 0, priceWord = 0) {
  return request(id, "Pilot", "buy", (out) => {
    out.writeBits(countWord, 3);
    out.writeBits(priceWord, 32);
  });
}

function counts(type: number, ...values: number[]) {
  return message(type, (out) => values.forEach((value) => out.writeCount(value)));
}

type Duel = ReturnType<typeof startDuel>;
const steer = ({ tick, own }: Duel, words: Parameters<typeof command>[0]) =>
  input(tick + 1, [[own.id, command(words)]]);

describe("only the offender is dropped, with a reason, for", () => {
  const offences: [string, RegExp, (duel: Duel) => Uint8Array | Uint8Array[]][] = [
    ["an empty message", /cut short/, () => new Uint8Array(0)],
    ["a truncated input", /cut short/, (duel) => steer(duel, { aim: 1 }).slice(0, -2)],
    ["a truncated request", /cut short/, ({ own }) => buy(own).slice(0, -2)],
    ["an oversized message", /maxMessageBytes/, () => new Uint8Array(128 * 1024 + 1)],
    ["a message that only a server sends", /out of place/, () => message(BASELINE)],
    ["a second hello", /out of place/, () => hello()],
    ["a length that lies", /above its limit/, ({ game }) => request(game.board.id, "Board", "upload", lie)],
    ["a count that never ends", /count is malformed/, () => Uint8Array.of(REQUEST, 0, 0, 0, 0, 0, 0)],
    ["33 inputs in a packet", /above its limit of 32/, ({ tick }) => ack(tick, (out) => out.writeCount(33))],
    ["an ack from the future", /not sent/, ({ tick }) => ack(tick + 1)],
    ["an input from the future", /too far in the future/, ({ tick }) => input(tick + 1_000_000)],
    ["NaN in an input", /NaN/, (duel) => steer(duel, { aim: NAN })],
    ["an infinity in an input", /Infinity/, (duel) => steer(duel, { aim: INFINITY })],
    ["a number out of range in an input", /range/, (duel) => steer(duel, { move: 3 })],
    ["an enum out of range in an input", /range/, (duel) => steer(duel, { stance: 3 })],
    ["too long a string in an input", /limit of 8/, (duel) => steer(duel, { emote: "123456789" })],
    ["NaN in a request", /NaN/, ({ own }) => buy(own, 0, NAN)],
    ["a number out of range in a request", /range/, ({ own }) => buy(own, 5)],
    ["a request that the class lacks", /no such request/, ({ own }) => counts(REQUEST, 0, own.id, 99)],
    ["a flood of requests", /maxRequestsPerSecond/, ({ own }) => Array(100_000).fill(buy(own))],
    ["a flood of acks", /maxMessagesPerSecond/, ({ tick }) => Array(100_000).fill(ack(tick))],
  ];
  const lie = (out: BitWriter) => out.writeCount(999_999);

  test.each(offences)("%s", (_, cause, bytesOf) => {
    const duel = startDuel();
    for (const bytes of [bytesOf(duel)].flat()) duel.offender.say(bytes);
    duel.expectOthersUndisturbed();
    const reason = { code: /^max/.test(cause.source) ? "limit" : "protocol", message: expect.stringMatching(cause) };
    expect(duel.offender.isOpen).toBe(false);
    expect(duel.offender.reason).toMatchObject(reason);
    expect([...duel.game.leaves]).toEqual([[2, reason]]);
    expect(duel.own.pawn?.ammo ?? 30).toBe(30);
  });
});

describe("before the handshake, a connection is ended with a reason for", () => {
  const openings: [string, string, Uint8Array][] = [
    ["an input", "protocol", ack(0)],
    ["a request", "protocol", counts(REQUEST, 0, 1, 0)],
    ["a truncated hello", "protocol", hello().slice(0, 8)],
    ["data that is not JSON", "protocol", hello({ data: "{" })],
    ["too long a token", "protocol", hello({ token: new Uint8Array(17) })],
    ["another schema", "mismatch", hello({ schemaHash: "0" })],
    ["another wire version", "mismatch", message(HELLO, (out) => out.writeBits(4095, 12))],
  ];
  test.each(openings)("%s", (_, code, bytes) => {
    const game = startGame();
    expect(rawClient(game).say(bytes).reason?.code).toBe(code);
    expect(game.server.players).toEqual([]);
  });
});

test("an input or a request for another player's controller does nothing, though the same for one's own works", () => {
  const { game, offender, victim, own, tick, expectOthersUndisturbed } = startDuel();
  const right = command({ move: 2 });
  offender.say(
    input(
      tick + 1,
      [victim, own].map(({ id }) => [id, right]),
    ),
    buy(victim),
    buy(own),
  );
  game.step();
  expect([victim.pawn!.walk, victim.pawn!.ammo]).toEqual([0, 30]);
  expect([own.pawn!.walk, own.pawn!.ammo]).toEqual([1, 31]);
  expectOthersUndisturbed();
});

test("a view from the far future or past is held to the states that exist", () => {
  const { offender, own, tick, expectOthersUndisturbed } = startDuel();
  for (const [i, from] of [2 ** 29, -(2 ** 29)].entries()) {
    const bytes = ack(tick, (out) => {
      out.writeCount(1);
      out.writeSigned(i + 1);
      out.writeBoolean(true);
      writeViews(out, [{ from, to: from + 2 ** 30, fraction: 0.5 }], tick, 1);
      for (const count of [1, own.id, typeIndexOf("Pilot")]) out.writeCount(count);
      command({ stance: 2, emote: "fire" })(out);
    });
    offender.say(bytes);
  }
  expectOthersUndisturbed();
  expect(offender.isOpen).toBe(true);
});

test("packets stuffed with inputs for controllers that do not exist are not decoded to the end", () => {
  const { offender, tick } = startDuel();
  const decode = vi.spyOn(protocol.entities[typeIndexOf("Pilot")]!.input!.codec, "readWhole");
  const stuffed = input(tick + 1, Array(10_000).fill([99, command({})]));
  offender.say(stuffed, stuffed, stuffed);
  expect(decode).toHaveBeenCalledTimes(256);
  decode.mockRestore();
});

test("a client that forces baselines by resuming in a loop is dropped", () => {
  const { game, offender, expectOthersUndisturbed } = startDuel();
  const before = game.server.stats.baselines;
  for (let i = 0; i < 100; i++) {
    rawClient(game).say(hello({ token: offender.token }));
    game.step();
  }
  expect(game.server.stats.baselines - before).toBe(19);
  expect(game.leaves.get(2)).toEqual({ code: "limit", message: expect.stringMatching(/maxBaselinesPerMinute/) });
  expectOthersUndisturbed();
});

test("a client that talks but never acknowledges its baseline is not sent another", () => {
  const { game, offender } = startDuel();
  for (let i = 0; i < 60; i++) {
    offender.say(ack(0));
    game.step(SECOND);
  }
  expect(offender.ofType(BASELINE)).toHaveLength(1);
});

test("connections that never finish the handshake do not keep a player out, and time out", () => {
  const game = startGame({ limits: { maxPendingConnections: 50 } });
  const idlers = Array.from({ length: 500 }, () => rawClient(game));
  expect(idlers.filter((link) => link.isOpen)).toHaveLength(50);
  expect(game.join({ latencyMs: 50 }).client.status).toBe("connected");
  game.step(11 * SECOND);
  expect(idlers.filter((link) => link.isOpen)).toEqual([]);
  expect(idlers.at(-1)!.reason?.code).toBe("timeout");
});
