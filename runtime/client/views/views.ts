import type { Rows } from "../../store/rows.js";
import type { ViewTime } from "../../wire/messages/view-time.js";
import type { ViewCodec } from "../../world/schema/protocol.js";
import { timelineAt } from "../../world/simulation/held-timeline.js";
import { type Blend, blendAt, timeOf } from "../../world/simulation/rewind.js";
import type { PredictedTime } from "../clocks/clocks.js";
import type { ClientReplica } from "../entities/client-replica.js";
import type { EntityParts } from "../entities/entity-parts.js";
import type { PlaybackPosition, Track } from "../entities/track.js";
import { Handover } from "./handover.js";
import { Motion } from "./motion.js";
import { blendSamples } from "./view-offset.js";

/** The view of an entity that has no interpolated field. */
export const EMPTY_VIEW = Object.freeze({});
/** A handover takes twice the time between the clocks, so that what moves steadily is never drawn going back. */
const HANDOVER_GAPS = 2;
const MIN_HANDOVER_SECONDS = 0.2;

/** What is drawn of each entity. */
export class Views {
  private readonly samples: Float64Array;
  private readonly blend: Blend = { from: 0, to: 0, fraction: 0.5 };
  /**
   * The last fractions for predicted and for other entities. An engine boxes a double to pass it to a function that it
   * has not inlined. The null makes this array hold them boxed already, so that happens once a frame.
   */
  private readonly fractions: (number | null)[] = [0, 0, null];
  private readonly handovers: Map<ClientReplica, Handover> = new Map();
  private readonly motions: Map<ClientReplica, Motion> = new Map();
  private readonly rows: Rows;
  private readonly position: PlaybackPosition;

  constructor(
    { kinds, store, position }: EntityParts,
    private readonly predictedTime: PredictedTime,
    private readonly tickRate: number,
  ) {
    this.rows = store.rows;
    this.position = position;
    this.samples = new Float64Array(2 * Math.max(0, ...kinds.all.map((kind) => kind.type.view?.parts.length ?? 0)));
  }

  of(replica: ClientReplica): object {
    const codec = replica.kind.type.view;
    if (!codec) return EMPTY_VIEW;
    const slot = this.sample(replica, codec);
    if (this.handovers.size > 0) this.handoverOf(replica)?.applyTo(this.samples, codec.parts.length);
    codec.blend((replica.view ??= codec.create()), this.samples, this.fractions[slot]!);
    return replica.view;
  }

  /** Until `removeMotion`, the entity is drawn from the samples that prediction gives the result. */
  addMotion(replica: ClientReplica, isWritten: ((field: number) => boolean) | null): Motion {
    const motion = new Motion(replica.kind.type.view!, replica.entity, isWritten);
    this.motions.set(replica, motion);
    return motion;
  }

  removeMotion(replica: ClientReplica): void {
    this.motions.delete(replica);
  }

  /** Notes what is drawn of an entity that is about to change clocks. */
  startHandover(replica: ClientReplica): void {
    const { track } = replica;
    const codec = replica.kind.type.view;
    if (!codec || !track) return;
    const { from } = this.position.view;
    const seconds = Math.max((HANDOVER_GAPS * (this.predictedTime.tick - from)) / this.tickRate, MIN_HANDOVER_SECONDS);
    const before = this.blended(replica, this.handoverOf(replica));
    // Under a budget, what is drawn can be from before a teleport that was played long ago.
    const since = Math.min(from, track.history.stampOf(track.history.rowAt(from)));
    this.handovers.set(replica, new Handover(codec, before, since, seconds));
  }

  /** Runs when every entity has the values of its clock. `seconds` have passed since the last time. */
  advanceHandovers(seconds: number): void {
    if (this.handovers.size === 0) return;
    for (const [replica, handover] of this.handovers) {
      if (!this.handoverOf(replica)) this.handovers.delete(replica);
      else if (handover.before) handover.settle(this.blended(replica));
      else if (!handover.fade(seconds)) this.handovers.delete(replica);
    }
  }

  /** A teleport ends it. */
  private handoverOf(replica: ClientReplica): Handover | undefined {
    const { track } = replica;
    const handover = this.handovers.get(replica);
    return handover && track && !crossesJump(track, handover.since, this.position.applied) ? handover : undefined;
  }

  private blended(replica: ClientReplica, handover?: Handover): Float64Array {
    const codec = replica.kind.type.view!;
    const out = new Float64Array(codec.parts.length);
    const slot = this.sample(replica, codec);
    handover?.applyTo(this.samples, out.length);
    blendSamples(codec, this.samples, this.fractions[slot]!, out);
    return out;
  }

  /** Fills `samples`, and returns which of `fractions` lies between them. */
  private sample(replica: ClientReplica, codec: ViewCodec): number {
    const { rows, position, predictedTime, samples, fractions } = this;
    const { track } = replica;
    const motion = replica.predicted && this.motions.get(replica);
    const size = codec.parts.length;
    const slot = replica.predicted === "updates" ? 0 : 1;
    let fraction = predictedTime.fraction;
    if (slot === 1 && track) {
      const blend = blendOf(track, position.view, this.blend);
      let { from, to } = blend;
      // A jump is drawn when its fields are applied. A budget can hold those back until long after its own state.
      if (jumpsAfter(track, position.applied, to)) from = to = track.history.rowAt(position.applied);
      fraction = crossesJump(track, position.view.from, position.view.to) ? 0 : blend.fraction;
      codec.sampleRow(rows, from, samples, 0);
      codec.sampleRow(rows, to, samples, size);
    } else if (!motion) {
      codec.sampleEntity(replica.entity, samples, 0);
      samples.copyWithin(size, 0, size);
    }
    motion?.copyTo(samples, predictedTime);
    if (fractions[slot] !== fraction) fractions[slot] = fraction;
    return slot;
  }
}

/** The two versions that a view shows of an entity. */
export function blendOf(track: Track, view: ViewTime, out: Blend): Blend {
  const { history, appearedAt, held } = track;
  if (!timelineAt(held, view.from)) return blendAt(history, appearedAt, view, out);
  if (!timelineAt(held, view.to)?.blendUpdates(history, timeOf(view), out)) blendAt(history, appearedAt, view, out);
  // A budget can hold the new position back until long after the teleport's own state.
  if (crossesJump(track, history.stampOf(out.from), history.stampOf(out.to))) out.from = out.to;
  return out;
}

/** Whether a jump lies between the version that holds at `tick` and a later `row`. */
function jumpsAfter(track: Track, tick: number, row: number): boolean {
  const { history } = track;
  return track.jumps.length > 0 && crossesJump(track, history.stampOf(history.rowAt(tick)), history.stampOf(row));
}

export function crossesJump({ jumps }: Track, from: number, to: number): boolean {
  for (let i = 0; i < jumps.length; i++) if (jumps[i]! > from && jumps[i]! <= to) return true;
  return false;
}
