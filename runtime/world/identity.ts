/**
 * A framework's reactive proxy wraps each object that is read through it, and netgen compares its own by identity. A
 * function passes through a proxy as it is. So each public object reaches its inside through a function.
 */

/** Holds a function that gives an entity's replica. It is registered, so that a second netgen knows an entity too. */
export const REPLICA: unique symbol = Symbol.for("netgen.replica");
const SELF: unique symbol = Symbol.for("netgen.self");
const TOOLS: unique symbol = Symbol.for("netgen.tools");

interface Wrappable<T> {
  readonly [REPLICA]?: (() => { readonly entity: T }) | null;
  readonly [SELF]?: () => T;
}

/** The entity or the world behind a proxy. Any other value comes back as it is. */
export function unwrap<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  const wrappable = value as Wrappable<T>;
  return wrappable[REPLICA]?.().entity ?? wrappable[SELF]?.() ?? value;
}

/** Makes an object's methods run on the object itself when they are called on a proxy. A setter must call `unwrap`. */
export function bindMethods(object: object): void {
  define(object, SELF, () => object);
  for (const prototype of prototypesOf(object)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof value !== "function" || name === "constructor" || Object.hasOwn(object, name)) continue;
      define(object, name, (value as () => unknown).bind(object));
    }
  }
}

/** A world hands out what netgen's own add-ons may use of it. Nothing else of its inside can be reached. */
export function offerTools<Tools>(world: object, tools: Tools): void {
  define(world, TOOLS, () => tools);
}

/** For `server/tools.ts` and `client/tool-access.ts`, which know what their side offers. */
export function toolsOf<Tools>(world: object): Tools {
  return (world as { [TOOLS](): Tools })[TOOLS]();
}

/** What an object inherits from, nearest first and without `Object.prototype`. */
export function prototypesOf(object: object): object[] {
  const prototype = Object.getPrototypeOf(object) as object | null;
  return prototype && prototype !== Object.prototype ? [prototype, ...prototypesOf(prototype)] : [];
}

/** Adds a property that is not enumerable, as a method of a class is not. */
export function define(target: object, name: PropertyKey, value: unknown): void {
  Object.defineProperty(target, name, { value, writable: true, configurable: true });
}

/** Ends a message about a class that looks right and is not the one that a world knows. */
export function loadedTwice(what: string): string {
  return `${what} was loaded twice. Import it by one path, install one copy, and reload the page after a hot update.`;
}
