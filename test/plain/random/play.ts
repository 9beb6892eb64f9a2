import type { Live } from "netgen/codegen/v2";
import { createTestGame } from "netgen/testing";
import { Random } from "../../model/script/random.js";
import type { RandomSchema } from "./schema.js";
import { rewrite } from "./types.js";

const TICKS = 60;

/** The objects in a value, in an order that equal values share. */
function objectsIn(value: Live, targets: readonly object[]): object[] {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || targets.includes(value)) return [];
  const parts =
    value instanceof Map || value instanceof Set
      ? [...value.values()]
      : Object.keys(value)
          .sort()
          .map((key) => value[key]);
  return [value, ...parts.flatMap((part) => objectsIn(part, targets))];
}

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

  const own = { ...maker, targets: client.entities(classes.Target!) };
  const showUnset = (index: number, { unset }: Live) => (unset === undefined ? "unset" : types[index]!.show(unset));
  /** For each of the server's objects, the one that has stood for it on the client. */
  const twins = new Map<object, object>();
  const history = new Map<number, { text: string; unset: string; objects: object[] }[]>();
  for (let left = TICKS; left > 0; left--) {
    for (const [index, type] of types.entries()) {
      const holder = holders[index];
      for (let writes = random.pick([0, 1, 1, 4]); writes > 0; writes--)
        holder.field = rewrite(type, holder.field, maker);
      if (random.chance(0.1)) holder.unset = random.chance(0.5) ? type.make(maker) : undefined;
    }
    game.step();
    history.set(
      game.server.tick,
      types.map((type, index) => ({
        text: type.show(holders[index].field),
        unset: showUnset(index, holders[index]),
        objects: objectsIn(holders[index].field, maker.targets),
      })),
    );
    for (const [index, { text, unset, objects }] of history.get(client.serverTick)?.entries() ?? []) {
      const copy = copies[index];
      compare("A field", index, copy.field, text);
      if (showUnset(index, copy) !== unset) result.faults.push(`An unset ${types[index]!.text} is not ${unset}`);
      for (const [n, twin] of objectsIn(copy.field, own.targets).entries()) {
        if ((twins.get(objects[n]!) ?? twin) !== twin) result.faults.push(`An object of ${text} was not kept`);
        twins.set(objects[n]!, twin);
      }
    }
  }

  // As in a rollback, the next state must undo whatever the client has written.
  game.settle();
  for (const [index, type] of types.entries()) {
    for (let writes = 5; writes > 0; writes--) copies[index].field = rewrite(type, copies[index].field, own);
    holders[index].beat++;
  }
  game.settle();
  types.forEach((type, n) => compare("A restored field", n, copies[n].field, type.show(holders[n].field)));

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
