import { matchMaker } from "@colyseus/core";
import { type Server, describeDisconnect } from "netgen";
import type { Account, Accounts } from "netgen/accounts";
import { NetgenRoom, reserveToWatch } from "netgen/colyseus";
import { type SaveStore, characters } from "netgen/saves";
import { type Schema, createServer } from "../../generated/server.js";
import { type Listing, Lobby } from "../../schema/lobby.js";
import { Profile } from "../../schema/profile.js";
import { PUBLIC_MATCH } from "../rules.js";

/** The public matches of all processes, with those that have not started first. */
async function listMatches(): Promise<Listing[]> {
  const rooms = await matchMaker.query({ name: "match", private: false });
  return rooms
    .map((room) => ({ code: room.roomId, players: room.clients, seats: room.maxClients, isOpen: !room.locked }))
    .sort((a, b) => Number(b.isOpen) - Number(a.isOpen) || a.code.localeCompare(b.code))
    .slice(0, 20);
}

export function lobbyRoom(options: Accounts, store: SaveStore): new () => NetgenRoom {
  return class LobbyRoom extends NetgenRoom {
    async createServer(): Promise<Server<Schema, Account>> {
      /** If the match is full or gone, the player stays, and their request fails with words for them. */
      const send = (find: () => Promise<matchMaker.ISeatReservation>): Promise<void> =>
        this.transfer(server.sender!, find);

      class ServerLobby extends Lobby {
        override quickMatch(): Promise<void> {
          return send(() => matchMaker.joinOrCreate("match", PUBLIC_MATCH));
        }
        override createPrivate(teamSize: number): Promise<void> {
          return send(() => matchMaker.create("match", { teamSize, isPrivate: true }));
        }
        override join(code: string): Promise<void> {
          return send(() => matchMaker.joinById(code));
        }
        override watch(code: string): Promise<void> {
          return send(() => reserveToWatch(code));
        }
      }

      const server: Server<Schema, Account> = createServer({ ...options, tickRate: 10, classes: [ServerLobby] });
      const profiles = await characters(server, { store });
      const lobby = server.spawn(Lobby);
      server.on("join", (player) => (profiles.take(player, () => server.spawn(Profile)).name = player.data.name));
      server.on("stay", (player, why) => server.sendTo(player, () => lobby.stay(describeDisconnect(why))));
      const refresh = (): Promise<unknown> => listMatches().then((list) => (lobby.matches = list), console.error);
      this.clock.setInterval(refresh, 1000);
      await refresh();
      return server;
    }
  };
}
