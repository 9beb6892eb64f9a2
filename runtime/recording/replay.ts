import type { Client } from "../client/client.js";
import type { StateSource } from "../client/driver.js";
import { type ReplayPort, replayPortOf } from "../client/tool-access.js";
import type { SchemaTypes } from "../world/schema/protocol.js";
import { type Clip, KeptClip } from "./clips/clip.js";
import { Contents } from "./contents.js";
import { FileFootage } from "./file-footage.js";
import type { Footage } from "./footage.js";
import { SPECTATOR_ID } from "./header.js";
import { RecordingError } from "./recording-error.js";
import { Reel } from "./reel.js";

/** Options of `play`. */
export interface PlayOptions {
  /**
   * Mends the values of a recording of another schema. It gets each field, key, item and set of arguments in the form
   * that it has in a save, with a path such as `Hero.bag`. It returns the value to play, or `undefined` to keep it.
   * It runs more than once for a value, and must give the same result each time.
   */
  readonly migrate?: (value: unknown, path: string) => unknown;
}

/** The controls of a recording that a client is playing. `client.update()` moves it, and `client.close()` ends it. */
export interface Replay {
  /** The seconds from the first state to the last. */
  readonly duration: number;
  /** The seconds since the first state. It stays at `duration` once it gets there. */
  readonly position: number;
  /** False if the file was cut short. */
  readonly isComplete: boolean;
  /** The paths of what the recording has and the client's schema has no place for, such as `Hero.mana`. */
  readonly dropped: readonly string[];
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

/** Moves a recording's time, and has the reel play up to it. */
class ReplayPlayer implements Replay, StateSource {
  paused: boolean = false;
  time: number;
  private rate: number = 1;
  /** Where the next frame seeks to. */
  private target: number | null = null;
  private hasHadFrame: boolean = false;
  private readonly reel: Reel;

  constructor(
    private readonly port: ReplayPort,
    private readonly footage: Footage,
  ) {
    this.reel = new Reel(footage, port.kinds, () => port.plays(this));
    this.time = footage.firstTick;
  }

  get bytesRead(): number {
    return this.footage.bytesRead;
  }

  get duration(): number {
    const { firstTick, lastTick, settings } = this.footage;
    return (lastTick - firstTick) / settings.tickRate;
  }

  get position(): number {
    return ((this.target ?? this.time) - this.footage.firstTick) / this.footage.settings.tickRate;
  }

  get isComplete(): boolean {
    return this.footage.isComplete;
  }

  get dropped(): readonly string[] {
    return this.footage.dropped;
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
    this.target = this.fit(this.footage.firstTick + seconds * this.footage.settings.tickRate);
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
    else if (!this.paused) this.advance(seconds);
    this.hasHadFrame = true;
    reel.tickTo(this.time, seconds);
    reel.playTo(this.time, 0);
  }

  private advance(seconds: number): void {
    // A replay that began in a hidden tab, or while the page was loading, is still shown from its start.
    if (seconds > MAX_FRAME_SECONDS && !this.hasHadFrame) return;
    this.time = this.fit(this.time + Math.min(seconds, MAX_FRAME_SECONDS) * this.footage.settings.tickRate * this.rate);
  }

  private jump(target: number): void {
    const { reel } = this;
    const startsAfresh = target < this.time || reel.hasShortcutTo(target);
    this.time = target;
    if (startsAfresh) this.restart();
    // Going back to the very start is playing again, with the RPCs of the first state.
    reel.playTo(target, target === this.footage.firstTick ? 0 : target);
  }

  private restart(): void {
    const { tickRate, sendEvery, seed, groups, playerId } = this.footage.settings;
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
    return Math.min(Math.max(rounded, this.footage.firstTick), this.footage.lastTick);
  }
}

function footageOf(file: Uint8Array | ArrayBuffer | Clip, port: ReplayPort, { migrate }: PlayOptions): Footage {
  if (file instanceof KeptClip) {
    if (file.schemaHash === port.protocol.hash) return file;
    throw new RecordingError("schema", "The clip is of another schema. Play it in a client of the same game.");
  }
  const bytes = ArrayBuffer.isView(file) ? file : new Uint8Array(file as ArrayBuffer);
  return new FileFootage(new Contents(bytes), port, migrate);
}

/**
 * Plays a recording or a clip in a client that is not connected. The client has the first state when this returns. `file` must
 * not change while it plays. Throws `RecordingError` for a file that cannot be played.
 */
export function play<S extends SchemaTypes>(
  client: Client<S>,
  file: Uint8Array | ArrayBuffer | Clip,
  options: PlayOptions = {},
): Replay {
  const port = replayPortOf(client);
  if (!["idle", "closed"].includes(client.status)) throw new Error(`play: the client is ${client.status} already.`);
  const player = new ReplayPlayer(port, footageOf(file, port, options));
  player.start();
  const reason = client.disconnectReason;
  if (reason?.code === "protocol")
    throw new RecordingError("damaged", `The recording is unreadable. ${reason.message}`);
  if (reason?.code === "limit") throw new Error(`play: ${reason.message}`, { cause: reason });
  return player;
}
