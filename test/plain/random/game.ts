import type { Live } from "netgen/codegen/v2";
import { createTestGame } from "netgen/testing";
import { Random } from "../../model/script/random.js";
import type { RandomSchema } from "./schema.js";
import { rewrite } from "./types.js";

const TICKS = 60;

/** Makes random writes under loss. Returns how many values it compared, and a sentence for each that was wrong. */
export async function playRandomWrites({ protocol, classes, types }: RandomSchema, seed: number) {
  const random = new Random(seed);
  const game = createTestGame(protocol, { seed, sendEvery: random.between(1, 3) });
  const result = { compared: 0, faults: [] as string[] };
  const compare = (what: string, index: number, value: unknown, expected: string) => {
    result.compared++;
    const actual = types[index]!.show(value);
    if (actual !== expected) result.faults.push(`${what} of ${types[index]!.text} is ${actual}, not ${expected}`);
  };
  game.server.on("warning", (text) => result.faults.push(text));
  const maker = { random, classes, targets: [0, 1].map(() => game.server.spawn(classes.Target!)) };
  const holders = types.map((type, index) =>
    game.server.spawn(classes[`Holder${index}`]!, (holder) => (holder.field = type.make(maker))),
  );
  const { client, player } = game.connect({ latencyMs: 60, jitterMs: 30, loss: 0.25, kind: "datagram" });
  const copies = holders.map(({ id }) => client.entity(id) as Live);

  const history = new Map<number, string[]>();
  for (let left = TICKS; left > 0; left--) {
    for (const [index, type] of types.entries()) {
      const holder = holders[index];
      for (let writes = random.pick([0, 1, 1, 4]); writes > 0; writes--)
        holder.field = rewrite(type, holder.field, maker);
    }
    game.step();
    history.set(
      game.server.tick,
      types.map((type, index) => type.show(holders[index].field)),
    );
    history.get(client.serverTick)?.forEach((text, index) => compare("A field", index, copies[index].field, text));
  }

  const own = { ...maker, targets: client.entities(classes.Target!) };
  const pad = game.server.spawnController(classes.Pad!, player, null as never);
  const inputs = Object.fromEntries(types.map((type, index) => [`key${index}`, type.make(own)]));
  client.onSpawn(classes.Pad!, (copy) => Object.assign(copy.pendingInput, inputs));
  const sent = types.map((type, index) => {
    const value = type.make(maker);
    holders[index].list.push(value);
    holders[index].tell(value);
    return type.show(value);
  });
  game.step(30);
  // Several lost states in a row put playback more than a second behind.
  for (let left = 30; left > 0 && client.entities(classes.Pad!).length === 0; left--) game.step();
  const { pendingInput } = client.entities(classes.Pad!)[0];
  for (let left = 5; left > 0; left--) {
    types.forEach((type, index) => (pendingInput[`key${index}`] = rewrite(type, pendingInput[`key${index}`], own)));
    game.step();
  }
  game.step(30);
  game.settle();
  const values = types.map((type) => type.make(own));
  const replies = await game.until(Promise.all(copies.map((copy, index) => copy.echo(values[index]))));
  for (const [index, type] of types.entries()) {
    compare("An item", index, copies[index].list.at(0), sent[index]!);
    compare("An argument", index, copies[index].heard[0], sent[index]!);
    compare("An input", index, pad.currentInput[`key${index}`], type.show(pendingInput[`key${index}`]));
    compare("A reply", index, replies[index], type.show(values[index]));
  }
  result.faults.push(...game.differences(client));
  return result;
}
