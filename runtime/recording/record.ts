import type { Client } from "../client/client.js";
import { publicDescription, schemaLayoutOf } from "../description/protocols.js";
import type { LastState, Receiver } from "../server/encode/broadcast.js";
import type { DeltaSource, NewsSource } from "../server/encode/delta-encoder.js";
import type { Baseline, Feed } from "../server/encode/feed.js";
import type { Server } from "../server/server.js";
import { type RecordingPort, recordingPortOf } from "../server/tools.js";
import { Viewpoint } from "../server/visibility/viewpoint.js";
import { writeEmptyDelta } from "../wire/messages/delta.js";
import { WIRE_VERSION } from "../wire/messages/message-type.js";
import type { Player } from "../world/authority.js";
import { messageOf } from "../world/errors.js";
import type { Unsubscribe } from "../world/listeners.js";
import type { SchemaTypes } from "../world/schema/protocol.js";
import { withDefaults } from "../world/settings.js";
import { COSTS, END, HEADER, KEYFRAME, OPENING, STATE, writeChunk, writePreamble } from "./chunks.js";
import { type ClipOptions, type ClipRecorder, recordClient } from "./clips/clip-recorder.js";
import { SPECTATOR_ID, writeHeader } from "./header.js";
import { Ledger } from "./ledger.js";
import { Outlet, type RecordingSink } from "./outlet.js";
import { writeSchemaChunk } from "./schema-chunk.js";

/** Options of `record`. */
export interface RecordOptions {
  /** Whose states to record. The default is an onlooker, who owns nothing and has no interest limit. */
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
  /** False once it has been stopped, has failed, its player has left or its server has closed. */
  readonly isActive: boolean;
  /** Why it failed, or null. The server's `"error"` event tells of it too. */
  readonly error: Error | null;
  /** How much the sink has been given. */
  readonly bytesWritten: number;
  /** Writes what has happened since the last state, and the end of the file. The sink stays open. */
  stop(): void;
}

const DEFAULTS = { keyframeSeconds: 10, maxBufferedBytes: 16 * 1024 * 1024 };

/** While nothing changes, one state in this time is still written, so that a crash cuts little off the duration. */
const LONGEST_GAP_SECONDS = 10;

/** For a player who has left already. */
const NOTHING_MORE: LastState = { write: () => null };

/** Gets the states as a player on a perfect stream would, and writes them to a sink. */
class Tape implements Recording, Receiver {
  isActive: boolean = true;
  error: Error | null = null;
  readonly feed: Feed;
  private readonly ledger: Ledger | null;
  private readonly outlet: Outlet;
  private readonly keyframeTicks: number;
  /** The ticks of the newest keyframe, costs and delta. All are 0 before the opening. */
  private keyframeAt: number = 0;
  private costsAt: number = 0;
  private deltaAt: number = 0;
  /** The newest state, whether it was written or left out, and the newest in which anything changed. */
  private stateAt: number = 0;
  private changedAt: number = 0;
  /** The sink and `onSyncRequested` may stop the recording while either of these is set. */
  private isInState: boolean = false;
  private isEnding: boolean = false;
  private readonly stopListening: Unsubscribe;

  constructor(
    private readonly server: RecordingPort,
    viewpoint: Viewpoint,
    sink: RecordingSink,
    { player: _player, measure = true, ...numbers }: RecordOptions,
  ) {
    const { settings, broadcast, reporter } = server;
    const { keyframeSeconds, maxBufferedBytes } = withDefaults("options", DEFAULTS, numbers);
    this.keyframeTicks = keyframeSeconds * settings.tickRate;
    this.feed = broadcast.createFeed(viewpoint);
    this.ledger = measure ? new Ledger(schemaLayoutOf(publicDescription(server.protocol)), settings) : null;
    this.outlet = new Outlet(sink, maxBufferedBytes, (error) => this.fail(error));
    this.stopListening = reporter.events.on(
      "leave",
      ({ id }) => void (id === viewpoint.id && this.sendLast(NOTHING_MORE)),
    );
    broadcast.add(this);
    this.attempt(() => this.writeStart(viewpoint.player?.id ?? null));
  }

  get bytesWritten(): number {
    return this.outlet.bytesWritten;
  }

  stop(): void {
    if (this.isActive && !this.server.rewinder.postpones(() => this.stop())) this.server.sendLast([this]);
  }

  sendLast(farewell: LastState): void {
    if (this.isEnding) return;
    this.isEnding = true;
    this.attempt(() => {
      const { stateAt } = this;
      const { sendEvery } = this.server.settings;
      // A gap in a file means that nothing changed, so nothing can follow a state that is still being sent.
      const isUpToDate = this.keyframeAt > 0 && !this.isInState && stateAt === this.server.clock.lastState;
      const delta = isUpToDate && farewell.write(this.feed);
      if (delta) this.writeDelta(stateAt + sendEvery, delta, 0);
      else if (stateAt > this.deltaAt) this.writeDelta(stateAt, writeEmptyDelta(stateAt, sendEvery), 0);
      this.writeCosts();
      this.write(writeChunk(END, []));
      this.detach();
    });
  }

  needsVisitAt(tick: number): number {
    const isDone = this.feed.isIdle && this.stateAt === tick && this.changedAt <= this.costsAt;
    const keyframeAt = this.changedAt > this.keyframeAt ? this.keyframeAt + this.keyframeTicks : Infinity;
    return isDone ? Math.min(keyframeAt, this.deltaAt + LONGEST_GAP_SECONDS * this.server.settings.tickRate) : 0;
  }

  passTo(tick: number): void {
    if (tick > this.stateAt) this.feed.acks.imply((this.stateAt = tick));
  }

  wantsBaseline(tick: number): boolean {
    return this.keyframeAt === 0 || (tick - this.keyframeAt >= this.keyframeTicks && this.changedAt > this.keyframeAt);
  }

  send(tick: number, baseline: Baseline | null, deltas: DeltaSource & NewsSource): void {
    this.isInState = true;
    this.attempt(() => {
      if (this.keyframeAt > 0) this.takeState(tick, deltas, baseline);
      else if (baseline) this.writeOpening(tick, baseline);
    });
    this.isInState = false;
  }

  private writeStart(playerId: number | null): void {
    const { protocol, settings } = this.server;
    const { tickRate, sendEvery, seed, groups } = settings;
    const header = writeHeader({
      wireVersion: WIRE_VERSION,
      schemaHash: protocol.hash,
      tickRate,
      sendEvery,
      seed,
      groups,
      playerId,
      accounts: this.ledger?.accounts.names ?? [],
    });
    this.write(writePreamble());
    this.write(writeChunk(HEADER, [], header));
    this.write(writeSchemaChunk(publicDescription(protocol)));
  }

  private writeOpening(tick: number, { calls, message }: Baseline): void {
    this.keyframeAt = this.costsAt = this.deltaAt = this.stateAt = tick;
    this.feed.noteBaseline(tick);
    this.ledger?.open(message);
    this.write(writeChunk(OPENING, [tick, calls], message));
  }

  private takeState(tick: number, deltas: DeltaSource & NewsSource, keyframe: Baseline | null): void {
    const { feed } = this;
    const { tickRate } = this.server.settings;
    if (deltas.hasNews(feed)) this.changedAt = tick;
    const isNeeded = keyframe || this.changedAt === tick || tick - this.deltaAt >= LONGEST_GAP_SECONDS * tickRate;
    if (isNeeded) this.writeState(tick, deltas.encode(feed, null), keyframe);
    else this.passTo(tick);
    // Once a second, so that a crash leaves little unmeasured.
    if (this.changedAt > this.costsAt && tick - this.costsAt >= tickRate) this.writeCosts();
  }

  private writeState(tick: number, delta: Uint8Array, keyframe: Baseline | null): void {
    const { feed } = this;
    feed.acks.noteDelta(tick, true);
    feed.queue.release(tick);
    this.writeDelta(tick, delta, feed.answerCount);
    if (keyframe) {
      // One who starts from a keyframe has no state before it, so the next delta is coded against that alone.
      feed.noteBaseline(tick);
      this.keyframeAt = tick;
      this.write(writeChunk(KEYFRAME, [], keyframe.message));
    }
  }

  private writeDelta(tick: number, delta: Uint8Array, answerCount: number): void {
    const { sendEvery } = this.server.settings;
    const gap = (tick - this.deltaAt) / sendEvery - 1;
    this.ledger?.measure(delta, tick - sendEvery);
    this.deltaAt = this.stateAt = tick;
    this.write(writeChunk(STATE, [answerCount, gap], delta));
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
    this.server.reporter.report("A recording", null, cause);
  }

  private detach(): void {
    this.isActive = false;
    this.stopListening();
    this.server.broadcast.remove(this);
  }
}

/** Keeps the last seconds that a client receives, for `play` to show in another client. Call it before `connect`. */
export function record<S extends SchemaTypes>(client: Client<S>, options?: ClipOptions): ClipRecorder;
/** Writes what a spectator or one player would receive to `sink`, from the next state until `stop()`. */
export function record<S extends SchemaTypes, Data>(
  server: Server<S, Data>,
  sink: RecordingSink,
  options?: RecordOptions,
): Recording;
export function record(
  world: Client | Server,
  second?: ClipOptions | RecordingSink,
  options: RecordOptions = {},
): ClipRecorder | Recording {
  if (world.server === null) return recordClient(world as Client, (second ?? {}) as ClipOptions);
  return recordServer(world as Server, second as RecordingSink, options);
}

function recordServer(server: Server, sink: RecordingSink, options: RecordOptions): Recording {
  const tools = recordingPortOf(server);
  const { player } = options;
  if (typeof sink?.write !== "function") throw new TypeError("record: the sink must have a write(bytes) method.");
  const session = player && tools.sessions.of(player, "record");
  if (player && !session) throw new Error(`record: player ${player.id} has left.`);
  return new Tape(tools, session?.parts.viewpoint ?? new Viewpoint(SPECTATOR_ID, null), sink, options);
}
