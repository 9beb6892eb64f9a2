import { HumanController, RequestError, entity, request, serverOnly } from "netgen";
import type { Command } from "./command.js";
import type { Fighter } from "./fighter.js";
import { CHAT_TEXT, Match } from "./match.js";

const CHAT_PAUSE_SECONDS = 0.5;

/** A player's hold on their fighter. */
@entity()
export class Pilot extends HumanController<Command, Fighter> {
  @serverOnly() private silentUntil = 0;

  override beforeControlledUpdate(): void {
    if (this.pawn) this.pawn.command = this.currentInput;
  }

  /** Called on the player's client and run on the server, which passes the text on to everyone. */
  @request({ args: { text: CHAT_TEXT } })
  async say(text: string): Promise<void> {
    const { world, pawn } = this;
    const match = world.singleton(Match);
    const speaker = pawn && match?.scores.get(pawn.id);
    if (!match || !speaker || !text.trim()) return;
    if (world.tick < this.silentUntil) throw new RequestError("You are chatting too fast.");
    this.silentUntil = world.tick + CHAT_PAUSE_SECONDS / world.deltaTime;
    match.showChat(speaker, text.trim());
  }
}
