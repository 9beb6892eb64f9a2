import type { Client } from "../client/client.js";
import type { StateSource } from "../client/player-parts.js";
import { type ReplayPort, replayPortOf } from "../client/tool-access.js";
import { OLDEST_RECORDED_VERSION, WIRE_VERSION } from "../wire/messages/message-type.js";
import type { Protocol, SchemaTypes } from "../world/schema/protocol.js";
import { endsTooSoon } from "./chunks.js";
import { type Clip, KeptClip } from "./clips/clip.js";
import { ClipReel } from "./clips/clip-reel.js";
import { Contents } from "./contents.js";
import { type Header, SPECTATOR_ID } from "./header.js";
import { RecordingError, damaged, printable } from "./recording-error.js";
import { Reel } from "./reel.js";

/** The controls of a recording that a client is playing. `client.update()` moves it, and `client.close()` ends it. */
export interface Replay {
  /** The seconds from the first state to the last. */
  readonly duration: number;
  /** The seconds since the first state. It stays at `duration` once it gets there. */
  readonly position: number;
  /** False if the file was cut short. */
  readonly isComplete: boolean;
  /** Whether time stands still. Seeking still works. */
  paused: boolean;
  /** Recorded seconds for each real one, from 0 up. It starts at 1. */
  speed: number;
  /** Goes to a position, clamped to the recording, in the next `client.update()`. The RPCs on the way do not run. */
  seek(seconds: number): void;
}

/** After a longer gap between frames, as in a hidden tab, the replay goes on from about where it was. */
const MAX_FRAME_SECONDS = 1;
/** In ticks. Without it, a time that is meant to be a whole tick could fall just short of its state. */
const ROUNDING_SLACK = 1e-6;

/** What feeds the states of a file or a clip to the client. */
type AnyReel = Pick<Reel, keyof Reel>;

/** Moves a recording's time, and has the reel play up to it. */
class ReplayPlayer implements Replay, StateSource {
  paused: boolean = false;
  time: number;
  private rate: number = 1;
  /** Where the next frame seeks to. */
  private target: number | null = null;
  private readonly reel: AnyReel;

  constructor(
    private readonly port: ReplayPort,
    private readonly contents: Pick<Contents, "header" | "duration" | "isComplete">,
    createReel: (isPlaying: () => boolean) => AnyReel,
  ) {
    this.reel = createReel(() => port.plays(this));
    this.time = this.reel.firstTick;
  }

  get bytesRead(): number {
    return this.reel.bytesRead;
  }

  get duration(): number {
    return this.contents.duration;
  }

  get position(): number {
    return ((this.target ?? this.time) - this.reel.firstTick) / this.contents.header.tickRate;
  }

  get isComplete(): boolean {
    return this.contents.isComplete;
  }

  get speed(): number {
    return this.rate;
  }

  set speed(speed: number) {
    if (!(Number.isFinite(speed) && speed >= 0)) {
      throw new RangeError(`speed must be a finite number from 0 up, but is ${speed}. To go back, use seek().`);
    }
    this.rate = speed;
  }

  seek(seconds: number): void {
    if (typeof seconds !== "number" || Number.isNaN(seconds)) {
      throw new RangeError(`seek() needs a number of seconds, but was given ${seconds}.`);
    }
    this.target = this.fit(this.reel.firstTick + seconds * this.contents.header.tickRate);
  }

  start(): void {
    this.port.open(this, () => {
      this.restart();
      this.reel.playTo(this.time, 0);
    });
  }

  runFrame(seconds: number): void {
    const { target, reel } = this;
    this.target = null;
    if (target !== null) this.jump(target);
    else if (!this.paused) {
      this.time = this.fit(
        this.time + Math.min(seconds, MAX_FRAME_SECONDS) * this.contents.header.tickRate * this.rate,
      );
    }
    reel.tickTo(this.time, seconds);
    reel.playTo(this.time, 0);
  }

  private jump(target: number): void {
    const { reel } = this;
    const startsAfresh = target < this.time || reel.hasShortcutTo(target);
    this.time = target;
    if (startsAfresh) this.restart();
    // Going back to the very start is playing again, with the RPCs of the first state.
    reel.playTo(target, target === reel.firstTick ? 0 : target);
  }

  private restart(): void {
    const { tickRate, sendEvery, seed, groups, playerId } = this.contents.header;
    const timing = { tickRate, sendEvery, maxLeadTicks: tickRate, maxRewindTicks: 0, graceMs: 0, heldMs: 0 };
    const parts = this.port.restart({
      ...timing,
      seed,
      groups,
      playerId: playerId ?? SPECTATOR_ID,
      token: new Uint8Array(0),
    });
    if (this.port.plays(this)) this.reel.startNear(this.time, parts);
  }

  private fit(time: number): number {
    const whole = Math.round(time);
    const rounded = Math.abs(time - whole) < ROUNDING_SLACK ? whole : time;
    return Math.min(Math.max(rounded, this.reel.firstTick), this.reel.lastTick);
  }
}

function checkMatch({ wireVersion, schemaHash, classHashes, groups }: Header, protocol: Protocol): void {
  if (wireVersion < OLDEST_RECORDED_VERSION || wireVersion > WIRE_VERSION) {
    throw new RecordingError(
      "version",
      `The recording has wire version ${wireVersion}, and this netgen has ${WIRE_VERSION}. Update netgen.`,
    );
  }
  if (schemaHash !== protocol.hash) {
    const names = protocol.entities.filter((type) => !classHashes.includes(type.hash)).map((type) => type.name);
    throw new RecordingError(
      "schema",
      `The recording has schema ${printable(schemaHash)} and the client ${protocol.hash}. ` +
        (names.length > 0 ? `The recording has no match for: ${names.join(", ")}. ` : "") +
        "Play it with the build of the game that made it.",
    );
  }
  if (groups.length !== protocol.groups.length) throw damaged("its header has the wrong number of sync groups");
}

function openFile(port: ReplayPort, file: Uint8Array | ArrayBuffer): ReplayPlayer {
  const contents = new Contents(ArrayBuffer.isView(file) ? file : new Uint8Array(file));
  const { header, opening } = contents;
  checkMatch(header, port.protocol);
  if (!opening) throw endsTooSoon();
  return new ReplayPlayer(port, contents, (isPlaying) => new Reel(contents, opening, isPlaying));
}

function openClip(port: ReplayPort, clip: KeptClip): ReplayPlayer {
  if (clip.header.schemaHash !== port.protocol.hash) {
    throw new RecordingError("schema", "The clip is of another schema. Play it in a client of the same game.");
  }
  return new ReplayPlayer(port, clip, (isPlaying) => new ClipReel(clip.states, port.kinds, isPlaying));
}

/**
 * Plays a recording or a clip in a client that is not connected. The client has the first state when this returns. `file` must
 * not change while it plays. Throws `RecordingError` for a file that cannot be played.
 */
export function play<S extends SchemaTypes>(client: Client<S>, file: Uint8Array | ArrayBuffer | Clip): Replay {
  const port = replayPortOf(client);
  if (!["idle", "closed"].includes(client.status)) throw new Error(`play: the client is ${client.status} already.`);
  const player = file instanceof KeptClip ? openClip(port, file) : openFile(port, file as Uint8Array | ArrayBuffer);
  player.start();
  const reason = client.disconnectReason;
  if (reason?.code === "protocol")
    throw new RecordingError("damaged", `The recording is unreadable. ${reason.message}`);
  if (reason?.code === "limit") throw new Error(`play: ${reason.message}`, { cause: reason });
  return player;
}
