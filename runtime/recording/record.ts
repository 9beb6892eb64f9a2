import type { Batch, Tap } from "../server/replicator.js";
import type { ServerCore } from "../server/server-core.js";
import { ServerPlayer } from "../server/server-player.js";
import { type Server, serverCoreOf } from "../server/server.js";
import { WIRE_VERSION } from "../wire/messages/message-type.js";
import type { Player } from "../world/authority.js";
import { messageOf } from "../world/errors.js";
import type { SchemaTypes } from "../world/schema/protocol.js";
import { withDefaults } from "../world/settings.js";
import { COSTS, END, HEADER, KEYFRAME, OPENING, STATE, writeChunk, writePreamble } from "./chunks.js";
import { SPECTATOR_ID, writeHeader } from "./header.js";
import { Ledger } from "./ledger.js";
import { Outlet, type RecordingSink } from "./outlet.js";
import { Witness } from "./witness.js";

/** Options of `record`. */
export interface RecordOptions {
  /** Whose states to record. The default is a spectator, who owns nothing and has no interest limit. */
  readonly player?: Player<unknown>;
  /** The time between keyframes, which is the most that a seek has to play through. The default is 10. */
  readonly keyframeSeconds?: number;
  /** With more bytes than this waiting in the sink, the recording fails. The default is 16 MiB. */
  readonly maxBufferedBytes?: number;
  /** Whether to store what each field and RPC costs, for `netgen inspect`. The default is true. */
  readonly measure?: boolean;
}

/** A recording that a server is writing. */
export interface Recording {
  /** False once it has been stopped, has failed, or its player has left. */
  readonly isActive: boolean;
  /** Why it failed, or null. The server's `"error"` event tells of it too. */
  readonly error: Error | null;
  /** How much the sink has been given. */
  readonly bytesWritten: number;
  /** Writes the end of the file. The sink stays open. */
  stop(): void;
}

const DEFAULTS = { keyframeSeconds: 10, maxBufferedBytes: 16 * 1024 * 1024 };

class Tape implements Recording, Tap {
  isActive: boolean = true;
  error: Error | null = null;
  private readonly witness: Witness;
  private readonly ledger: Ledger | null;
  private readonly outlet: Outlet;
  private readonly keyframeTicks: number;
  /** The ticks of the newest keyframe, costs and delta. All are 0 before the opening. */
  private keyframeAt: number = 0;
  private costsAt: number = 0;
  private deltaAt: number = 0;
  /** From step 6 to step 7, if a delta is due. */
  private due: { readonly tick: number; readonly keyframe: Uint8Array | null } | null = null;

  constructor(
    private readonly core: ServerCore,
    private readonly player: ServerPlayer,
    sink: RecordingSink,
    { player: _player, measure = true, ...numbers }: RecordOptions,
  ) {
    const { keyframeSeconds, maxBufferedBytes } = withDefaults("options", DEFAULTS, numbers);
    this.keyframeTicks = keyframeSeconds * core.settings.tickRate;
    this.witness = new Witness(core, player);
    this.ledger = measure ? new Ledger(core, this.witness.scope) : null;
    this.outlet = new Outlet(sink, maxBufferedBytes, (error) => this.fail(error));
    core.replicator.taps = [...core.replicator.taps, this];
    this.attempt(() => this.writeStart());
  }

  get bytesWritten(): number {
    return this.outlet.bytesWritten;
  }

  get oldestBase(): number {
    return this.witness.older;
  }

  stop(): void {
    this.attempt(() => {
      this.writeCosts();
      this.write(writeChunk(END, []));
      this.detach();
    });
  }

  collect(batch: Batch): void {
    if (this.player.hasLeft) return this.stop();
    this.attempt(() => {
      const { witness } = this;
      const { tick } = batch;
      if (this.keyframeAt === 0) return this.writeOpening(batch);
      witness.collect(batch);
      this.due = {
        tick,
        keyframe: tick - this.keyframeAt >= this.keyframeTicks ? witness.composeBaseline(tick) : null,
      };
    });
  }

  send(): void {
    const { due } = this;
    this.due = null;
    if (due) this.attempt(() => this.writeState(due.tick, due.keyframe));
  }

  private writeStart(): void {
    const { protocol, settings } = this.core;
    const { tickRate, sendEvery, seed, groups } = settings;
    const header = writeHeader({
      wireVersion: WIRE_VERSION,
      schemaHash: protocol.hash,
      classHashes: protocol.entities.map((type) => type.hash),
      tickRate,
      sendEvery,
      seed,
      groups,
      playerId: this.player.id === SPECTATOR_ID ? null : this.player.id,
      accounts: this.ledger?.accounts.names ?? [],
    });
    this.write(writePreamble());
    this.write(writeChunk(HEADER, [], header));
  }

  private writeOpening(batch: Batch): void {
    const { tick, calls, message } = this.witness.open(batch);
    this.keyframeAt = this.costsAt = this.deltaAt = tick;
    this.ledger?.open();
    this.write(writeChunk(OPENING, [tick, calls], message));
  }

  private writeState(tick: number, keyframe: Uint8Array | null): void {
    const { answers, message } = this.witness.composeDelta(tick, keyframe !== null);
    this.ledger?.measure(message, tick);
    this.deltaAt = tick;
    this.write(writeChunk(STATE, [answers], message));
    if (keyframe) {
      this.keyframeAt = tick;
      this.write(writeChunk(KEYFRAME, [], keyframe));
    }
    // Once a second, so that a crash leaves little unmeasured.
    if (tick - this.costsAt >= this.core.settings.tickRate) this.writeCosts();
  }

  private writeCosts(): void {
    if (!this.ledger || this.costsAt === this.deltaAt) return;
    this.costsAt = this.deltaAt;
    this.write(writeChunk(COSTS, this.ledger.accounts.take()));
  }

  /** Game code may stop the recording in the middle of a state, from `onSyncRequested` or from the sink. */
  private write(bytes: Uint8Array): void {
    if (this.isActive) this.outlet.write(bytes);
  }

  private attempt(action: () => void): void {
    try {
      if (this.isActive) action();
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(cause: unknown): void {
    if (this.error) return;
    this.error = new Error(`The recording has failed: ${messageOf(cause)}`, { cause });
    this.detach();
    this.core.reporter.report("A recording", null, cause);
  }

  private detach(): void {
    const { replicator } = this.core;
    this.isActive = false;
    replicator.taps = replicator.taps.filter((tap) => tap !== this);
  }
}

/** Writes what a spectator or one player would receive to `sink`, from the next state until `stop()`. */
export function record<S extends SchemaTypes, Data>(
  server: Server<S, Data>,
  sink: RecordingSink,
  options: RecordOptions = {},
): Recording {
  const core = serverCoreOf(server);
  if (typeof sink?.write !== "function") throw new TypeError("record: the sink must have a write(bytes) method.");
  const player = options.player ?? new ServerPlayer(core, SPECTATOR_ID, undefined, new Uint8Array(0));
  if (!(player instanceof ServerPlayer) || player.core !== core) {
    throw new Error("record: this is not a player of this server.");
  }
  if (player.hasLeft) throw new Error(`record: player ${player.id} has left.`);
  return new Tape(core, player, sink, options);
}
