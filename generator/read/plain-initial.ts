/** Writes the initializer of plain data as JSON. docs/schema-json.md says how `$new` spells what JSON cannot hold. */
import { ts } from "ts-morph";
import type { Constant, Json, PlainModel } from "../model.js";
import { hasRotationMembers } from "./class-types.js";
import { NotConstant, isList, isMembers } from "./constants.js";
import type { Context } from "./context.js";
import { classOf, className, fixedInitializer, plainName, symbolAt, unwrap } from "./symbols.js";

const CONTAINER = /^(Set|Map|(Big)?(Int|Uint|Float)\d+(Clamped)?Array)$/;
const ROTATION = ["x", "y", "z", "w"].map((name) => ({ name }));

interface SentMember {
  readonly name: string;
  readonly value?: { readonly kind: string };
}

export function jsonOf(value: Constant): Json {
  if (value === undefined) return { $new: "undefined" };
  if (typeof value === "bigint") return { $new: "BigInt", of: String(value) };
  if (typeof value === "number" && !Number.isFinite(value)) return { $new: "Number", of: String(value) };
  if (isList(value)) return value.map(jsonOf);
  if (!isMembers(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, jsonOf(member)]));
}

/**
 * The expression that `new Class(...)` gives a member. A package's declarations show no constructor body, so a
 * parameter is taken to set the member of the same name, as in `Vector3(x, y, z)`.
 */
export function constructedMember(
  node: ts.NewExpression,
  name: string,
  { checker }: Context,
): ts.Expression | undefined {
  if (node.arguments?.some(ts.isSpreadElement)) return undefined;
  const parameters = checker.getResolvedSignature(node)?.parameters ?? [];
  const index = parameters.findIndex((parameter) => parameter.name === name);
  const declaration = (parameters[index] ?? checker.getPropertyOfType(checker.getTypeAtLocation(node), name))
    ?.valueDeclaration;
  const hasDefault = declaration && (ts.isParameter(declaration) || ts.isPropertyDeclaration(declaration));
  return node.arguments?.[index] ?? (hasDefault ? declaration.initializer : undefined);
}

class InitializerReader {
  /** The expressions being read, to stop at one that holds itself. */
  private readonly open: Set<ts.Node> = new Set();

  constructor(
    private readonly type: PlainModel,
    private readonly context: Context,
  ) {}

  /** @throws {NotConstant} */
  read(expression: ts.Expression): Json {
    const node = unwrap(expression);
    if (this.open.has(node)) throw new NotConstant(node);
    this.open.add(node);
    const value = this.value(node);
    this.open.delete(node);
    return value;
  }

  private value(node: ts.Expression): Json {
    const { checker, constants } = this.context;
    if (ts.isNewExpression(node)) return this.instance(node);
    if (ts.isArrayLiteralExpression(node) && !node.elements.some(ts.isSpreadElement)) {
      return node.elements.map((element) => this.read(element));
    }
    if (ts.isObjectLiteralExpression(node) && node.properties.every(isNamedMember)) {
      const members = node.properties.filter(isNamedMember);
      return Object.fromEntries(members.map((member) => [plainName(member)!, this.read(member.initializer)]));
    }
    const named = ts.isIdentifier(node) && fixedInitializer(symbolAt(checker, node)?.valueDeclaration);
    return named ? this.read(named) : jsonOf(constants.evaluate(node));
  }

  private instance(node: ts.NewExpression): Json {
    const made = this.context.checker.getTypeAtLocation(node);
    const declaration = classOf(made);
    if (!declaration) return this.container(node, made.getSymbol()?.name ?? "");
    const { types } = this.type;
    const index = types.findIndex((type) => type.kind === "object" && type.class?.name === className(declaration));
    const type = types[index];
    // Only the members that are sent, since the others may be secrets.
    if (type?.kind === "object") return { ...this.members(node, type.members), $new: index };
    if (!hasRotationMembers(made, this.context)) throw new NotConstant(node);
    return this.members(node, ROTATION);
  }

  private members(node: ts.NewExpression, members: readonly SentMember[]): Record<string, Json> {
    const entries = members.flatMap(({ name, value }) => {
      const given = constructedMember(node, name, this.context);
      if (!given && value?.kind !== "optional") throw new NotConstant(node);
      return given ? [[name, this.read(given)] as const] : [];
    });
    return Object.fromEntries(entries);
  }

  private container(node: ts.NewExpression, name: string): Json {
    if (!CONTAINER.test(name)) throw new NotConstant(node);
    const items = node.arguments?.[0] ? this.read(node.arguments[0]) : [];
    // A typed array of a given length may be far too long for a description.
    if (!Array.isArray(items) && items !== 0) throw new NotConstant(node);
    return { $new: name, of: items || [] };
  }
}

function isNamedMember(node: ts.ObjectLiteralElementLike): node is ts.PropertyAssignment {
  return ts.isPropertyAssignment(node) && plainName(node) !== undefined;
}

/** Undefined unless the whole initializer is constant, and where it says no more than the type's default does. */
export function readPlainInitial(expression: ts.Expression, type: PlainModel, context: Context): string | undefined {
  try {
    const text = JSON.stringify(new InitializerReader(type, context).read(expression));
    const { root, types } = type;
    const isEmpty =
      root.kind === "named" && types[root.index]!.kind === "list" && /^{"\$new":"\w+","of":\[]}$/.test(text);
    return isEmpty || text === JSON.stringify(jsonOf(undefined)) ? undefined : text;
  } catch (error) {
    if (error instanceof NotConstant) return undefined;
    throw error;
  }
}
