/** The flag before a member that has no initializer. Only a server may leave it unset, since a handler trusts its types. */
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";
import { WireError } from "../wire-error.js";
import type { Guard } from "./guard.js";
import { writeFlag } from "./word-codes.js";

export function writeIsSet<T>(out: BitWriter, guard: Guard, place: string, value: T | undefined): value is T {
  if (value === undefined && guard.isToServer) guard.misfit(place, value, "set");
  return writeFlag(out, value !== undefined);
}

export function readIsSet(input: BitReader): boolean {
  const isSet = input.readBoolean();
  if (!isSet && input.untrusted) throw new WireError("a member is not set");
  return isSet;
}
