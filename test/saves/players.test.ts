import { saveWorld } from "netgen/saves";
import { expect, test } from "vitest";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { BASELINE, CLOSE, WELCOME, messageType } from "../../runtime/wire/messages/message-type.js";
import { protocol } from "../fixtures/saves/generated/index.js";
import { Hero, Pilot, Sword, Vault } from "../fixtures/saves/schema/index.js";
import { type Game, restart, startGame } from "../scenes/saves.js";

const sessionOf = ({ server }: Game, id: number) => serverToolsOf(server).sessions.byId.get(id)!;

/** Says hello with a token, and returns the types of the messages that come back. */
function resume(game: Game, token: Uint8Array, newestState: number) {
  const types: number[] = [];
  let receive!: (bytes: Uint8Array) => void;
  game.server.accept({
    send: (bytes) => void types.push(messageType(bytes)),
    close: () => {},
    datagramBytes: 0,
    bufferedBytes: 0,
    listen: (receiver) => void (receive = (bytes) => receiver.receive(bytes)),
  });
  receive(writeHello({ schemaHash: protocol.hash, token, newestState, data: "" }));
  game.step();
  return types;
}

test("players come back in their grace period, with their data, team and entities", () => {
  const data = { name: "Ada", since: new Date(5), $gold: 7n, keys: new Map([[1, new Set(["a"])]]), none: undefined };
  const own = Object.defineProperty({ ...data }, "__proto__", { value: { admin: true }, enumerable: true });
  const game = startGame({ admit: () => own });
  game.connect().player.kick();
  const { player } = game.connect();
  player.team = "red";
  const hero = game.server.spawn(Hero);
  game.server.spawnController(Pilot, player, hero);
  game.server.setOwner(
    game.server.spawn(Sword, (sword) => (sword.parent = hero)),
    null,
  );
  const next = restart(game, { limits: { graceMs: 1000 } });
  const [loaded] = next.server.players;
  expect([loaded!.id, loaded!.team, loaded!.isConnected]).toEqual([2, "red", false]);
  expect(Object.entries(loaded!.data as object)).toEqual(Object.entries(own));
  expect([Hero, Pilot, Sword].map((type) => next.server.entities<Hero | Pilot | Sword>(type)[0]!.ownerId)).toEqual([
    2, 2, 0,
  ]);
  expect(next.server.entities(Pilot)[0]!.pawn).toBe(next.server.entities(Hero)[0]);
  const left: number[] = [];
  next.server.on("leave", ({ id }) => left.push(id));
  next.step(30);
  expect(left).toEqual([]);
  next.step(2);
  expect([left, next.server.entities(Hero), next.connect().player.id]).toEqual([[2], [], 3]);
});

test("a save holds no token, and the token resumes a player who has seen later ticks, also after two loads", () => {
  const game = startGame();
  const { token } = sessionOf(game, game.connect().player.id);
  const text = JSON.stringify(saveWorld(game.server));
  for (const form of [Buffer.from(token).toString("hex"), Buffer.from(token).toString("base64"), token.join()])
    expect(text).not.toContain(form);
  const next = restart(restart(game));
  const events: string[] = [];
  for (const name of ["join", "resume"] as const) next.server.on(name, ({ id }) => events.push(`${name} ${id}`));
  expect(
    resume(
      next,
      token.map((byte) => byte ^ 1),
      0,
    ),
  ).toEqual([CLOSE]);
  expect(resume(next, token, 5000)).toEqual([WELCOME, BASELINE]);
  expect(resume(next, token, 5000)).toEqual([WELCOME, BASELINE]);
  expect(events).toEqual(["resume 1", "resume 1"]);
  expect(resume(restart(next), token, 9)).toEqual([WELCOME, BASELINE]);
});

test("what was hidden from a player stays hidden, and the margin of their interest still holds", () => {
  const game = startGame();
  const { server } = game;
  const { player } = game.connect();
  const [me, hidden, muted, inMargin, approaching] = [0, 1, 2, 3, 50].map((x) =>
    server.spawn(Hero, (hero) => (hero.x = x)),
  );
  const [shown, shared] = [1, 2, 3].map(() => server.spawn(Vault));
  server.setVisible(player, hidden!, false);
  server.setVisible(player, shown!, true);
  server.setSyncGroup(player, muted!, "secret", false);
  for (const member of [player, shared!]) server.setAudiences(member, ["guild"]);
  player.setInterest({ around: me!, radius: 10, margin: 10 });
  player.setBudget({ bytes: 500 });
  game.step(3);
  inMargin!.x = approaching!.x = 15;
  game.step(3);
  const next = restart(restart(game));
  resume(next, sessionOf(game, player.id).token, 0);
  const { visible, budget } = sessionOf(next, player.id).parts.sender.feed;
  expect(visible.held().map((replica) => [replica.id, visible.accessOf(replica)!.groups[0]])).toEqual(
    [me, muted, inMargin, shown, shared].map((entity) => [entity!.id, entity !== muted]),
  );
  expect(budget?.options.bytes).toBe(500);
});

test("a held input stays in force, until inputHoldMs is over", () => {
  const limits = { inputHoldMs: 500 };
  const game = startGame({ limits });
  const { client, player, link } = game.connect();
  game.server.spawnController(Pilot, player, game.server.spawn(Hero));
  game.settle();
  client.entities(Pilot)[0]!.pendingInput.move = 1;
  game.step(20);
  link.configure({ loss: 1 });
  sessionOf(game, player.id).connection!.drop({ code: "lost", message: "" });
  client.close();
  game.step(8);
  const next = restart(game, { limits });
  const { y } = next.server.entities(Hero)[0]!;
  for (const each of [game, next]) each.step(30);
  expect(next.server.entities(Hero)[0]!.y).toBe(game.server.entities(Hero)[0]!.y);
  expect(next.server.entities(Hero)[0]!.y).toBeGreaterThan(y);
});

test("a save loads while a silent client has renewed its input for a tick to come", () => {
  const limits = { inputHoldMs: 500 };
  const game = startGame({ limits });
  const { client, player } = game.connect({ latencyMs: 200 });
  game.server.spawnController(Pilot, player);
  game.settle();
  client.entities(Pilot)[0]!.pendingInput.move = 1;
  game.step(300);
  expect(player.stats.isQuiet).toBe(true);
  expect(restart(game, { limits }).server.entities(Pilot)[0]!.currentInput.move).toBe(1);
});

test("a sync group that was switched off stays off through a deploy in which off is the default", () => {
  const game = startGame();
  const { player } = game.connect();
  game.server.setSyncGroup(player, game.server.spawn(Hero), "secret", false);
  const next = restart(restart(game, { groups: { secret: false } }));
  resume(next, sessionOf(game, player.id).token, 0);
  const { visible } = sessionOf(next, player.id).parts.sender.feed;
  expect(visible.held().map((replica) => visible.accessOf(replica)!.groups)).toEqual([[false]]);
});
