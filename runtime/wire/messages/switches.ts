/** switches: type, whether the client predicts at all, and for each entity that it has switched: its id and "off" */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";

export const MAX_SWITCHES = 256;

/** What a client has changed about which entities with `predict: "all"` it predicts. */
export interface Switches {
  readonly predicts: boolean;
  readonly entities: readonly (readonly [id: number, isOff: boolean])[];
}

export function writeSwitches(out: BitWriter, { predicts, entities }: Switches): void {
  out.writeBoolean(predicts);
  out.writeCount(entities.length);
  for (const [id, isOff] of entities) {
    out.writeCount(id);
    out.writeBoolean(isOff);
  }
}

export function readSwitches(input: BitReader): Switches {
  const predicts = input.readBoolean();
  const length = input.readCount(MAX_SWITCHES);
  return { predicts, entities: Array.from({ length }, () => [input.readCount(), input.readBoolean()]) };
}
