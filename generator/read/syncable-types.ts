import type { ts } from "ts-morph";
import type { FieldModel, SyncableType, ValueType } from "../model.js";
import type { Lineage } from "./lineage.js";
import { F64, I32 } from "./number-types.js";
import { type Site, inside, typeError } from "./site.js";
import { isAbstract } from "./symbols.js";
import { readValue, readWholeValue } from "./value-types.js";

function timerField(name: string, type: ValueType, initial: number): FieldModel {
  return {
    name,
    type,
    initial,
    to: "all",
    group: null,
    interpolated: false,
    lagCompensated: false,
    rollback: null,
    onChange: null,
  };
}

const TIMER: SyncableType = {
  kind: "syncable",
  name: "SyncTimer",
  declared: null,
  fields: [timerField("startTick", I32, -1), timerField("pausedTick", I32, -1), timerField("seconds", F64, 0)],
  rpcs: [],
};

const KEY_KINDS = new Set([
  "boolean",
  "integer",
  "float",
  "bigint",
  "quantized",
  "angle",
  "string",
  "enum",
  "reference",
]);

function readKey(type: ts.Type, site: Site): ValueType {
  const key = readWholeValue(type, { ...site, options: site.options.nested("key") });
  if (KEY_KINDS.has(key.kind === "nullable" ? key.inner.kind : key.kind)) return key;
  const cure = "Key the map by a number, string, boolean, enum or entity.";
  throw typeError(site, type, "cannot be a key, because a copy of an object is a different key", cure);
}

export function readSyncableType(lineage: Lineage, site: Site): SyncableType {
  const { type, root, classes } = lineage;
  const [node] = classes;
  if (node) site.context.include(node);
  const [first, second] = root!.typeArguments;
  const bindings = new Map([...site.bindings, ...lineage.bindings]);
  const itemSite: Site = { ...inside(site, type), bindings, use: "item", creates: true, isSampled: false };

  switch (root!.name) {
    case "SyncList":
      return { kind: "list", item: readValue(first!, itemSite) };
    case "SyncSet":
      return { kind: "set", item: readValue(first!, itemSite) };
    case "SyncMap":
      return { kind: "map", key: readKey(first!, itemSite), item: readValue(second!, itemSite) };
    case "SyncTimer":
      return TIMER;
  }
  if (!node || isAbstract(node)) {
    throw typeError(site, type, "is abstract", "Declare the field with the concrete class that it holds.");
  }
  const syncable = site.context.syncableOf(lineage, site.unbound, site.isSampled);
  if (syncable) return syncable;
  throw typeError(site, type, "would then hold itself", "Give the syncable a fixed depth.");
}
