import { ts } from "ts-morph";
import type { Constant, Options } from "../model.js";
import { type Constants, NotConstant, isList, isMembers } from "./constants.js";
import { type Problems, SchemaError, Skipped, listOf } from "./problems.js";
import { plainName, unwrap } from "./symbols.js";

export type MarkerName = "entity" | "struct" | "sync" | "saved" | "rpc" | "request";

/** What an option accepts: a single value, nested options, or nested options under names of the game's choice. */
type Rule =
  | { readonly expected: string; readonly accepts: (value: Constant) => boolean }
  | { readonly nested: Rules }
  | { readonly each: Rule };
type Rules = Readonly<Record<string, Rule>>;

const isName = (value: Constant): boolean => typeof value === "string" && value !== "";
const isNames = (value: Constant): boolean =>
  isList(value) && value.length > 0 && value.every(isName) && new Set(value).size === value.length;

function oneOf(...words: string[]): Rule {
  const expected = listOf(
    words.map((word) => `"${word}"`),
    "or",
  );
  return { expected, accepts: (value) => typeof value === "string" && words.includes(value) };
}

function integer(min: number, max: number): Rule {
  return {
    expected: `an integer from ${min} to ${max}`,
    accepts: (value) => typeof value === "number" && Number.isInteger(value) && value >= min && value <= max,
  };
}

const FLAG: Rule = { expected: "true or false", accepts: (value) => typeof value === "boolean" };
const NAME: Rule = { expected: "a name, as a string", accepts: isName };
const FINITE: Rule = { expected: "a finite number", accepts: Number.isFinite };
const NAMES: Rule = {
  expected: "a name or a list of different ones",
  accepts: (value) => isName(value) || isNames(value),
};
const LENGTH = integer(1, 2 ** 31 - 1);
const RECIPIENTS = oneOf("all", "owner", "others", "team");

const VALUE_RULES: Rules = {
  min: FINITE,
  max: FINITE,
  step: { expected: "a number above 0", accepts: (value) => Number.isFinite(value) && Number(value) > 0 },
  angleBits: integer(1, 30),
  quaternionBits: integer(4, 24),
  maxLength: LENGTH,
  maxItems: LENGTH,
  fields: { expected: "a list of different member names", accepts: isNames },
};
const VALUE: Rule = { nested: VALUE_RULES };
const ARGUMENTS: Rule = { each: { nested: { ...VALUE_RULES, was: NAMES } } };

export const VALUE_OPTION_NAMES: readonly string[] = Object.keys(VALUE_RULES);

const MARKER_RULES: Readonly<Record<MarkerName, Rules>> = {
  entity: {
    updateable: FLAG,
    was: NAMES,
    save: FLAG,
    priority: { expected: "a number above 0", accepts: (value) => Number.isFinite(value) && Number(value) > 0 },
    to: oneOf("all", "owner", "others", "team", "chosen"),
    predict: oneOf("owner", "all"),
    position: {
      expected: "a field name or a list of different ones",
      accepts: (value) => isName(value) || isNames(value),
    },
  },
  struct: { was: NAMES },
  sync: {
    ...VALUE_RULES,
    interpolated: FLAG,
    lagCompensated: FLAG,
    once: { expected: 'true, false or "sum"', accepts: (value) => value === "sum" || typeof value === "boolean" },
    to: RECIPIENTS,
    group: NAME,
    rollback: oneOf("always", "never"),
    onChange: NAME,
    key: VALUE,
    was: NAMES,
    save: FLAG,
  },
  saved: { was: NAMES, fields: VALUE_RULES.fields! },
  rpc: {
    to: RECIPIENTS,
    group: NAME,
    predicted: FLAG,
    onServer: FLAG,
    args: ARGUMENTS,
    was: NAMES,
  },
  request: { from: oneOf("owner", "anyone", "spectator"), args: ARGUMENTS, reply: VALUE, was: NAMES },
};

export function isMarkerName(name: string | undefined): name is MarkerName {
  return name !== undefined && Object.hasOwn(MARKER_RULES, name);
}

/** Where an option is written, or the nearest enclosing expression if it comes from a constant or a spread. */
export function optionNode(options: ts.Node, ...path: readonly string[]): ts.Node {
  let place = options;
  for (const key of path) {
    const holder = ts.isPropertyAssignment(place) ? place.initializer : place;
    const literal = ts.isExpression(holder) ? unwrap(holder) : holder;
    const found = ts.isObjectLiteralExpression(literal) && literal.properties.find((part) => plainName(part) === key);
    if (!found) break;
    place = found;
  }
  return place;
}

function show(value: Constant): string {
  if (isList(value)) return `[${value.map(show).join(", ")}]`;
  if (isMembers(value)) return "an object";
  return typeof value === "string" ? JSON.stringify(value) : `${value}${typeof value === "bigint" ? "n" : ""}`;
}

function excerpt(node: ts.Node): string {
  const text = node.getText().replace(/\s+/g, " ");
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

export interface OptionSource {
  readonly marker: MarkerName;
  readonly argument: ts.Expression;
  /** The class or member, as messages name it. */
  readonly subject: string;
}

function evaluate({ argument, subject }: OptionSource, constants: Constants): Constant {
  try {
    return constants.evaluate(argument);
  } catch (error) {
    if (!(error instanceof NotConstant)) throw error;
    const module = constants.unreadImportOf(error.node);
    if (module !== undefined) {
      const cause = `The options of ${subject} use \`${excerpt(error.node)}\`, but codegen finds no types for it in "${module}".`;
      const cure =
        "Check the import. A package must be installed and built with declaration files, and an alias must be in the tsconfig.";
      throw new SchemaError(argument, cause, cure);
    }
    const cause = `The options of ${subject} are not constant: \`${excerpt(error.node)}\` has no value until the code runs.`;
    throw new SchemaError(
      argument,
      cause,
      "Build options from literals, `const` variables, enums, spreads and arithmetic.",
    );
  }
}

/** Evaluates a marker's options and checks each by itself. Options whose value is undefined are left out. */
export function readOptions(source: OptionSource, constants: Constants, problems: Problems): Options {
  const { marker, argument, subject } = source;
  let faults = 0;
  const report = (path: readonly string[], cause: string, cure: string): undefined => {
    faults++;
    problems.report(optionNode(argument, ...path), cause, cure);
  };

  const check = (value: Constant, rule: Rule, path: readonly string[]): Constant => {
    const what =
      path.length > 0 ? `The option ${path.join(".")} of ${subject}` : `The argument of @${marker} on ${subject}`;
    const refuse = (expected: string): undefined => report(path, `${what} is ${show(value)}.`, `Make it ${expected}.`);
    if ("accepts" in rule) return rule.accepts(value) ? value : refuse(rule.expected);
    if (!isMembers(value)) return refuse("an object of options");
    const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
    const checkEntry = (key: string, inner: Constant): Constant => {
      if ("each" in rule) return check(inner, rule.each, [...path, key]);
      if (Object.hasOwn(rule.nested, key)) return check(inner, rule.nested[key]!, [...path, key]);
      const known = Object.keys(rule.nested);
      const cure = `The options here are ${listOf(known, "and")}.`;
      return report([...path, key], `${subject} has the unknown option ${[...path, key].join(".")}.`, cure);
    };
    return Object.fromEntries(entries.map(([key, inner]) => [key, checkEntry(key, inner)]));
  };

  const given = evaluate(source, constants);
  const options = check(given === undefined ? {} : given, { nested: MARKER_RULES[marker] }, []);
  if (faults > 0) throw new Skipped();
  return options as Options;
}
