import type { Client } from "../../client/client.js";
import { type QueuedState, isEmpty } from "../../client/playback/state-queue.js";
import { type ClipParts, type ClipPort, clipPortOf } from "../../client/tool-access.js";
import { type DecodedEvent, type DecodedState, detachState, stillState } from "../../decoding/decoded-state.js";
import { EDIT, REPLY } from "../../wire/messages/events.js";
import { type Replication, replicationOf } from "../../world/collection-port.js";
import { withDefaults } from "../../world/settings.js";
import { RecordingError } from "../recording-error.js";
import { type Clip, KeptClip } from "./clip.js";
import { FoldedWorld } from "./folded-world.js";
import { presentState } from "./present-state.js";

/** Options of `record` for a client. */
export interface ClipOptions {
  /** How much of the past a clip holds. The default is 10. */
  readonly keepSeconds?: number;
  /** The most memory for the earlier RPCs of one custom syncable. The default is 1 MiB. */
  readonly maxSyncableBytes?: number;
}

/** Keeps the last seconds that a client has received. */
export interface ClipRecorder {
  /** The seconds up to the newest state. Throws `RecordingError` if the client has had no state. */
  clip(): Clip;
  /** Takes no more states. `clip()` still gives the seconds before this call. */
  stop(): void;
}

const DEFAULTS = { keepSeconds: 10, maxSyncableBytes: 1024 * 1024 };

function isStill({ events, changes, isBaseline }: DecodedState): boolean {
  return events.length + changes.length === 0 && !isBaseline;
}

/** The last seconds of one player: the world where they begin, and the states since. */
class RecentStates {
  readonly parts: ClipParts;
  private readonly world: FoldedWorld;
  private readonly states: DecodedState[] = [];
  /** The way from an edit to the client's own collection. It is not in the edit, or a clip would keep the client alive. */
  private readonly originals: WeakMap<DecodedEvent, () => Replication | undefined> = new WeakMap();
  /** Where playback was when the recorder stopped. */
  private stoppedAt: number | null = null;

  constructor(
    private readonly port: ClipPort,
    private readonly settings: typeof DEFAULTS,
  ) {
    const { originals } = this;
    const { protocol, reporter } = port;
    this.parts = port.parts;
    this.world = new FoldedWorld(protocol.entities, settings.maxSyncableBytes, reporter, (edit) =>
      originals.get(edit)!(),
    );
    this.world.fold(presentState(port, (edit, collection) => originals.set(edit, () => collection)));
  }

  private get newest(): number {
    return this.states.at(-1)?.tick ?? this.world.tick;
  }

  /** Takes the states that have arrived, and folds those that are too old. */
  catchUp(): void {
    for (const state of this.parts.queue.states) if (state.tick > this.newest) this.add(state);
    this.foldBefore(this.newest);
  }

  stop(): void {
    this.stoppedAt ??= this.parts.queue.tick;
  }

  private foldBefore(end: number): void {
    const { world, states } = this;
    const { queue, welcome } = this.parts;
    const oldest = end - this.settings.keepSeconds * welcome.tickRate;
    // Only a state that the client has played is known to be sound, and has entities with collections.
    while (states[0] && (world.tick || states[0].tick) < oldest && states[0].tick <= queue.applied) {
      world.fold(states.shift()!);
    }
  }

  toClip(): Clip {
    const { world } = this;
    const { tickRate, sendEvery, seed, groups, playerId } = this.parts.welcome;
    // In a silence, playback is ahead of the newest state.
    const silent = this.stillStatesUpTo(this.stoppedAt ?? this.parts.queue.tick);
    if (silent.length > 0) this.foldBefore(silent.at(-1)!.tick);
    const states = [...this.states, ...silent];
    if (world.tick > 0) {
      // Those that are too old are left out and not folded, since a state that is late may still take their place.
      const oldest = (states.at(-1)?.tick ?? 0) - this.settings.keepSeconds * tickRate;
      let start = world.tick;
      while (start < oldest && isStill(states[0]!)) start = states.shift()!.tick;
      states.unshift(world.toState(start));
    }
    return new KeptClip(this.port.protocol.hash, { tickRate, sendEvery, seed, groups, playerId }, states);
  }

  /** The states after the newest, in which nothing has changed. With them a clip can start and end at any tick. */
  private stillStatesUpTo(last: number): DecodedState[] {
    const { newest } = this;
    const { sendEvery } = this.parts.welcome;
    return Array.from({ length: (last - newest) / sendEvery }, (_, i) => stillState(newest + (i + 1) * sendEvery));
  }

  private add(state: QueuedState): void {
    if (isEmpty(state)) return void this.states.push(...this.stillStatesUpTo(state.tick));
    // Replies answer this client's requests, and no other's.
    const events = state.events.filter(({ kind }) => kind !== REPLY);
    const kept = detachState({ ...state, events }, this.parts.entities.store.rows);
    this.states.push(kept);
    for (const [position, { kind, track, index }] of events.entries()) {
      if (kind !== EDIT) continue;
      this.originals.set(kept.events[position]!, () => {
        const syncable = track!.replica?.syncables[index!];
        return syncable && replicationOf(syncable);
      });
    }
  }
}

export function recordClient(client: Client, options: ClipOptions): ClipRecorder {
  const settings = withDefaults("options", DEFAULTS, options);
  if (settings.keepSeconds === 0 || settings.keepSeconds === Infinity) {
    throw new RangeError(`options.keepSeconds must be finite and above 0, but is ${settings.keepSeconds}.`);
  }
  const port = clipPortOf(client);
  if (port.isReplay) throw new Error("record: this client plays a recording. Pass the one that is in the game.");
  let recent: RecentStates | null = null;
  const stopListening = port.listen(() => {
    if (recent?.parts !== port.parts) recent = new RecentStates(port, settings);
    recent.catchUp();
  });
  return {
    clip() {
      if (!recent) throw new RecordingError("empty", "clip: the client has had no state yet. Wait for connect().");
      return recent.toClip();
    },
    stop() {
      stopListening();
      recent?.stop();
    },
  };
}
