import type { BitReader } from "../../wire/bits/bit-reader.js";
import { readSwitches } from "../../wire/messages/switches.js";
import type { ServerReplica } from "../entities/server-replica.js";

/** Which entities with `predict: "all"` one player's client predicts. */
export class PlayerSwitches {
  private predictsAny: boolean = true;
  private switchedOff: WeakSet<ServerReplica> | null = null;

  constructor(private readonly replicas: ReadonlyMap<number, ServerReplica>) {}

  predicts(replica: ServerReplica): boolean {
    return replica.kind.type.shared !== undefined && this.predictsAny && !this.switchedOff?.has(replica);
  }

  receive(input: BitReader): void {
    const { predicts, entities } = readSwitches(input);
    this.predictsAny = predicts;
    for (const [id, isOff] of entities) {
      // An honest client may name an entity that has just been destroyed.
      const replica = this.replicas.get(id);
      if (!replica?.kind.type.shared) continue;
      if (isOff) (this.switchedOff ??= new WeakSet()).add(replica);
      else this.switchedOff?.delete(replica);
    }
  }

  /** A client names them all again on each link. */
  reset(): void {
    this.predictsAny = true;
    this.switchedOff = null;
  }
}
