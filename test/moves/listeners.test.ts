import { setImmediate } from "node:timers/promises";
import { type Player, RequestError } from "netgen";
import { characters } from "netgen/saves";
import { createTestGame } from "netgen/testing";
import { afterEach, describe, expect, test } from "vitest";
import { protocol } from "../fixtures/traveller/generated/index.js";
import { Hero, Pad, Thing } from "../fixtures/traveller/schema/index.js";
import { OPTIONS, start } from "./travellers.js";

type Scene = Awaited<ReturnType<typeof start>>;

const NOWHERE = [false, false, false, false];

/** Whether the present code finds Ada's character, by each route. */
function finderOf({ server, hero, cart }: Scene): () => boolean[] {
  const pad = server.entities(Pad)[0]!;
  return () => [
    server.entities(Hero).includes(hero),
    server.entity(hero.id) === hero,
    pad.pawn === hero,
    cart.children.includes(hero),
  ];
}

/** Resolves with the result of `action`, which the next newcomer's "join" listener runs. */
function inListener<T>({ town, server }: Scene, action: () => T): Promise<T> {
  const result = new Promise<T>((resolve) => {
    const stop = server.on("join", () => (stop(), resolve(action())));
  });
  return town.connectAsync({ data: "cy" }).then(
    () => result,
    () => result,
  );
}

afterEach(() => void (Hero.onHook = null));

describe("what a join listener sets off does not find a character that has gone ahead", () => {
  test.each<[string, (scene: Scene, ada: Player<unknown>) => void]>([
    ["a kick", (_, ada) => ada.kick()],
    ["a close", ({ server }) => server.close()],
  ])("the leave listeners of %s", async (_what, act) => {
    const scene = await start();
    const { server, ada, leave } = scene;
    const finds = finderOf(scene);
    await leave();
    const found: boolean[][] = [];
    server.on("leave", (player) => player === ada.player && found.push(finds()));
    await inListener(scene, () => act(scene, ada.player));
    expect(found).toEqual([NOWHERE]);
  });

  test("a leave listener that goes on after an await", async () => {
    const scene = await start();
    const { town, server, bo, leave } = scene;
    const finds = finderOf(scene);
    await leave();
    const found = new Promise((resolve) => server.on("leave", () => setImmediate().then(() => resolve(finds()))));
    server.on("join", () => (bo.player.kick(), found));
    await town.connectAsync({ data: "cy" });
    expect(await found).toEqual(NOWHERE);
  });

  test("the onDestroy of another entity", async () => {
    const scene = await start();
    const [finds, other] = [finderOf(scene), scene.server.spawn(Hero)];
    await scene.leave();
    const found: boolean[][] = [];
    Hero.onHook = (each) => void (each === other && found.push(finds()));
    await inListener(scene, () => other.destroy());
    expect(found).toEqual([NOWHERE]);
  });

  test("the last state of a player who is kicked", async () => {
    const scene = await start();
    const { town, server, ada, leave } = scene;
    await leave();
    const pad = server.entities(Pad)[0]!;
    const { client, player } = scene.bo;
    server.setOwner(pad, player);
    town.step(10);
    const copy = client.entity(pad.id) as Pad;
    const pawns: unknown[] = [];
    client.on("status", () => pawns.push(copy.pawn?.id ?? null));
    await inListener(scene, () => player.kick());
    town.step(10);
    expect([ada.player.isConnected, pawns]).toEqual([true, [null]]);
  });

  // A listener that opens a room may start the timer that all worlds of the process share.
  test("a tick that runs in its async context", async () => {
    const scene = await start();
    const { town, server, leave } = scene;
    const finds = finderOf(scene);
    await leave();
    const found = new Set<boolean>();
    server.addLocal({ update: () => finds().forEach((each) => found.add(each)) });
    server.on("join", () => setImmediate().then(() => server.step()));
    await town.connectAsync({ data: "cy" });
    expect([...found]).toEqual([false]);
  });

  test("and the listener finds it again afterwards", async () => {
    const scene = await start();
    const finds = finderOf(scene);
    await scene.leave();
    expect(await inListener(scene, () => (scene.bo.player.kick(), finds()))).toEqual([true, true, true, true]);
  });
});

test("a guest's listener that began before the world had any character finds one that has gone ahead", async () => {
  const options = { ...OPTIONS, identify: (name: string) => (name === "guest" ? null : name) };
  const store = new Map<string, string>();
  const town = createTestGame(protocol, options);
  const dungeon = town.addWorld(protocol, options);
  const { server } = town;
  const [heroes] = await Promise.all([town, dungeon].map(({ server }) => characters(server, { store })));
  const gone = new Promise((resolve) => dungeon.server.on("join", () => (resolve(null), new Promise(() => {}))));
  let found: Promise<number> | undefined;
  server.on("join", (player) => {
    if (player.data === "guest") return (found = gone.then(() => server.entities(Hero).length));
    return heroes!.take(player, () => server.spawn(Hero));
  });
  const isJoining = new Promise((resolve) => server.on("join", resolve));
  const guest = town.connectAsync({ data: "guest" });
  await isJoining;
  const { player } = await town.connectAsync({ data: "ada" });
  void town.move(player, dungeon);
  await guest;
  expect(await found).toBe(1);
});

describe("a controller", () => {
  /** Bo's character goes ahead as well. The result lets that move fail. */
  async function sendBo({ town, dungeon, bo }: Scene): Promise<() => Promise<unknown>> {
    let refuse!: (error: Error) => void;
    const joined = new Promise<void>((tell) => {
      const stop = dungeon.server.on("join", () => (stop(), tell(), new Promise((_, reject) => (refuse = reject))));
    });
    const move = town.move(bo.player, dungeon).catch(() => {});
    await town.until(joined);
    return () => (refuse(new RequestError("No.")), town.until(move));
  }

  test("that has had two pawns go ahead shows the second once the first is gone", async () => {
    const scene = await start();
    const { server, ada, bo, leave } = scene;
    const [pad, second] = [server.entities(Pad)[0]!, server.entities(Hero)[1]!];
    await leave();
    server.setOwner(pad, bo.player);
    pad.possess(second);
    const comeBack = await sendBo(scene);
    ada.player.kick();
    const found = await inListener(scene, () => pad.pawn?.id);
    await comeBack();
    expect([found, Object.getOwnPropertyDescriptor(pad, "pawn")?.value === second]).toEqual([second.id, true]);
  });

  test("that has gone ahead with another character lets go of a pawn that ends in a join listener", async () => {
    const scene = await start();
    const { server, cart, leave } = scene;
    const [pad, other] = [server.entities(Pad)[0]!, server.entities(Hero)[1]!];
    await leave();
    pad.parent = other;
    const comeBack = await sendBo(scene);
    await inListener(scene, () => cart.destroy());
    await comeBack();
    expect([pad.isDestroyed, pad.pawn?.id]).toEqual([false, undefined]);
  });

  test("inside the character keeps its pawn, and a join listener finds both", async () => {
    const scene = await start();
    const { server, hero, leave } = scene;
    const pad = Object.assign(server.entities(Pad)[0]!, { parent: hero });
    const { there, end } = await leave();
    (there.children.find((child) => child instanceof Pad) as Pad).possess(there);
    const found = await inListener(scene, () => server.entities(Pad)[0]!.pawn?.id);
    await end("stayed");
    expect([found, pad.pawn?.id]).toEqual([hero.id, hero.id]);
  });
});

test("the onDestroy of its carrier does not find a character that has gone ahead", async () => {
  const { server, hero, leave } = await start();
  const carrier = (hero.parent = server.spawn(Thing));
  const pad = server.entities(Pad)[0]!;
  await leave();
  const found: unknown[] = [];
  server.onDespawn(Thing, () => found.push(carrier.children.length, pad.pawn?.id));
  carrier.destroy();
  expect(found).toEqual([0, undefined]);
});

test("a controller keeps the pawn that the onDestroy of such a carrier gives it", async () => {
  const { town, server, bo, cart, leave } = await start();
  const [pad, ghost] = [server.entities(Pad)[0]!, server.spawn(Hero)];
  const { end } = await leave();
  server.onDespawn(Thing, () => pad.possess(ghost));
  cart.destroy();
  await end("stayed");
  expect([pad.pawn?.id, town.differences(bo.client)]).toEqual([ghost.id, []]);
});
