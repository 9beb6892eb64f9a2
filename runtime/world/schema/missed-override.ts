import type { ConcreteClass } from "../entity.js";
import { prototypesOf } from "../identity.js";

type Methods = Record<string, unknown>;

/**
 * A replacement stands in for one class, so the schema's subclasses of that class run the schema's own methods, which
 * may be stubs. Describes each method for which that is so.
 */
export function missedOverrides(
  type: { readonly name: string; readonly class: { readonly prototype: unknown } },
  gameClass: ConcreteClass,
  replaced: ReadonlyMap<object, ConcreteClass>,
): string[] {
  const own = type.class.prototype as Methods;
  const missed: string[] = [];
  for (const [original, replacement] of replaced as ReadonlyMap<ConcreteClass, ConcreteClass>) {
    if (!(own instanceof original)) continue;
    const below = (prototype: object): Methods[] =>
      [prototype, ...prototypesOf(prototype)].filter((each) => each instanceof original) as never;
    for (const added of below(replacement.prototype as object)) {
      for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(added))) {
        const method = name !== "constructor" && typeof value === "function" && (original.prototype as Methods)[name];
        if (!method || (gameClass.prototype as Methods)[name] !== own[name]) continue;
        const passesOn = (each: Methods): unknown =>
          each[name] === method ||
          String(each[name])
            .match(/super\.[\w$]+/g)
            ?.includes(`super.${name}`);
        const message =
          `${type.name} runs ${original.name}.${name}, and not ${replacement.name}.${name}. ` +
          `Override it in a replacement of ${type.name} too, or move the code to the schema.`;
        if (below(own).every(passesOn)) missed.push(message);
      }
    }
  }
  return missed;
}
