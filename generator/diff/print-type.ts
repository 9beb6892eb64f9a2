import type { AnyType } from "../../runtime/description/types.js";
import { wordsOfEnum } from "../../runtime/saves/enums.js";
import type { PlainDefinition } from "../../runtime/world/schema/description.js";

function printInteger(min: number, max: number): string {
  const bits = Math.log2(max - min + 1);
  const sign = min === 0 ? "u" : min === -max - 1 ? "i" : "";
  return sign && [8, 16, 32].includes(bits) ? `${sign}${bits}` : `integer (${min} to ${max})`;
}

function atMost(name: string, limit: number | undefined): string {
  return limit === undefined ? name : `${name} (at most ${limit})`;
}

/** Close to how a schema spells it. Plain data goes by its label, unless `inFull` is set. */
export function printType(type: AnyType, inFull: boolean = false, named: readonly PlainDefinition[] = []): string {
  const print = (part: AnyType): string => printType(part, inFull, named);
  switch (type.kind) {
    case "integer":
      return printInteger(type.min, type.max);
    case "float":
      return `f${type.bits}${(type.min ?? type.max) === undefined ? "" : ` (${type.min ?? "any"} to ${type.max ?? "any"})`}`;
    case "quantized":
      return `number (${type.min} to ${type.max} by ${type.step})`;
    case "angle":
    case "quaternion":
      return `${type.kind} (${type.bits} bits)`;
    case "string":
    case "bytes":
      return atMost(type.kind, type.maxLength);
    case "enum":
      return (type.names ? wordsOfEnum(type) : type.values.map((value) => JSON.stringify(value))).join(" | ");
    case "reference":
      return [...type.classes, ...(type.optional ? ["null"] : [])].join(" | ");
    case "nullable":
    case "optional":
      return `${print(type.inner)} | ${type.kind === "nullable" ? "null" : "undefined"}`;
    case "struct":
    case "syncable":
      return type.name;
    case "object":
      return `{ ${(type.members ?? []).map((member) => `${member.name}: ${print(member.type)}`).join(", ")} }`;
    case "tuple":
      return `[${type.items.map(print).join(", ")}]`;
    case "union":
      return type.variants.map(print).join(" | ");
    case "array":
      return atMost(`Array<${print(type.item)}>`, type.maxItems);
    case "list":
      return "form" in type
        ? atMost(`${type.form}<${print(type.item)}>`, type.maxItems)
        : `SyncList<${print(type.item)}>`;
    case "set":
      return `SyncSet<${print(type.item)}>`;
    case "map":
      return `SyncMap<${print(type.key)}, ${print(type.item)}>`;
    case "timer":
      return "SyncTimer";
    case "named":
      return named[type.index]!.label.replaceAll("<ArrayBufferLike>", "");
    case "plain": {
      // The members of a struct are compared under its own name.
      const own = inFull ? (type.types ?? []).filter((each) => !(each.kind === "object" && each.class)) : [];
      return [type.root, ...own].map((part) => printType(part, inFull, type.types)).join("; ");
    }
    default:
      return type.kind;
  }
}
