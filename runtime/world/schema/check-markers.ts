import { ownMarks } from "./markers.js";
import type { Declared } from "./protocol.js";

const CURE = "Run `npx netgen codegen`.";

/** Throws if a class's markers are not those that its code was generated from. */
export function checkMarkers(type: object, name: string, declared: Declared): void {
  const chain = [];
  for (let each: object | null = type; each; each = Object.getPrototypeOf(each) as object | null)
    chain.unshift(ownMarks(each));
  const members = new Map(chain.flatMap((marks) => [...(marks?.members ?? [])]));
  for (const [member, [marker]] of members) if (marker === "saved" && !declared.saved) members.delete(member);
  const options = chain
    .flatMap((marks) => Object.entries(marks?.options ?? {}))
    .filter(([, value]) => value !== undefined);
  if (!sameOptions(Object.fromEntries(options), declared.options)) {
    throw new Error(`The options of ${name} have changed since its code was generated. ${CURE}`);
  }
  for (const [member, ...marker] of [...declared.members, ...(declared.saved ?? [])]) {
    if (!members.has(member)) throw new Error(`${name}.${member} is in the generated code but has no marker. ${CURE}`);
    if (!sameOptions(members.get(member), marker)) {
      throw new Error(`The marker of ${name}.${member} has changed since its code was generated. ${CURE}`);
    }
    members.delete(member);
  }
  for (const member of members.keys()) throw new Error(`${name}.${member} is not in the generated code. ${CURE}`);
}

function sameOptions(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => sameOptions(Reflect.get(a, key), Reflect.get(b, key)));
}
