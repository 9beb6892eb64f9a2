/** The first chunk of a recording, which is JSON. */
import { MAX_TICK_RATE } from "../wire/messages/welcome.js";
import { damaged } from "./recording-error.js";

const ACCOUNT_KINDS = ["field", "rpc", "collection", "overhead"] as const;

/** Something that the bits of deltas are charged to. `owner` is an entity class, or null for the state as a whole. */
export type Account = readonly [owner: string | null, kind: (typeof ACCOUNT_KINDS)[number], name: string];

export interface Header {
  readonly wireVersion: number;
  readonly schemaHash: string;
  readonly tickRate: number;
  readonly sendEvery: number;
  readonly seed: number;
  /** Whether each sync group is on by default. */
  readonly groups: readonly boolean[];
  /** Null for a spectator. */
  readonly playerId: number | null;
  /** Empty if costs were not measured. */
  readonly accounts: readonly Account[];
}

/** A spectator's player id, which no server reaches. 0 would make it the owner of all that nobody owns. */
export const SPECTATOR_ID = 2 ** 31 - 1;

type Check = (value: unknown) => boolean;

export function isWhole(value: unknown, min: number, max: number): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
}

export function isList(value: unknown, isItem: Check): boolean {
  return Array.isArray(value) && value.every(isItem);
}

function isAccount(value: unknown): boolean {
  const [owner, kind, name] = Array.isArray(value) ? (value as unknown[]) : [];
  const isKind = ACCOUNT_KINDS.some((each) => each === kind);
  return (owner === null || typeof owner === "string") && isKind && typeof name === "string";
}

const CHECKS: Record<keyof Header, Check> = {
  wireVersion: (value) => isWhole(value, 1, 0xfff),
  schemaHash: (value) => typeof value === "string",
  tickRate: (value) => isWhole(value, 1, MAX_TICK_RATE),
  sendEvery: (value) => isWhole(value, 1, MAX_TICK_RATE),
  seed: (value) => isWhole(value, -(2 ** 31), 2 ** 31 - 1),
  groups: (value) => isList(value, (on) => typeof on === "boolean"),
  playerId: (value) => value === null || isWhole(value, 1, SPECTATOR_ID),
  accounts: (value) => isList(value, isAccount),
};

export function writeHeader(header: Header): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(header));
}

export function readHeader(bytes: Uint8Array): Header {
  let header: Record<string, unknown> | null;
  try {
    header = JSON.parse(new TextDecoder().decode(bytes)) as typeof header;
  } catch {
    throw damaged("its header is not JSON");
  }
  for (const [name, check] of Object.entries(CHECKS)) {
    if (!check(header?.[name])) throw damaged(`its header has no valid ${name}`);
  }
  return header as unknown as Header;
}
