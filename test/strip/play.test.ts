import { expect, test } from "vitest";
import { SERVER_OPTIONS, hostGame } from "../../demo/server/game.js";
import { createServer } from "../../generated/index.js";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { VirtualClock, seededRandom } from "../../runtime/testing/virtual-clock.js";
import { REPOSITORY } from "../codegen/project.js";
import { type Exports, run } from "./project.js";

const contents = `export { createClient } from "./generated/index.js";
  export { Entity } from "netgen";
  export { Pilot } from "./schema/pilot.js";
  export { Match } from "./schema/match.js";`;

/** Plays the sample game against a server that has all code, and notes all that the client knows in each frame. */
async function play({ createClient, Entity, Pilot, Match }: Exports) {
  const clock = new VirtualClock();
  const server = createServer({ ...SERVER_OPTIONS, seed: 5, clock });
  hostGame(server, 6);
  const frames: string[] = [];
  const link = new SimulatedLink(clock, seededRandom(1), (error) => frames.push(`error ${error}`));
  link.configure({ latencyMs: 60, jitterMs: 20 });
  const client = createClient({ clock });
  client.on("error", (error: Error) => frames.push(`error ${error.message}`));
  client.onRpc(Match, "showChat", (...args: unknown[]) => frames.push(`chat ${args.at(-1)}`));
  const connected = client.connect(() => link.open((end) => server.accept(end)));
  const random = seededRandom(2);
  const replies: Promise<string>[] = [];
  for (let tick = 1; tick <= 300; tick++) {
    clock.advanceTo(tick * 1000 * server.deltaTime);
    server.step();
    const pilot = client.controller(Pilot);
    const move = () => Math.floor(random() * 3) - 1;
    if (pilot && tick % 20 === 0) {
      Object.assign(pilot.pendingInput, {
        moveX: move(),
        moveY: move(),
        aim: random() * 6,
        fireBolt: true,
        fireRail: random() < 0.3,
      });
    }
    if (tick === 100 || tick === 101)
      replies.push(
        pilot.say("hello").then(
          () => "sent",
          (error: Error) => error.message,
        ),
      );
    client.update();
    const numbersOf = (entity: object) =>
      Object.entries(entity).filter(([name, value]) => typeof value !== "object" && name !== "silentUntil");
    frames.push(JSON.stringify(client.entities(Entity).map(numbersOf)));
    await Promise.resolve();
  }
  await connected;
  return { frames, replies: await Promise.all(replies) };
}

test("a client without server code computes each frame as one with it does", async () => {
  const options = { entryPoints: [], stdin: { contents, resolveDir: REPOSITORY, loader: "ts" as const } };
  const [stripped, whole] = [await run(REPOSITORY, options), await run(REPOSITORY, { ...options, plugins: [] })];
  expect([whole.text, stripped.text].map((text) => text.includes("chatting too fast"))).toEqual([true, false]);
  expect(stripped.warnings).toEqual([]);
  const [got, expected] = [await play(stripped.exports), await play(whole.exports)];
  expect(got).toEqual(expected);
  expect(got.replies).toEqual(["sent", "You are chatting too fast."]);
  expect(got.frames.filter((frame) => /^(chat|error)/.test(frame))).toEqual(["chat hello"]);
  expect(new Set(got.frames).size).toBeGreaterThan(250);
});
