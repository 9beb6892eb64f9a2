import { Singleton, entity, request, rpc, sync } from "netgen";
import type { u8 } from "netgen";

export interface Listing {
  code: string;
  players: u8;
  seats: u8;
  isOpen: boolean;
}

/** The requests' bodies are in src/server/lobby-room.ts, which no page can import. */
@entity()
export class Lobby extends Singleton {
  @sync() matches: Listing[] = [];
  /** Set by the lobby's screen. */
  onStay?: (why: string) => void;

  /** The match has not taken the player. */
  @rpc() stay(why: string): void {
    this.onStay?.(why);
  }

  @request({ from: "anyone" }) async quickMatch(): Promise<void> {}
  @request({ from: "anyone", args: { _teamSize: { min: 1, max: 4 } } }) async createPrivate(
    _teamSize: u8,
  ): Promise<void> {}
  @request({ from: "anyone", args: { _code: { maxLength: 6 } } }) async join(_code: string): Promise<void> {}
  @request({ from: "anyone", args: { _code: { maxLength: 6 } } }) async watch(_code: string): Promise<void> {}
}
