/**
 * A schema as recording format 1 knew it. Such a file has no layout, so `play` must find one in the client. Pages carry
 * this, so it is as short as it can be, and only `netgen/recording` has the code that makes a layout of it. It is frozen.
 */
export type FormatOneSchema = readonly [hash: string, classes: readonly (readonly [name: string, ...Members])[]];

export type Members = readonly [fields: readonly Field[], rpcs: readonly Rpc[]];

export type Field = readonly [
  name: string,
  type: Value | Syncable,
  roles?: number,
  group?: string | null,
  rollback?: "always" | "never" | null,
];

export type Rpc = readonly [name: string, parameters: readonly Member[]];

export type Member = readonly [name: string, type: Value];

export type Syncable =
  | readonly [kind: "list" | "set", item: Value]
  | readonly [kind: "map", item: Value, key: Value]
  | readonly [kind: "timer"]
  | readonly [kind: "syncable", ...Members];

/** `initial` is the default before it is clamped or rounded. */
export type Value =
  | readonly [kind: "boolean", initial: boolean]
  | readonly [kind: "bigint", initial: string]
  | readonly [kind: "string", initial: string]
  | readonly [kind: "integer", initial: number, min: number, max: number, interpolated: boolean]
  | readonly [kind: "quantized", initial: number, min: number, max: number, step: number]
  | readonly [kind: "float", initial: number, bits: 32 | 64, min?: number, max?: number]
  | readonly [kind: "angle", initial: number, bits: number]
  | readonly [kind: "quaternion", initial: readonly number[], bits: number]
  | readonly [kind: "bytes"]
  | readonly [kind: "enum", initialIndex: number, values: readonly (string | number | boolean)[]]
  | readonly [kind: "reference", optional: boolean]
  | readonly [kind: "nullable" | "optional", startsPresent: boolean, inner: Value]
  | readonly [kind: "object", members: readonly Member[]]
  | readonly [kind: "tuple", items: readonly Value[]]
  | readonly [kind: "array", item: Value, maxItems: number];
