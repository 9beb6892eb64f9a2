import type { ConcreteClass } from "../entity.js";
import { prototypesOf } from "../identity.js";

type Methods = Record<string, unknown>;

/**
 * A replacement stands in for one class, so the schema's subclasses of that class run the schema's own methods, which
 * may be stubs. Describes the first method for which that is so.
 */
export function missedOverride(
  type: { readonly name: string; readonly class: { readonly prototype: unknown } },
  gameClass: ConcreteClass,
  replaced: ReadonlyMap<object, ConcreteClass>,
): string | undefined {
  const own = type.class.prototype as Methods;
  for (const [original, replacement] of replaced as ReadonlyMap<ConcreteClass, ConcreteClass>) {
    if (!(own instanceof original)) continue;
    for (const added of [replacement.prototype as object, ...prototypesOf(replacement.prototype as object)]) {
      if (!(added instanceof original)) break;
      for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(added))) {
        const stub = name !== "constructor" && typeof value === "function" && (original.prototype as Methods)[name];
        if (!stub || (gameClass.prototype as Methods)[name] !== own[name]) continue;
        if (own[name] !== stub && !/\bsuper\b/.test(String(own[name]))) continue;
        return (
          `${type.name} runs ${original.name}.${name}, and not ${replacement.name}.${name}. ` +
          `Replace ${type.name} in \`classes\` too, or move the code to the schema.`
        );
      }
    }
  }
  return undefined;
}
