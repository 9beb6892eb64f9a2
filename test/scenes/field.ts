import { type ConnectOptions, createTestGame } from "netgen/testing";
import { type Schema, protocol } from "../fixtures/field/generated/index.js";
import { Unit } from "../fixtures/field/schema/index.js";
import { copyIn } from "../game.js";

/** A game with one player. */
export function field(link: ConnectOptions<Schema> = {}, sendEvery = 1) {
  const game = createTestGame(protocol, { seed: 5, sendEvery, groups: { cargo: true } });
  const { server } = game;
  const unit = (x: number, y = 0, speed = 0, type = Unit) =>
    server.spawn(type, (each) => Object.assign(each, { x, y, speed }));
  const seat = game.connect(link);
  const copyOf = (original: Unit) => copyIn(seat.client, original)!;
  const sees = (original: { id: number }) => seat.client.entity(original.id) !== null;
  return { game, server, unit, copyOf, sees, ...seat };
}
