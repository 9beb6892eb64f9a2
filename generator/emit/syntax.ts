/** Spells values and names as TypeScript. All text from a schema passes through here, so that it stays text. */
import { NO_LIMIT } from "../../runtime/wire/limits.js";
import type { Constant } from "../model.js";

export type Key = string | number;
/** Statements. One may span several lines. */
export type Lines = string[];

/** What may share a line with something else. */
const SHORT_LINE = 130;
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

/** Whether these lines can follow a head with no braces. After an `if` of their own, an `else` would go astray. */
function isSimple([only, ...more]: readonly string[]): boolean {
  return only !== undefined && more.length === 0 && !/^(if|const|let) |\n/.test(only);
}

export function block(head: string, body: readonly string[], otherwise: readonly string[] = []): Lines {
  const isShort = isSimple(body) && !head.startsWith("function") && head.length + body[0]!.length < SHORT_LINE;
  const lines = isShort ? [`${head} ${body[0]}`] : [`${head} {`, ...indent(body), "}"];
  if (otherwise.length === 0) return lines;
  const [first, ...rest] = block("else", otherwise);
  return isShort ? [...lines, first!, ...rest] : [...lines.slice(0, -1), `} ${first}`, ...rest];
}

export function choose(condition: string, then: string, otherwise: string): string {
  return `${condition} ? ${then} : ${otherwise}`;
}

export function chain(terms: readonly string[], operator: string): string {
  return terms.join(` ${operator} `);
}

/** Arguments, with the name of each number before it. Unlike a named constant, that costs nothing at run time. */
export function labelled(values: Readonly<Record<string, string | number>>): string {
  const spell = ([name, value]: [string, string | number]): string =>
    /^-?\d[\w.+-]*$/.test(String(value)) ? `/* ${name} */ ${value}` : String(value);
  return Object.entries(values).map(spell).join(", ");
}

/** Code by the names of members. What is undefined or false is left out. */
export type Sparse = Readonly<Record<string, string | false | undefined>>;

function presentMembers(members: Sparse): string[] {
  return Object.entries(members).flatMap(([key, value]) => (!value ? [] : value === key ? key : property(key, value)));
}

export function sparseObject(members: Sparse): string {
  const present = presentMembers(members);
  return present.length === 0 ? "{}" : `{ ${present.join(", ")} }`;
}

/** The same with a line for each member. */
export function tallObject(members: Sparse): string {
  return ["{", ...indent(presentMembers(members).map((member) => `${member},`)), "}"].join("\n");
}

/** Undefined for an empty list, which a sparse object then leaves out. */
export function inlineList(items: readonly (string | number)[]): string | undefined {
  return items.length === 0 ? undefined : `[${items.join(", ")}]`;
}

/** The same with a line for each item, unless there is one short item. */
export function tallList(items: readonly string[]): string | undefined {
  const isShort = items.length === 1 && items[0]!.length < SHORT_LINE && !items[0]!.includes("\n");
  if (items.length === 0 || isShort) return inlineList(items);
  return ["[", ...indent(items.map((item) => `${item},`)), "]"].join("\n");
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
