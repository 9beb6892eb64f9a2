import type { Server, ServerOptions } from "netgen";
import { createTestGame } from "netgen/testing";
import { type Schema, protocol } from "../fixtures/cards/generated/index.js";
import { Bet, Card, ChosenCard, Table, TeamCard } from "../fixtures/cards/schema/index.js";

export function bet(card: Card | null, chips = 1) {
  return Object.assign(new Bet(), { card, chips });
}

/** Two cards that all see, and one for each way to hide a card from a player who joins. */
export function startTable(options: ServerOptions<Schema> = {}) {
  const game = createTestGame(protocol, options);
  const { server } = game;
  const table = server.spawn(Table);
  const open = [server.spawn(Card), server.spawn(Card)];
  const [chosen, covered] = [server.spawn(ChosenCard), server.spawn(Card)];
  const child = server.spawn(Card, (card) => (card.parent = chosen));
  const hidden = [chosen, server.spawn(ChosenCard), server.spawn(TeamCard), covered, child];
  server.on("join", (player) => server.setVisible(player, covered, false));
  return { game, server, table, open, hidden };
}

/** Every message for the next client that connects, on either channel, but for the welcome with its random token. */
export function overhear(server: Server<Schema>) {
  const heard: string[] = [];
  const { accept } = server;
  server.accept = (link, context) => {
    for (const name of ["send", "sendDatagram"].filter((each) => link[each])) {
      const send = link[name].bind(link);
      link[name] = (bytes: Uint8Array, ...rest) => {
        if ((bytes[0]! & 15) !== 2) heard.push(`${server.tick} ${Buffer.from(bytes).toString("hex")}`);
        return send(bytes, ...rest);
      };
    }
    accept(link, context);
  };
  return heard;
}
