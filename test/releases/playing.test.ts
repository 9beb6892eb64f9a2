import { play, record } from "netgen/recording";
import { bridge } from "netgen/releases";
import { loadWorld, saveWorld } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { describe, expect, test } from "vitest";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { VirtualClock, seededRandom } from "../../runtime/testing/virtual-clock.js";
import { protocol as unrelated } from "../fixtures/deploy-1/generated/index.js";
import * as one from "../fixtures/release-1/generated/index.js";
import * as two from "../fixtures/release-2/generated/index.js";
import { SECOND, errorsOf, fail, outcomeOf, warningsOf } from "../game.js";
import { first, newClient, oldClient, second, v1, v2 } from "../scenes/releases.js";

describe.each([{ latencyMs: 50 }, { kind: "datagram", latencyMs: 50, loss: 0.1 } as const])(
  "on a link of %o",
  (link) => {
    test("an old client's inputs reach a new server, which has defaults for the fields that it lacks", () => {
      const { game, pad, padCopy } = oldClient(link);
      const plans: v1.Plan[] = [
        { step: { kind: "sword", edge: 1 }, data: Uint8Array.of(1) },
        { step: { kind: "potion", heal: 2 }, data: Uint8Array.of(2), tag: "a" },
        { step: null, data: Uint8Array.of(2), tag: "b" },
        { step: null, data: new Uint8Array(0) },
      ];
      const inputs = plans.map((plan, round) => {
        const path = [round, 2, 3].slice(round);
        return { plan, path, aim: (round * Math.PI) / 2, emote: "cross", zoom: round / 3, note: `n${round}` };
      });
      const seen: unknown[] = [];
      // Several ticks then share a message, in which each is a change from the one before.
      for (let tick = 0; tick < 40; tick++) {
        Object.assign(padCopy.pendingInput, inputs[Math.min(tick, 23) % 4], { move: -1, crouch: true });
        game.step();
        if (pad.currentInput.walk) seen.push({ ...pad.currentInput });
      }
      const expected = inputs.map((input) => ({ ...input, walk: -1, speed: 1, look: 0, shoot: false }));
      for (const input of seen) expect(expected).toContainEqual(input);
      for (const input of expected) expect(seen).toContainEqual(input);
    });

    test("a new client's inputs are clamped or left out for an old server, and listed", () => {
      const { game, pad, padCopy, client } = newClient(link);
      Object.assign(padCopy.pendingInput, { walk: 2, emote: "afraid", path: [300], look: 40 });
      game.step(20);
      expect(pad.currentInput).toMatchObject({ move: 1, emote: "calm", path: [255], crouch: false });
      expect(client.dropped).toEqual(expect.arrayContaining(["Command.walk", "Command.emote", "Command.path[]"]));
    });

    test.each([oldClient, newClient])(
      "movement, spawns, RPCs and shots are predicted as the server has them",
      (start) => {
        const { game, server, client, hero, copy, padCopy } = start(link);
        const [Served, Shown, move, fire, shout] =
          start === oldClient ? [v2, v1, "move", "fire", "shout"] : [v1, v2, "walk", "shoot", "yell"];
        const rival = (hero.rival = server.spawn(hero.constructor));
        const play = (ticks: number) => {
          for (let tick = 0; tick < ticks; tick++) {
            rival.x += 0.5;
            game.step();
          }
        };
        play(SECOND);
        const events: string[] = [];
        client.onSpawn(Shown.Bolt, (_, reason) => events.push(reason));
        client.onRpc(copy.constructor, shout, () => events.push("bang"));
        client.on("correction", ({ field }) => events.push(`wrong ${field}`));
        padCopy.pendingInput[move] = 1;
        play(10);
        expect(copy.x).toBeGreaterThan(hero.x);
        Object.assign(padCopy.pendingInput, { [move]: 0, [fire]: true });
        play(SECOND);
        expect(events).toEqual(["predicted", "bang"]);
        expect(client.entities(Shown.Bolt).map(({ id }) => id)).toEqual([server.entities(Served.Bolt)[0].id]);
        expect(copy.x).toBe(hero.x);
        expect(hero.aimedAt).toEqual([expect.closeTo(copy.aimedAt[0], 6)]);
      },
    );
  },
);

test("a shot sees a class as the client drew it, although the server's release has made it shared", () => {
  const { game, server, client, pad, padCopy, link } = oldClient({ latencyMs: 80 });
  const ball = server.spawn(v2.Ball);
  const drawn: number[] = [];
  for (let tick = 1; tick <= 6 * SECOND; tick++) {
    ball.x++;
    if (tick === 3 * SECOND) link.cut();
    if (tick % (2.5 * SECOND) === 0) {
      drawn.push(client.view(client.entities(v1.Ball)[0]!).x);
      padCopy.pendingInput.fire = true;
    }
    game.step();
  }
  expect(pad.sawBalls).toEqual(drawn.map((x) => expect.closeTo(x, 2)));
  expect(drawn).toHaveLength(2);
});

test("a tap arrives whole, also where a part of it is at the client's default", () => {
  const { game, server, client, player } = oldClient();
  const wand = server.spawnController(v2.Wand, player);
  game.settle();
  client.controller(v1.Wand)!.pendingInput.cast.heat = 9;
  game.step(10);
  expect(wand.casts).toEqual([{ heat: 9, reach: 1 }]);
});

test("a save is not refused for an input whose fields have come, gone or changed their types", () => {
  const game = createTestGame(first);
  Object.assign(game.server.spawnController(v1.Wand, game.connect().player).currentInput, { grip: true, twist: 4 });
  const { server } = createTestGame(second);
  const { dropped } = loadWorld(server, saveWorld(game.server));
  expect(dropped).toEqual(["Wand.currentInput.grip=true", "Wand.currentInput.twist"]);
  expect(server.entities(v2.Wand)[0]!.currentInput).toMatchObject({ grip: "loose", flick: 0 });
});

test("a clip of a bridged client plays in its own schema", () => {
  const { game, server, hero, client } = oldClient();
  server.spawn(v2.Altar);
  warningsOf(client);
  const recorder = record(client);
  hero.gold = 9;
  server.spawn(v2.Chest).marks.push(4);
  game.settle();
  const viewer = one.createClient({ clock: game.clock });
  const replay = play(viewer, recorder.clip());
  replay.seek(replay.duration);
  viewer.update();
  expect([viewer.entities(v1.Character)[0]!.coins, viewer.entities(v1.Chest)[0]!.marks]).toEqual([9, [4]]);
});

test("requests and replies match by name or by was, in both directions", async () => {
  const old = oldClient();
  expect([await old.game.until(old.copy.buy(5, "abc")), old.hero.gold]).toEqual([8, 5]);
  old.copy.rest();
  old.game.settle();
  expect(old.copy.health).toBe(77);
  const { game, hero, copy, client } = newClient();
  expect([await game.until(copy.purchase("abc", 5, true)), hero.coins]).toEqual([8, 5]);
  expect([await game.until(copy.rest()), copy.health]).toEqual([0, 77]);
  const long = Array.from({ length: 1000 }, (_, index) => index % 256);
  expect(await game.until(copy.total(long))).toEqual(long.toReversed());
  expect(client.dropped).toContain("Hero.purchase.isGift");
});

test("a request that the server lacks, or whose argument does not fit, is refused and does not run", async () => {
  const { game, hero, copy, client } = newClient();
  await expect(copy.trade()).rejects.toMatchObject({ code: "refused", message: /has no such request/ });
  await expect(copy.purchase("", 256, false)).rejects.toThrow("Hero.purchase.amount does not fit");
  expect(await outcomeOf(copy.sulk("afraid"))).toBe("refused");
  expect(await game.until(copy.sulk("cross"))).toBe("cross");
  expect([hero.coins, client.status]).toEqual([0, "connected"]);
});

test("a reply that has no place fails, and says that the request has run", async () => {
  const { game, hero, copy } = oldClient();
  await expect(game.until(copy.sulk("cross"))).rejects.toMatchObject({ code: "failed", message: /has run/ });
  expect(hero.mood).toBe("cross");
});

test("a request and the entities survive a reconnection", async () => {
  const { game, hero, copy, client, link } = oldClient({ latencyMs: 50 });
  const reply = copy.buy(2, "");
  link.cut();
  hero.mood = "cross";
  expect([await game.until(reply), hero.gold, copy.mood]).toEqual([2, 2, "cross"]);
  expect(client.entities(v1.Character)).toEqual([copy]);
});

test("the server checks a bridged client's requests as it does any other's", async () => {
  const { game, server, client } = oldClient();
  const other = server.spawn(v2.Hero);
  game.settle();
  expect(await game.until(outcomeOf((client.entity(other.id) as v1.Character).buy(1, "")))).toBe("refused");
  expect(other.gold).toBe(0);
});

test("a client with no class in common stays in the game, also where it has to send views", () => {
  const game = createTestGame(second, { release: 2, oldestRelease: 1 });
  const { client, player } = game.connect({ protocol: unrelated, release: 1, bridge });
  game.server.spawnController(v2.Pad, player, game.server.spawn(v2.Hero));
  game.step(20 * SECOND);
  expect([client.status, player.isConnected]).toEqual(["connected", true]);
  expect(() => game.differences(client)).toThrow("another schema");
});

test("a page lives through a deploy and a rollback, and keeps its character", async () => {
  const clock = new VirtualClock();
  const link = new SimulatedLink(clock, seededRandom(1), fail);
  let server = one.createServer({ clock, release: 1, oldestRelease: 1 });
  server.on("join", (player) => server.spawnController(v1.Pad, player, server.spawn(v1.Character)));
  const client = one.createClient({ clock, release: 1, bridge });
  const errors = errorsOf(client);
  const play = (ticks: number) => {
    for (let tick = 0; tick < ticks; tick++) {
      clock.advanceTo(clock.now() + 1000 / SECOND);
      server.step();
      client.update();
    }
  };
  const deploy = (next: typeof server) => {
    loadWorld(next, JSON.parse(JSON.stringify(saveWorld(server))), { forget: ["Character.stamina"] });
    server = next;
    link.cut();
    play(2 * SECOND);
  };
  const act = async () => {
    const pad = client.controller(v1.Pad)!;
    const { x } = pad.pawn!;
    const reply = pad.pawn!.buy(1, "");
    pad.pendingInput.move = 1;
    play(10);
    pad.pendingInput.move = 0;
    await Promise.resolve();
    play(SECOND);
    await reply;
    const { playerId, serverRelease, dropped } = client;
    return [
      playerId,
      serverRelease,
      server.players[0]!.release,
      dropped.length > 0,
      pad.pawn!.coins,
      pad.pawn!.x > x + 3,
    ];
  };
  void client.connect(() => link.open((end) => server.accept(end)));
  play(SECOND);
  expect(await act()).toEqual([1, 1, 1, false, 1, true]);
  deploy(two.createServer({ clock, release: 2, oldestRelease: 1 }));
  expect(await act()).toEqual([1, 2, 1, true, 2, true]);
  deploy(one.createServer({ clock, release: 1, oldestRelease: 1 }));
  expect(await act()).toEqual([1, 1, 1, false, 3, true]);
  deploy(two.createServer({ clock, release: 2, oldestRelease: 2 }));
  expect([client.disconnectReason?.code, errors]).toEqual(["mismatch", []]);
});
