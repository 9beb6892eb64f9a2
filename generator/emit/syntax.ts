/** Spells values and names as TypeScript. All text from a schema passes through here, so that it stays text. */
import { NO_LIMIT } from "../../runtime/wire/limits.js";
import type { Constant } from "../model.js";

export type Key = string | number;
/** Statements. One may span several lines. */
export type Lines = string[];

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
/** Line separators, and characters that are invisible or reorder the text around them. */
const UNPRINTABLE = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

export function quote(text: string): string {
  return JSON.stringify(text).replace(UNPRINTABLE, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Text that is safe in either kind of comment. */
export function commentText(text: string): string {
  return quote(text).slice(1, -1).replaceAll("*/", "*\\/");
}

export function comment(text: string): string {
  return `// ${commentText(text)}`;
}

/** A name in a type, an import or an export. */
export function memberName(key: Key): string {
  return typeof key === "number" || IDENTIFIER.test(key) ? String(key) : quote(key);
}

export function access(object: string, key: Key, optional: boolean = false): string {
  if (typeof key === "string" && IDENTIFIER.test(key)) return `${object}${optional ? "?." : "."}${key}`;
  return `${object}${optional ? "?." : ""}[${memberName(key)}]`;
}

/** With `optional`, a missing object on the way gives `undefined`. */
export function accessPath(root: string, path: readonly Key[], optional: boolean = false): string {
  return path.reduce<string>((object, key, depth) => access(object, key, optional && depth > 0), root);
}

/** A member of an object literal. Written plainly, `__proto__` would set the prototype. */
export function property(key: Key, value: string): string {
  return `${key === "__proto__" ? '["__proto__"]' : memberName(key)}: ${value}`;
}

export function objectLiteral(entries: readonly (readonly [Key, string])[]): string {
  const members = entries.map(([key, value]) => property(key, value));
  return members.length === 0 ? "{}" : `{ ${members.join(", ")} }`;
}

export function literal(value: Constant): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  return objectLiteral(Object.entries(value).map(([key, member]) => [key, literal(member)]));
}

/** `expression + amount`, as a person would write it. */
export function plus(expression: string, amount: number): string {
  if (expression === "0") return String(amount);
  return amount === 0 ? expression : `${expression} ${amount < 0 ? "-" : "+"} ${Math.abs(amount)}`;
}

export function indent(lines: readonly string[]): Lines {
  return lines.map((line) => line.replace(/^(?=.)/gm, "  "));
}

export function block(head: string, body: readonly string[], otherwise: readonly string[] = []): Lines {
  return [`${head} {`, ...indent(body), ...(otherwise.length > 0 ? ["} else {", ...indent(otherwise)] : []), "}"];
}

/** A conditional expression, on three lines if one would be too long. */
export function choose(condition: string, then: string, otherwise: string): string {
  const line = `${condition} ? ${then} : ${otherwise}`;
  return line.length <= 96 ? line : `${condition}\n  ? ${then}\n  : ${otherwise}`;
}

/** Terms joined by an operator, one to a line if they are many. */
export function chain(terms: readonly string[], operator: string): string {
  const line = terms.join(` ${operator} `);
  return line.length <= 96 ? line : terms.join(` ${operator}\n  `);
}

/** As much of a name as can start an identifier. */
export function stem(name: string): string {
  const kept = name.replace(/[^\p{ID_Continue}]/gu, "");
  return /^\p{ID_Start}/u.test(kept) ? kept : `member${kept}`;
}

export function capitalize(name: string): string {
  return name.replace(/^[a-z]/, (first) => first.toUpperCase());
}

export function uncapitalize(name: string): string {
  return name.replace(/^[A-Z]/, (first) => first.toLowerCase());
}

/** A `maxLength` or a `maxItems`. */
export function limit(value: number): string {
  return value === NO_LIMIT ? "NO_LIMIT" : String(value);
}
