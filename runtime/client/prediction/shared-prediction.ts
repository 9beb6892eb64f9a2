import type { FieldInfo } from "../../world/schema/protocol.js";
import { EntityPrediction } from "./entity-prediction.js";

/** For a class with `predict: "all"`, which others predict from rounded values and from the owner's last known input. */
export class SharedPrediction extends EntityPrediction {
  /** Only a controller has one. */
  private readonly relayedInput: FieldInfo | undefined = this.replica.kind.type.fields.find(
    ({ name }) => name === this.replica.kind.type.shared!.inputField,
  );

  /** Gives another player's controller the newest input that has arrived for `tick`, even in a state not yet played. */
  override takeRelayedInput(tick: number): void {
    if (!this.lacksInput(tick, this.history.latest)) return;
    const { replica, store } = this;
    const row = store.capture(replica);
    store.rows.copy(replica.kind.type.codec, replica.track!.history.rowAt(tick), row, ...this.relayedInput!.words);
    store.apply(replica, row, store.captureExact(replica));
  }

  /** Without exact values from the server, the entity has been given rounded ones. Its own for `tick` may be better. */
  override refine(tick: number, confirmed: number): void {
    const { replica, store } = this;
    if (!this.runs || this.owned || tick + 1 < this.validFrom) return;
    const { type, exactRows } = replica.kind;
    const guesses = exactRows.load(store.rows, this.exact.rowAt(tick)).slice();
    const values = store.captureExact(replica);
    type.shared!.refine(values, guesses, store.rows.words, this.history.rowAt(tick), confirmed);
    store.apply(replica, confirmed, values);
  }

  override holds(tick: number, last: number): boolean {
    if (!super.holds(tick, last)) return false;
    for (let each = tick; each <= last; each++) if (this.lacksInput(each, this.history.rowAt(each))) return false;
    return true;
  }

  private lacksInput(tick: number, row: number): boolean {
    const { relayedInput, replica } = this;
    if (!relayedInput || !this.runs || this.owned) return false;
    const arrived = replica.track!.history.rowAt(tick);
    return !this.store.rows.equal(replica.kind.type.codec, row, arrived, ...relayedInput.words);
  }
}
