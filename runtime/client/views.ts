import type { ViewTime } from "../wire/messages/input.js";
import { type Blend, allowedView, blendAt } from "../world/simulation/rewind.js";
import type { ClientCore } from "./client-core.js";
import type { ClientReplica } from "./client-replica.js";
import type { Track } from "./track.js";

const EMPTY_VIEW = Object.freeze({});

/** What is drawn of each entity, now and at the moment of a predicted shot. */
export class Views {
  private readonly samples: Float64Array;
  private readonly blend: Blend = { from: 0, to: 0, fraction: 0.5 };
  /**
   * The last fractions for owned and for other entities. An engine boxes a double to pass it to a function that it
   * has not inlined. The null makes this array hold them boxed already, so that happens once a frame.
   */
  private readonly fractions: (number | null)[] = [0, 0, null];

  constructor(private readonly core: ClientCore) {
    this.samples = new Float64Array(
      2 * Math.max(0, ...core.kinds.all.map((kind) => kind.type.view?.parts.length ?? 0)),
    );
  }

  of(replica: ClientReplica): object {
    const { rows, playback, prediction } = this.core;
    const { samples, fractions } = this;
    const { track, forecast } = replica;
    const codec = replica.kind.type.view;
    if (!codec) return EMPTY_VIEW;
    const size = codec.parts.length;
    const slot = forecast?.motion ? 0 : 1;
    let fraction = prediction.fraction;
    if (forecast?.motion) forecast.motion.copyTo(samples);
    else if (track) {
      const blend = this.blendOf(track, playback.view);
      const { from, to } = blend;
      fraction = crossesJump(track, playback.view.from, playback.view.to) ? 0 : blend.fraction;
      codec.sampleRow(rows, from, samples, 0);
      codec.sampleRow(rows, to, samples, size);
    } else {
      codec.sampleEntity(replica.entity, samples, 0);
      samples.copyWithin(size, 0, size);
    }
    if (fractions[slot] !== fraction) fractions[slot] = fraction;
    codec.blend((replica.view ??= codec.create()), samples, fractions[slot]!);
    return replica.view;
  }

  /** The client's side of lag compensation: others' entities go where the input that is being simulated saw them. */
  compensate<T>(action: () => T): T {
    const { inputs, playback, prediction, registry, rewinder, tick, reader, welcome, playerId } = this.core;
    const view = allowedView(prediction.running ? inputs.view : playback.view, tick, reader.newest, welcome);
    const pastOf = ({ track, kind, ownerId }: ClientReplica): Blend | null => {
      if (!track || !kind.type.rewind || ownerId === playerId) return null;
      const blend = this.blendOf(track, view);
      if (crossesJump(track, view.from, view.to)) blend.from = blend.to;
      return blend;
    };
    return rewinder.run(registry.byId.values(), pastOf, action);
  }

  private blendOf(track: Track, view: ViewTime): Blend {
    const { history, appearedAt, pace } = track;
    if (!pace) return blendAt(history, appearedAt, view, this.blend);
    const blend = pace.blendAt(history, appearedAt, view, this.blend);
    // A budget can hold the new position back until long after the teleport's own state.
    if (crossesJump(track, history.stampOf(blend.from), history.stampOf(blend.to))) blend.from = blend.to;
    return blend;
  }
}

function crossesJump({ jumps }: Track, from: number, to: number): boolean {
  for (let i = 0; i < jumps.length; i++) if (jumps[i]! > from && jumps[i]! <= to) return true;
  return false;
}
