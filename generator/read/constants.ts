import { ts } from "ts-morph";
import type { Constant } from "../model.js";
import { fixedInitializer, isConst, localSymbolAt, plainName, symbolAt, unwrap } from "./symbols.js";

type Members = Readonly<Record<string, Constant>>;

/** `node` is the innermost expression whose value only a run could tell. */
export class NotConstant extends Error {
  constructor(readonly node: ts.Node) {
    super("not a constant");
  }
}

const { SyntaxKind } = ts;

const ARITHMETIC: Partial<Record<ts.SyntaxKind, (a: number, b: number) => number>> = {
  [SyntaxKind.PlusToken]: (a, b) => a + b,
  [SyntaxKind.MinusToken]: (a, b) => a - b,
  [SyntaxKind.AsteriskToken]: (a, b) => a * b,
  [SyntaxKind.SlashToken]: (a, b) => a / b,
  [SyntaxKind.PercentToken]: (a, b) => a % b,
  [SyntaxKind.AsteriskAsteriskToken]: (a, b) => a ** b,
  [SyntaxKind.LessThanLessThanToken]: (a, b) => a << b,
  [SyntaxKind.GreaterThanGreaterThanToken]: (a, b) => a >> b,
  [SyntaxKind.GreaterThanGreaterThanGreaterThanToken]: (a, b) => a >>> b,
  [SyntaxKind.AmpersandToken]: (a, b) => a & b,
  [SyntaxKind.BarToken]: (a, b) => a | b,
  [SyntaxKind.CaretToken]: (a, b) => a ^ b,
};

/** Those whose results are the same in every engine, so that the start-up check agrees with the generator. */
const MATH_FUNCTIONS = [
  "abs",
  "ceil",
  "floor",
  "fround",
  "max",
  "min",
  "pow",
  "round",
  "sign",
  "sqrt",
  "trunc",
] as const;

function numbersOf(holder: object): Members {
  const entries = Object.getOwnPropertyNames(holder).map((name) => [name, Reflect.get(holder, name) as unknown]);
  return Object.fromEntries(entries.filter(([, value]) => typeof value === "number")) as Members;
}

const GLOBALS: Members = { NaN, Infinity, Math: numbersOf(Math), Number: numbersOf(Number) };

export function isList(value: Constant): value is readonly Constant[] {
  return Array.isArray(value);
}

export function isMembers(value: Constant): value is Members {
  return typeof value === "object" && value !== null && !isList(value);
}

/** Works out the values of constant expressions from their syntax. It never runs a game's code. */
export class Constants {
  /** The definitions being evaluated, to stop at one that refers to itself. */
  private readonly open = new Set<ts.Node>();

  constructor(
    private readonly program: ts.Program,
    private readonly checker: ts.TypeChecker = program.getTypeChecker(),
  ) {}

  /** @throws {NotConstant} */
  evaluate(expression: ts.Expression): Constant {
    const node = unwrap(expression);
    if (ts.isNumericLiteral(node)) return Number(node.text);
    if (ts.isBigIntLiteral(node)) return BigInt(node.text.slice(0, -1));
    if (ts.isStringLiteralLike(node)) return node.text;
    if (node.kind === SyntaxKind.TrueKeyword) return true;
    if (node.kind === SyntaxKind.FalseKeyword) return false;
    if (node.kind === SyntaxKind.NullKeyword) return null;
    if (ts.isIdentifier(node)) return this.identifier(node);
    if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)) return this.access(node);
    if (ts.isPrefixUnaryExpression(node)) return this.unary(node);
    if (ts.isBinaryExpression(node)) return this.binary(node);
    if (ts.isConditionalExpression(node))
      return this.evaluate(this.evaluate(node.condition) ? node.whenTrue : node.whenFalse);
    if (ts.isTemplateExpression(node)) {
      return node.head.text + node.templateSpans.map((span) => this.text(span.expression) + span.literal.text).join("");
    }
    if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap((element) => this.elements(element));
    if (ts.isObjectLiteralExpression(node))
      return Object.fromEntries(node.properties.flatMap((part) => this.entries(part)));
    if (ts.isCallExpression(node)) return this.call(node);
    throw new NotConstant(node);
  }

  /** The value, or undefined where it is not constant. */
  tryEvaluate(expression: ts.Expression): Constant {
    try {
      return this.evaluate(expression);
    } catch (error) {
      if (error instanceof NotConstant) return undefined;
      throw error;
    }
  }

  /** The module that a name is imported from, if the import leads to no declaration. */
  unreadImportOf(node: ts.Node): string | undefined {
    if (symbolAt(this.checker, node)?.declarations?.length) return undefined;
    const statement = ts.findAncestor(localSymbolAt(this.checker, node)?.declarations?.[0], ts.isImportDeclaration);
    return statement && (statement.moduleSpecifier as ts.StringLiteral).text;
  }

  private text(node: ts.Expression): string {
    const value = this.evaluate(node);
    if (typeof value === "object") throw new NotConstant(node);
    return String(value);
  }

  private isGlobal(node: ts.Node): node is ts.Identifier {
    const file = ts.isIdentifier(node) && symbolAt(this.checker, node)?.valueDeclaration?.getSourceFile();
    return !!file && this.program.isSourceFileDefaultLibrary(file);
  }

  private identifier(node: ts.Identifier): Constant {
    if (node.text === "undefined") return undefined;
    if (Object.hasOwn(GLOBALS, node.text) && this.isGlobal(node)) return GLOBALS[node.text];
    return this.declared(node);
  }

  private declared(node: ts.Node): Constant {
    const symbol = symbolAt(this.checker, node);
    const declaration = symbol?.valueDeclaration;
    if (!declaration) throw new NotConstant(node);
    return this.within(declaration, node, () => {
      const initializer = fixedInitializer(declaration);
      if (initializer) return this.evaluate(initializer);
      if (ts.isBindingElement(declaration) && isConst(declaration)) return this.destructured(declaration);
      const json = ts.isSourceFile(declaration) && declaration.fileName.endsWith(".json") && declaration.statements[0];
      if (json && ts.isExpressionStatement(json)) return this.evaluate(json.expression);
      const isAmbient = ts.isVariableDeclaration(declaration) && isConst(declaration);
      if (isAmbient || ts.isEnumMember(declaration)) return this.literal(this.checker.getTypeOfSymbol(symbol), node);
      throw new NotConstant(node);
    });
  }

  /** A package's declaration file has no initializers, but `as const` leaves the values in the type. */
  private literal(type: ts.Type, node: ts.Node, outer: readonly ts.Type[] = []): Constant {
    if (type.isStringLiteral() || type.isNumberLiteral()) return type.value;
    if (type.flags & ts.TypeFlags.BooleanLiteral) return this.checker.typeToString(type) === "true";
    const inner = (part: ts.Type): Constant => this.literal(part, node, [...outer, type]);
    if (outer.includes(type)) throw new NotConstant(node);
    if (this.checker.isTupleType(type)) return this.checker.getTypeArguments(type as ts.TypeReference).map(inner);
    if (!((type.getSymbol()?.flags ?? 0) & ts.SymbolFlags.TypeLiteral)) throw new NotConstant(node);
    return Object.fromEntries(
      type.getProperties().map((part) => [part.name, inner(this.checker.getTypeOfSymbol(part))]),
    );
  }

  private destructured(element: ts.BindingElement): Constant {
    const { parent: pattern, propertyName = element.name } = element;
    const source = pattern.parent;
    if (element.dotDotDotToken || !ts.isIdentifier(propertyName)) throw new NotConstant(element);
    const whole = ts.isBindingElement(source)
      ? this.destructured(source)
      : source.initializer && this.evaluate(source.initializer);
    const key = ts.isArrayBindingPattern(pattern) ? String(pattern.elements.indexOf(element)) : propertyName.text;
    return this.member(whole, key, element);
  }

  private member(holder: Constant, key: string, node: ts.Node): Constant {
    if (holder === null || holder === undefined || !Object.hasOwn(Object(holder) as object, key))
      throw new NotConstant(node);
    return (holder as Members)[key];
  }

  private access(node: ts.PropertyAccessExpression | ts.ElementAccessExpression): Constant {
    const name = ts.isPropertyAccessExpression(node) ? node.name : node.argumentExpression;
    const holder = symbolAt(this.checker, unwrap(node.expression));
    const isJson = holder?.valueDeclaration?.getSourceFile().fileName.endsWith(".json");
    const isScope = (holder?.flags ?? 0) & (ts.SymbolFlags.ValueModule | ts.SymbolFlags.Enum | ts.SymbolFlags.Class);
    if (isScope && !isJson) return this.declared(name);
    const key = ts.isPropertyAccessExpression(node) ? node.name.text : this.text(node.argumentExpression);
    const written = this.writtenMember(node.expression, key);
    return written
      ? this.within(written, node, () => this.evaluate(written))
      : this.member(this.evaluate(node.expression), key, node);
  }

  /** Finds one member's expression, so that `CONFIG.speed` is constant even if the rest of CONFIG is not. */
  private writtenMember(holder: ts.Expression, key: string): ts.Expression | undefined {
    const node = unwrap(holder);
    if (ts.isObjectLiteralExpression(node)) {
      // A later spread or computed name might replace the member.
      const last = node.properties.findLast((part) => (plainName(part) ?? key) === key);
      return last && ts.isPropertyAssignment(last) && plainName(last) === key ? last.initializer : undefined;
    }
    const inner =
      fixedInitializer(symbolAt(this.checker, node)?.valueDeclaration) ??
      (ts.isPropertyAccessExpression(node) ? this.writtenMember(node.expression, node.name.text) : undefined);
    return inner && this.within(inner, node, () => this.writtenMember(inner, key));
  }

  private within<T>(definition: ts.Node, use: ts.Node, read: () => T): T {
    if (this.open.has(definition)) throw new NotConstant(use);
    this.open.add(definition);
    try {
      return read();
    } finally {
      this.open.delete(definition);
    }
  }

  private unary(node: ts.PrefixUnaryExpression): Constant {
    const value = this.evaluate(node.operand);
    if (node.operator === SyntaxKind.ExclamationToken) return !value;
    if (typeof value === "number" || typeof value === "bigint") {
      if (node.operator === SyntaxKind.MinusToken) return -value;
      if (node.operator === SyntaxKind.PlusToken) return value;
      if (node.operator === SyntaxKind.TildeToken) return ~value;
    }
    throw new NotConstant(node);
  }

  private binary(node: ts.BinaryExpression): Constant {
    const operator = node.operatorToken.kind;
    const left = this.evaluate(node.left);
    if (operator === SyntaxKind.QuestionQuestionToken) return left ?? this.evaluate(node.right);
    if (operator === SyntaxKind.BarBarToken) return left || this.evaluate(node.right);
    if (operator === SyntaxKind.AmpersandAmpersandToken) return left && this.evaluate(node.right);
    const right = this.evaluate(node.right);
    if (operator === SyntaxKind.PlusToken && (typeof left === "string" || typeof right === "string")) {
      return this.text(node.left) + this.text(node.right);
    }
    const apply = ARITHMETIC[operator];
    if (apply && typeof left === "number" && typeof right === "number") return apply(left, right);
    throw new NotConstant(node);
  }

  private elements(node: ts.Expression): readonly Constant[] {
    if (!ts.isSpreadElement(node)) return [this.evaluate(node)];
    const items = this.evaluate(node.expression);
    if (!isList(items)) throw new NotConstant(node);
    return items;
  }

  private entries(node: ts.ObjectLiteralElementLike): [string, Constant][] {
    if (ts.isSpreadAssignment(node)) return Object.entries<Constant>((this.evaluate(node.expression) ?? {}) as Members);
    if (ts.isShorthandPropertyAssignment(node)) return [[node.name.text, this.evaluate(node.name)]];
    if (!ts.isPropertyAssignment(node)) throw new NotConstant(node);
    const key = ts.isComputedPropertyName(node.name) ? this.text(node.name.expression) : plainName(node);
    if (key === undefined) throw new NotConstant(node);
    return [[key, this.evaluate(node.initializer)]];
  }

  private call(node: ts.CallExpression): Constant {
    const callee = node.expression;
    if (!ts.isPropertyAccessExpression(callee) || !this.isGlobal(callee.expression)) throw new NotConstant(node);
    const name = `${callee.expression.text}.${callee.name.text}`;
    const math = MATH_FUNCTIONS.find((candidate) => name === `Math.${candidate}`);
    if (!math && name !== "Object.freeze") throw new NotConstant(node);
    const values = node.arguments.flatMap((argument) => this.elements(argument));
    if (!math) return values[0];
    if (!values.every((value) => typeof value === "number")) throw new NotConstant(node);
    return Math[math](...(values as [number, number]));
  }
}
