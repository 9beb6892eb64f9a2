import { randomInt } from "node:crypto";
import type { Server } from "netgen";
import type { Account, Accounts } from "netgen/accounts";
import { NetgenRoom } from "netgen/colyseus";
import { type SaveStore, characters } from "netgen/saves";
import { type Schema, createServer } from "../../generated/server.js";
import { CODE_LENGTH } from "../../schema/match.js";
import { Profile } from "../../schema/profile.js";
import { type MatchKind, addRules } from "../rules.js";

/** Without those that look alike, such as O and 0. */
const LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789";

export function matchRoom(options: Accounts, store: SaveStore): new () => NetgenRoom {
  return class MatchRoom extends NetgenRoom {
    override maxSpectators = 20;
    /** In a deploy, the old process lets its matches finish. */
    override finishWithinMs = 5 * 60_000;

    /** Only the lobby makes a match, so `kind` can be trusted. */
    async createServer(kind: MatchKind): Promise<Server<Schema, Account>> {
      this.roomId = Array.from({ length: CODE_LENGTH }, () => LETTERS[randomInt(LETTERS.length)]).join("");
      this.maxClients = 2 * kind.teamSize;
      await this.setPrivate(kind.isPrivate);
      const server = createServer(options);
      const profiles = await characters(server, { store });
      addRules(server, kind, {
        code: this.roomId,
        profileOf: (player) => profiles.take(player, () => server.spawn(Profile)),
        wantsToWatch: (player) => this.wantsToWatch(player),
        onStart: () => this.lock(),
      });
      return server;
    }
  };
}
