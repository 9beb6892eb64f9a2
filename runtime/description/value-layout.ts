import type { Code, MemberLayout, ValueLayout } from "../wire/layout/layout.js";
import { isPair } from "../wire/layout/leaves.js";
import { NO_LIMIT } from "../wire/limits.js";
import type { Declarations, FieldDescription, Initial, Member, ValueType } from "../world/schema/description.js";
import { layOutPlain } from "./plain-layout.js";
import { layOutScalar, wordCode } from "./scalar-layout.js";
import { heldStruct, sentType } from "./types.js";

/** An initializer, if there is a constant one. */
export type Given = Initial | undefined;

export function partOf<Constant>(constant: Constant, key: string | number): Constant | undefined {
  if (typeof constant !== "object" || constant === null || !Object.hasOwn(constant, key)) return undefined;
  return (constant as Record<string | number, Constant>)[key];
}

/** `outer`, with what it leaves undefined taken from `inner`. */
export function overlay<Constant>(outer: Constant | undefined, inner: Constant | undefined): Constant | undefined {
  if (outer === undefined) return inner;
  if (typeof outer !== "object" || typeof inner !== "object" || outer === null || inner === null) return outer;
  const keys = Object.keys({ ...inner, ...outer });
  return Object.fromEntries(keys.map((key) => [key, overlay(partOf(outer, key), partOf(inner, key))])) as Constant;
}

/** Lays out values one after another, and gives out their words in order. */
export class ValueLayouts {
  size: number = 0;

  /**
   * Outside a row, a struct is coded against its own defaults, whatever its holder's initializer says. Only an entity's
   * row is updated in place, and so needs ids for the items of its lists.
   */
  constructor(
    private readonly schema: Declarations,
    private readonly where: "entity" | "input" | "payload",
  ) {}

  add(type: ValueType, initial?: Given, interpolated: boolean = false): ValueLayout {
    switch (type.kind) {
      case "struct": {
        const { fields = [], bare } = heldStruct(this.schema, type);
        const given = this.where === "payload" ? undefined : initial;
        const member = (field: FieldDescription): MemberLayout => ({
          name: field.name,
          value: this.add(
            sentType(field),
            overlay(partOf(given, field.name), field.initial),
            field.interpolated ?? interpolated,
          ),
        });
        return { kind: "object", members: fields.map(member), ...(bare && { bare }) };
      }
      case "object":
        return { kind: "object", members: this.addMembers(type.members, initial, interpolated) };
      case "tuple":
        return { kind: "tuple", items: type.items.map((item, n) => this.add(item, partOf(initial, n), interpolated)) };
      case "array":
        return { kind: "array", item: this.add(type.item), maxItems: type.maxItems ?? NO_LIMIT };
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

  addMembers(members: readonly Member[] = [], initial?: Given, interpolated: boolean = false): MemberLayout[] {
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
