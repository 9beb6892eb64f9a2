/** The server's half of a move. It knows no transport, and counts time in ticks. */
import type { MoveHooks } from "../server/sessions/handshake.js";
import type { Session } from "../server/sessions/session.js";
import type { ConnectionContext } from "../server/settings.js";
import { type MovePort, movePortOf } from "../server/tools.js";
import type { Link } from "../wire/link.js";
import type { DisconnectReason } from "../wire/messages/close.js";
import type { Player } from "../world/authority.js";
import type { World } from "../world/world.js";
import { MoveLink } from "./move-link.js";
import { LONGEST_DELAY_MS } from "./move-signals.js";
import { Move, STEP_MS, moveError } from "./move.js";

const NOT_HERE: DisconnectReason = { code: "closed", message: "The player has left." };
const CLOSED: DisconnectReason = { code: "shutdown", message: "The server has closed." };
export const MOVING_ALREADY: DisconnectReason = { code: "refused", message: "The player is moving already." };

/** What `Moves` needs of a server, beside its tools. */
export type MovingServer = World & {
  accept(link: Link, context?: ConnectionContext): void;
  on(event: "leave", listener: (player: Player<unknown>, reason: DisconnectReason) => void): unknown;
};

/** Sends players of one world to others, and takes in those who come from others. All links must come through it. */
export class Moves implements MoveHooks {
  private readonly tools: MovePort;
  /** By the link that the server was given. */
  private readonly accepted: WeakMap<Link, MoveLink> = new WeakMap();
  private readonly links: WeakMap<Session, MoveLink> = new WeakMap();
  private readonly byPlayerId: Map<number, Move> = new Map();
  private count: number = 0;

  constructor(private readonly server: MovingServer) {
    this.tools = movePortOf(server);
    this.tools.handshakes.moves = this;
    // A finished match runs no updates, and would wait for a handler that waits for its move.
    this.tools.closing.whenFinishing(() => this.abandon());
    server.on("leave", ({ id }, reason) => reason.subcode === "moved" || this.byPlayerId.get(id)?.noteLeave(reason));
  }

  /** In place of `server.accept`. `wrap` adds a layer that has signals of its own, as WebRTC has. */
  accept(link: Link, context?: ConnectionContext, wrap: (link: Link) => Link = (same) => same): void {
    const inner = new MoveLink(link);
    const outer = wrap(inner);
    this.accepted.set(outer, inner);
    this.server.accept(outer, context);
  }

  /**
   * Sends a player to `destination`, which must survive JSON and goes to the client's `Route.open`. It resolves once they
   * have arrived, or, if a handler of theirs may be waiting for it, once they are admitted. It rejects with `moveError`.
   */
  async move(player: Player<unknown>, destination: unknown): Promise<void> {
    const { tools, byPlayerId } = this;
    const session = tools.sessions.of(player, "transfer");
    if (tools.handshakes.isClosed) throw moveError(CLOSED);
    if (!session) throw moveError(NOT_HERE);
    if (byPlayerId.has(player.id)) throw moveError(MOVING_ALREADY);
    if (this.count === 0) this.server.addLocal({ lateUpdate: (): void => this.update() });
    const bytes = new TextEncoder().encode(JSON.stringify(destination));
    const move = new Move(tools, session, this.count++ % 256, bytes, () => byPlayerId.delete(player.id));
    byPlayerId.set(player.id, move);
    return move.outcome;
  }

  isMoving(player: Player<unknown>): boolean {
    return this.byPlayerId.has(player.id);
  }

  /** Ends all moves. Call it when the ticks stop. */
  abandon(): void {
    for (const move of this.byPlayerId.values()) move.abandon(CLOSED);
  }

  waitsForCharacter(link: Link): void {
    this.accepted.get(link)?.announceWait();
  }

  /** The other world decides when to give up, and the client then closes the link. This bounds a client that does not. */
  patienceMs(link: Link): number {
    return this.accepted.get(link)?.isDelayed ? STEP_MS + LONGEST_DELAY_MS + STEP_MS : 0;
  }

  welcomed(link: Link, session: Session): void {
    const inner = this.accepted.get(link);
    if (inner) this.links.set(session, inner);
    else this.links.delete(session);
    this.byPlayerId.get(session.parts.player.id)?.noteReturn();
  }

  private update(): void {
    for (const move of this.byPlayerId.values()) {
      const { session } = move;
      const link = this.links.get(session);
      const { acked, hasBaseline } = session.parts.sender.feed.acks;
      // A player who has dropped, or whose page has no world yet, is told once it has one.
      if (link && session.connection && acked > 0 && hasBaseline) move.offerOn(link);
      move.update(this.byPlayerId.size > 1);
    }
  }
}
