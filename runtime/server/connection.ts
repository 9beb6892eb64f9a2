import { BitReader } from "../wire/bits/bit-reader.js";
import type { Link, LinkReceiver } from "../wire/link.js";
import { type DisconnectReason, readCloseCode, writeClose } from "../wire/messages/close.js";
import { readAck } from "../wire/messages/input.js";
import { CLOSE, HELLO, INPUT, REQUEST, TYPE_BITS } from "../wire/messages/message-type.js";
import { WireError } from "../wire/wire-error.js";
import { messageOf } from "../world/errors.js";
import { shakeHands } from "./handshake.js";
import { Allowance } from "./rate-limit.js";
import type { ServerCore } from "./server-core.js";
import type { ServerPlayer } from "./server-player.js";
import type { ConnectionContext } from "./settings.js";

const GOODBYES: readonly DisconnectReason[] = [
  { code: "closed", message: "The client left." },
  { code: "protocol", message: "The client could not read the server's state." },
  { code: "limit", message: "The server's state is over one of the client's limits." },
];

/** A player's allowance outlives their links, or each reconnection would renew it. */
const allowances = new WeakMap<ServerPlayer, Allowance>();

/** The server's end of one link. All bytes from a client come through here. */
export class Connection implements LinkReceiver {
  player: ServerPlayer | null = null;
  isOpen: boolean = true;
  readonly openedAt: number;
  heardAt: number;
  private greeted: boolean = false;
  /** Its own during the handshake, and then its player's. */
  private allowance: Allowance;

  constructor(
    private readonly core: ServerCore,
    readonly link: Link,
    readonly context: ConnectionContext,
  ) {
    this.openedAt = this.heardAt = core.tick;
    this.allowance = new Allowance(core.settings);
  }

  open(): void {
    const { players, settings } = this.core;
    players.pending.add(this);
    this.link.listen(this);
    if (players.closed) this.drop({ code: "shutdown", message: "The server has closed." });
    else if (players.pending.size > settings.limits.maxPendingConnections) {
      this.longestSilent().exceed("maxPendingConnections");
    }
  }

  /** Ends the handshake. */
  attach(player: ServerPlayer): void {
    this.core.players.pending.delete(this);
    this.player = player;
    this.heardAt = this.core.tick;
    this.allowance = allowances.get(player) ?? this.allowance;
    allowances.set(player, this.allowance);
    player.connection = this;
  }

  receive(bytes: Uint8Array): void {
    if (!this.isOpen) return;
    const { tick, stats, settings } = this.core;
    stats.bytesReceived += bytes.length;
    this.heardAt = tick;
    if (bytes.length > settings.limits.maxMessageBytes) return this.exceed("maxMessageBytes");
    if (!this.allowance.messages.allows(tick, 1)) return this.exceed("maxMessagesPerSecond");
    if (!this.allowance.bytes.allows(tick, bytes.length)) return this.exceed("maxBytesPerSecond");
    const input = BitReader.fromBytes(bytes);
    input.untrusted = true;
    try {
      this.dispatch(input);
    } catch (error) {
      if (!(error instanceof WireError)) this.core.reporter.report("Reading a message", null, error);
      const cause = error instanceof WireError ? error.message : "the server could not read it";
      this.drop({ code: "protocol", message: `Malformed message: ${cause}.` });
    }
  }

  closed(reason: DisconnectReason): void {
    const { player } = this;
    this.detach();
    if (!player) return;
    const { players } = this.core;
    if (reason.code === "lost" || reason.code === "timeout") players.lose(player, reason);
    else if (reason.code === "closed") players.dismiss(player, reason);
    else players.remove(player, reason);
  }

  send(bytes: Uint8Array): void {
    this.core.stats.bytesSent += bytes.length;
    try {
      if (this.isOpen) this.link.send(bytes);
    } catch (error) {
      this.fail(error);
    }
  }

  sendDatagram(bytes: Uint8Array): void {
    this.core.stats.bytesSent += bytes.length;
    try {
      if (this.isOpen) this.link.sendDatagram!(bytes);
    } catch (error) {
      this.fail(error);
    }
  }

  flush(): void {
    try {
      if (this.isOpen) this.link.flush?.();
    } catch (error) {
      this.fail(error);
    }
  }

  /** Ends the connection, and its player with it. */
  drop(reason: DisconnectReason, classHashes?: readonly number[]): void {
    if (this.player) this.core.players.remove(this.player, reason);
    else this.end(reason, classHashes);
  }

  /** Tells the client why, and closes the link. The player is left as they are. */
  end(reason: DisconnectReason, classHashes?: readonly number[]): void {
    if (!this.isOpen) return;
    const { player } = this;
    // Let go of first, so that a link which fails or closes at once does not start a grace period.
    this.player = null;
    if (player) player.connection = null;
    this.send(writeClose(reason, classHashes));
    this.flush();
    this.detach();
    this.link.close();
  }

  exceed(limit: keyof ServerCore["settings"]["limits"]): void {
    this.drop({ code: "limit", message: `Over limits.${limit}, which is ${this.core.settings.limits[limit]}.` });
  }

  private dispatch(input: BitReader): void {
    const { player, core } = this;
    const type = input.readBits(TYPE_BITS);
    if (type === CLOSE) this.hearGoodbye(readCloseCode(input));
    else if (type === HELLO && !this.greeted) {
      this.greeted = true;
      shakeHands(core, this, input);
    } else if (type === INPUT && player) {
      const ack = readAck(input, player.viewer.acks.sent);
      player.viewer.receiveAck(ack);
      player.inputs.receive(input, ack.tick);
    } else if (type === REQUEST && player) {
      if (this.allowance.requests.allows(core.tick, 1)) core.requests.add(player, input);
      else this.exceed("maxRequestsPerSecond");
    } else throw new WireError(`a message of type ${type} is out of place`);
  }

  /** The words are the server's own, so that a client cannot write into its logs. */
  private hearGoodbye(code: DisconnectReason["code"]): void {
    const { player } = this;
    this.detach();
    this.link.close();
    if (player) this.core.players.dismiss(player, GOODBYES.find((reason) => reason.code === code) ?? GOODBYES[0]!);
  }

  /** The one to give way when too many wait, so that connections which say nothing cannot keep players out. */
  private longestSilent(): Connection {
    for (const connection of this.core.players.pending) if (!connection.greeted) return connection;
    return this;
  }

  private fail(error: unknown): void {
    this.closed({ code: "lost", message: `The link failed: ${messageOf(error)}` });
    this.link.close();
  }

  private detach(): void {
    this.isOpen = false;
    this.core.players.pending.delete(this);
    if (this.player) this.player.connection = null;
    this.player = null;
  }
}
