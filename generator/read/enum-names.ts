/** The names of the members of enums. Saves go by them, because a member's number changes with its place. */
import { ts } from "ts-morph";
import type { EnumNames } from "../model.js";

function memberOf(type: ts.Type): ts.EnumMember | undefined {
  const declaration = type.flags & ts.TypeFlags.EnumLiteral ? type.getSymbol()?.valueDeclaration : undefined;
  return declaration && ts.isEnumMember(declaration) ? declaration : undefined;
}

function nameOf(member: ts.EnumMember, checker: ts.TypeChecker): string {
  return checker.getSymbolAtLocation(member.name)!.name;
}

/** Every name that an enum has for one of these literal types, in the order of its declaration. */
export function enumNamesOf(literals: readonly ts.Type[], checker: ts.TypeChecker): EnumNames {
  const members = literals.flatMap((type) => memberOf(type) ?? []);
  const values = new Set(members.map((member) => checker.getConstantValue(member)));
  const enums = [...new Set(members.map(({ parent }) => parent))];
  enums.sort((a, b) => (a.name.text === b.name.text ? a.pos - b.pos : a.name.text < b.name.text ? -1 : 1));
  return enums
    .flatMap((declaration) => [...declaration.members])
    .map((member) => [nameOf(member, checker), checker.getConstantValue(member)!] as const)
    .filter(([, value]) => values.has(value));
}

/** For a property whose key is a member of a numeric enum, as in `Record<Kind, number>`: the name of that member. */
export function enumKeyOf(property: ts.Symbol, checker: ts.TypeChecker): string | undefined {
  // The compiler has no public way to the type of a key.
  const key = (property as { links?: { nameType?: ts.Type } }).links?.nameType;
  const member = key?.isNumberLiteral() ? memberOf(key) : undefined;
  return member && nameOf(member, checker);
}
