/** Spells a description so that each member has lines of its own, and a change to one shows as a small diff. */
import type { Constant } from "../model.js";
import { indent, literal, property, quote } from "./syntax.js";

const TALL_LISTS = ["entities", "structs", "inputs", "fields", "rpcs", "requests", "types", "sections", "syncables"];

interface Dialect {
  member(key: string, value: string): string;
  scalar(value: unknown): string;
  /** Whether short members that follow each other share a line. */
  readonly isDense: boolean;
}

const TYPESCRIPT: Dialect = { member: property, scalar: (value) => literal(value as Constant), isDense: true };
const JSON_TEXT: Dialect = {
  member: (key, value) => `${quote(key)}: ${value}`,
  // An enum may have an infinite value, and JSON has only this way to write one.
  scalar: (value) =>
    typeof value === "number" ? literal(value).replace("Infinity", "1e999") : literal(value as Constant),
  isDense: false,
};

function tall(open: string, items: readonly string[], close: string): string {
  return [open, ...indent([items.join(",\n")]), close].join("\n");
}

function joinShort(members: readonly string[]): string[] {
  const lines: string[] = [];
  for (const member of members) {
    const isShort = lines.length > 0 && !(lines.at(-1)! + member).includes("\n");
    lines.push(isShort ? `${lines.pop()}, ${member}` : member);
  }
  return lines;
}

function spell(value: unknown, dialect: Dialect, key: string = ""): string {
  if (typeof value !== "object" || value === null) return dialect.scalar(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => spell(item, dialect));
    const isTall = (TALL_LISTS.includes(key) && items.length > 1) || items.some((item) => item.includes("\n"));
    return isTall ? tall("[", items, "]") : `[${items.join(", ")}]`;
  }
  const members = Object.entries(value).map(([name, member]) => dialect.member(name, spell(member, dialect, name)));
  if (members.some((member) => member.includes("\n")))
    return tall("{", dialect.isDense ? joinShort(members) : members, "}");
  return members.length === 0 ? "{}" : `{ ${members.join(", ")} }`;
}

export function dataLiteral(value: object): string {
  return spell(value, TYPESCRIPT);
}

export function jsonText(value: object): string {
  return spell(value, JSON_TEXT);
}
