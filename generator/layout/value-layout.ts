import type { Code, MemberLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import { isPair } from "../../runtime/wire/layout/leaves.js";
import type { Constant, FieldModel, NamedType, ValueType } from "../model.js";
import { layOutPlain } from "./plain-layout.js";
import { layOutScalar, wordCode } from "./scalar-layout.js";
import { sentType } from "./unset.js";

export function partOf(constant: Constant, key: string | number): Constant {
  if (typeof constant !== "object" || constant === null || !Object.hasOwn(constant, key)) return undefined;
  return (constant as Record<string | number, Constant>)[key];
}

/** `outer`, with what it leaves undefined taken from `inner`. */
export function overlay(outer: Constant, inner: Constant): Constant {
  if (outer === undefined) return inner;
  if (typeof outer !== "object" || typeof inner !== "object" || outer === null || inner === null) return outer;
  const keys = Object.keys({ ...inner, ...outer });
  return Object.fromEntries(keys.map((key) => [key, overlay(partOf(outer, key), partOf(inner, key))]));
}

/** Lays out values one after another, and gives out their words in order. */
export class ValueLayouts {
  size: number = 0;

  /**
   * Outside a row, a struct is coded against its own defaults, whatever its holder's initializer says. Only an entity's
   * row is updated in place, and so needs ids for the items of its lists.
   */
  constructor(private readonly where: "entity" | "input" | "payload") {}

  add(type: ValueType, initial?: Constant, interpolated: boolean = false): ValueLayout {
    switch (type.kind) {
      case "struct": {
        const given = this.where === "payload" ? undefined : initial;
        const member = (field: FieldModel): MemberLayout => ({
          name: field.name,
          value: this.add(
            sentType(field),
            overlay(partOf(given, field.name), field.initial),
            interpolated || field.interpolated,
          ),
        });
        return { kind: "object", members: type.struct.fields.map(member), ...(type.struct.bare && { bare: true }) };
      }
      case "foreign":
        return { kind: "object", members: this.addMembers(type.members, initial, interpolated) };
      case "tuple":
        return { kind: "tuple", items: type.items.map((item, n) => this.add(item, partOf(initial, n), interpolated)) };
      case "array":
        return { kind: "array", item: this.add(type.item), maxItems: type.maxItems };
      case "nullable":
      case "optional": {
        // A hidden field reads its type's zero, whether or not it is set.
        const codes = [wordCode(1, "unset" in type || (initial !== null && initial !== undefined) ? 1 : 0)];
        const word = this.take(codes);
        return { kind: type.kind, word, codes, inner: this.add(type.inner, initial ?? undefined, interpolated) };
      }
      case "plain": {
        const codes = [layOutPlain(type, initial, this.where === "entity")];
        return { kind: "plain", codes, word: this.take(codes) };
      }
      default: {
        const scalar = layOutScalar(type, initial, interpolated);
        return { ...scalar, word: this.take(scalar.codes) };
      }
    }
  }

  addMembers(members: readonly NamedType[], initial?: Constant, interpolated: boolean = false): MemberLayout[] {
    return members.map((member) => ({
      name: member.name,
      value: this.add(sentType(member), partOf(initial, member.name), interpolated),
    }));
  }

  private take(codes: readonly Code[]): number {
    const first = this.size;
    for (const code of codes) this.size += isPair(code) ? 2 : 1;
    return first;
  }
}
