import type { Protocol } from "./schema/protocol.js";

/** Fills in defaults, and refuses unknown names and values that are not numbers of at least zero. */
export function withDefaults<T extends Record<keyof T, number>>(place: string, defaults: T, given?: Partial<T>): T {
  const result = { ...defaults };
  for (const [name, value] of Object.entries(given ?? {})) {
    if (!Object.hasOwn(defaults, name)) {
      throw new Error(`${place}.${name} is not a setting. The settings are ${Object.keys(defaults).join(", ")}.`);
    }
    if (value === undefined) continue;
    if (typeof value !== "number" || !(value >= 0)) {
      throw new RangeError(`${place}.${name} must be a number of at least 0, but is ${String(value)}.`);
    }
    Object.assign(result, { [name]: value });
  }
  return result;
}

export function groupIndex(protocol: Protocol, name: string): number {
  const index = protocol.groups.indexOf(name);
  if (index >= 0) return index;
  throw new Error(`There is no sync group "${name}". The schema has: ${protocol.groups.join(", ") || "none"}.`);
}
