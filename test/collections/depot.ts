import { Depot, Keeper, Lot } from "../fixtures/collections/schema/depot.js";
import { SECOND, copyIn } from "../game.js";
import { newGame } from "../scenes/collections.js";

export const lot = (count: number) => Object.assign(new Lot(), { count });

/** A depot that one client watches. `seen` is that client's copy. */
export function watchedDepot(fill: (depot: Depot) => unknown = () => {}) {
  const game = newGame();
  const depot = game.server.spawn(Depot, (each) => void fill(each));
  const connection = game.connect({ kind: "datagram", latencyMs: 50 });
  game.step(2 * SECOND);
  return { game, depot, connection, client: connection.client, seen: copyIn(connection.client, depot)! };
}

/** The same, owned by that client. */
export function ownedDepot(fill?: (depot: Depot) => unknown) {
  const scene = watchedDepot(fill);
  const { game, depot, connection, client, seen } = scene;
  game.server.spawnController(Keeper, connection.player, depot);
  game.step(2 * SECOND);

  /** Steps until the client has predicted an edit, and the server is yet to reach that tick. */
  function predict(edit: (depot: Depot) => unknown, { serverAgrees = true } = {}) {
    const tick = client.tick + 1;
    for (const each of serverAgrees ? [seen, depot] : [seen]) each.plan.set(tick, edit);
    while (client.tick < tick) game.step();
  }

  return { ...scene, predict };
}
