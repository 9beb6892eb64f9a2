/** Gives an item on a client new values, so that it stays the same object. */
import type { ValueCodec } from "../../wire/values/codecs.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import { PartWriter } from "../../wire/values/parts.js";

const membersByCodec: WeakMap<ValueCodec, Map<object, PropertyKey[]>> = /* @__PURE__ */ new WeakMap();

/** A class's synced members are those that its codec reads. They may be accessors, and the others are the page's own. */
function syncedMembers(codec: ValueCodec, sample: object, prototype: object): PropertyKey[] {
  const known = membersByCodec.get(codec) ?? membersByCodec.set(codec, new Map()).get(codec)!;
  if (!known.has(prototype)) {
    const read = new Set<PropertyKey>();
    const get = (_: object, name: PropertyKey): unknown => {
      const value: unknown = Reflect.get(sample, name);
      if (typeof value !== "function") read.add(name);
      return value;
    };
    codec.write(new PartWriter().start(sample), new Proxy(sample, { get }), SILENT_GUARD);
    known.set(prototype, [...read]);
  }
  return known.get(prototype)!;
}

/** Returns false, and changes nothing, if `target` cannot take the values of `source`. */
export function refill(codec: ValueCodec, target: object, source: object): boolean {
  const prototype = Object.getPrototypeOf(source) as object | null;
  if (Object.getPrototypeOf(target) !== prototype || Object.isFrozen(target)) return false;
  if (Array.isArray(source)) {
    Object.assign(target, source, { length: source.length });
  } else if (ArrayBuffer.isView(source)) {
    if ((target as Uint8Array).byteLength !== source.byteLength) return false;
    (target as Uint8Array).set(source as Uint8Array);
  } else if (source instanceof Map || source instanceof Set) {
    (target as Set<unknown>).clear();
    source.forEach((item, key) => (target instanceof Map ? target.set(key, item) : (target as Set<unknown>).add(item)));
  } else if (!prototype || prototype === Object.prototype) {
    for (const name of Object.keys(target)) Reflect.deleteProperty(target, name);
    Object.defineProperties(target, Object.getOwnPropertyDescriptors(source));
  } else {
    for (const name of syncedMembers(codec, source, prototype)) {
      if (name in source) Reflect.set(target, name, Reflect.get(source, name));
    }
  }
  return true;
}
