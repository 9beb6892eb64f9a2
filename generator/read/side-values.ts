import { ts } from "ts-morph";
import { hasModifier, isConst, symbolAt, unwrap } from "./symbols.js";
import { isAccess, isAssignment, isWritten, lineageOf, nameOf, walk } from "./syntax.js";

/** What an expression always is on one side. Undefined stands for a value that is not known. */
export type Known = "null" | "undefined" | "nullish" | "false" | "falsy" | "true" | "truthy";

export type Side = "server" | "client";

const KNOWN: Readonly<Record<Side, Readonly<Record<string, Known>>>> = {
  server: { "World.server": "truthy" },
  client: {
    "World.server": "null",
    "Client.server": "null",
    "World.sender": "null",
    "Client.sender": "null",
    "World.isLoading": "false",
  },
};

export interface GameCode {
  readonly checker: ts.TypeChecker;
  /** The files in which a member may be overridden. */
  readonly files: { values(): Iterable<ts.SourceFile> };
  /** What a bundler puts in place of an expression, by its text. */
  readonly defined?: ReadonlyMap<string, Known> | undefined;
  /** The name of a declaration if it is netgen's, as `Authority` or `World.server`. */
  netgenName(symbol: ts.Symbol | undefined): string | undefined;
}

export const isNullish = (value: Known | undefined): boolean =>
  value === "null" || value === "undefined" || value === "nullish";

export function truthOf(value: Known | undefined): boolean | undefined {
  return value && (value === "true" || value === "truthy");
}

const ofBoolean = (truth: boolean | undefined): Known | undefined => (truth === undefined ? undefined : `${truth}`);

function either(a: Known | undefined, b: Known | undefined): Known | undefined {
  if (a === b) return a;
  if (truthOf(a) !== truthOf(b)) return undefined;
  return truthOf(a) ? "truthy" : isNullish(a) && isNullish(b) ? "nullish" : "falsy";
}

function literalOf(expression: ts.Expression): Known | undefined {
  const node = unwrap(expression);
  if (ts.isIdentifier(node) ? node.text === "undefined" : ts.isVoidExpression(node)) return "undefined";
  if (node.kind === ts.SyntaxKind.NullKeyword) return "null";
  return node.kind === ts.SyntaxKind.TrueKeyword
    ? "true"
    : node.kind === ts.SyntaxKind.FalseKeyword
      ? "false"
      : undefined;
}

function areEqual(a: Known | undefined, b: Known | undefined, isStrict: boolean): boolean | undefined {
  if (!a || !b) return undefined;
  if (isNullish(a) && isNullish(b) && !isStrict) return true;
  if (isNullish(a) !== isNullish(b) && a !== "falsy" && b !== "falsy") return false;
  const isExact = (value: Known): boolean => ["null", "undefined", "true", "false"].includes(value);
  return isExact(a) && isExact(b) ? a === b : undefined;
}

function classesIn(files: Iterable<ts.SourceFile>): ts.ClassLikeDeclaration[] {
  const classes: ts.ClassLikeDeclaration[] = [];
  for (const file of files) walk(file, (node) => void (ts.isClassLike(node) && classes.push(node)));
  return classes;
}

/**
 * Works out the expressions whose value follows from being on one side, such as `!this.world.server`. It goes by
 * declarations and never by names, so a game's own `world.server` or `isServer` is left alone.
 */
export class SideValues {
  private readonly checker: ts.TypeChecker;
  private readonly byNode: Map<ts.Node, Known | undefined> = new Map();
  private classes: ts.ClassLikeDeclaration[] | undefined;

  constructor(
    private readonly side: Side,
    private readonly code: GameCode,
  ) {
    this.checker = code.checker;
  }

  of(expression: ts.Expression): Known | undefined {
    const node = unwrap(expression);
    return this.once(node, () => this.evaluate(node));
  }

  /** Whether `node` is a member of, or a call on, something that this side lacks. It gives undefined there, or throws. */
  isCutShort(node: ts.Node): boolean {
    if (!isAccess(node) && !ts.isCallExpression(node)) return false;
    return isNullish(this.of(node.expression)) || this.isCutShort(unwrap(node.expression));
  }

  /** A value that depends on itself is not known. */
  private once(node: ts.Node, evaluate: () => Known | undefined): Known | undefined {
    if (!this.byNode.has(node)) this.byNode.set(node, undefined).set(node, evaluate());
    return this.byNode.get(node);
  }

  private evaluate(node: ts.Expression): Known | undefined {
    if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken) {
      const truth = truthOf(this.of(node.operand));
      return ofBoolean(truth === undefined ? undefined : !truth);
    }
    const defined = ts.isPropertyAccessExpression(node) ? this.code.defined?.get(node.getText()) : undefined;
    if (defined) return defined;
    if (ts.isBinaryExpression(node)) return this.ofBinary(node);
    if (ts.isConditionalExpression(node)) {
      const truth = truthOf(this.of(node.condition));
      const taken = truth ? node.whenTrue : node.whenFalse;
      return truth === undefined ? undefined : (this.of(taken) ?? literalOf(taken));
    }
    if (ts.isOptionalChain(node) && this.isCutShort(node)) return "undefined";
    if (!ts.isIdentifier(node) && !isAccess(node) && !ts.isCallExpression(node)) return undefined;
    const value = ts.isCallExpression(node) ? this.ofCall(node) : this.ofSymbol(this.symbolOf(node));
    return (ts.isOptionalChain(node) ? either(value, "undefined") : value) ?? this.ofType(node);
  }

  private ofBinary({ left, operatorToken: { kind }, right }: ts.BinaryExpression): Known | undefined {
    if (kind === ts.SyntaxKind.AmpersandAmpersandToken || kind === ts.SyntaxKind.BarBarToken) {
      const decides = kind === ts.SyntaxKind.BarBarToken;
      const truth = truthOf(this.of(left));
      if (truth !== undefined) return truth === decides ? this.of(left) : (this.of(right) ?? literalOf(right));
      return truthOf(this.of(right)) !== decides ? undefined : decides ? "truthy" : "falsy";
    }
    if (kind === ts.SyntaxKind.QuestionQuestionToken) {
      const value = this.of(left);
      return isNullish(value) ? (this.of(right) ?? literalOf(right)) : value === "falsy" ? undefined : value;
    }
    const isStrict =
      kind === ts.SyntaxKind.EqualsEqualsEqualsToken || kind === ts.SyntaxKind.ExclamationEqualsEqualsToken;
    const isSame = kind === ts.SyntaxKind.EqualsEqualsEqualsToken || kind === ts.SyntaxKind.EqualsEqualsToken;
    if (!isStrict && !isSame && kind !== ts.SyntaxKind.ExclamationEqualsToken) return undefined;
    const [a, b] = [this.of(left), this.of(right)];
    const equal = a || b ? areEqual(a ?? literalOf(left), b ?? literalOf(right), isStrict) : undefined;
    return ofBoolean(equal === undefined ? undefined : equal === isSame);
  }

  private symbolOf(node: ts.Expression): ts.Symbol | undefined {
    return symbolAt(this.checker, ts.isElementAccessExpression(node) ? node.argumentExpression : node);
  }

  private ofCall({ expression, arguments: [argument] }: ts.CallExpression): Known | undefined {
    const callee = unwrap(expression);
    const declaration = ts.isElementAccessExpression(callee) ? undefined : this.symbolOf(callee)?.valueDeclaration;
    if (!declaration) return undefined;
    if (argument && callee.getText() === "Boolean" && declaration.getSourceFile().isDeclarationFile) {
      return ofBoolean(truthOf(this.of(argument)));
    }
    if (ts.isMethodDeclaration(declaration)) return this.ofMember(declaration, (each) => this.ofResult(each));
    const fixed = ts.isVariableDeclaration(declaration) && isConst(declaration) && declaration.initializer;
    return ts.isAccessor(declaration) ? undefined : this.ofResult(fixed ? unwrap(fixed) : declaration);
  }

  /** Only a server has an `Authority`, however it was passed on. */
  private ofType(node: ts.Expression): Known | undefined {
    if (this.side === "server") return undefined;
    const type = this.checker.getTypeAtLocation(node);
    const isAuthority = this.code.netgenName(type.getNonNullableType().getSymbol()) === "Authority";
    return isAuthority && type.isUnion() ? "nullish" : undefined;
  }

  private ofSymbol(symbol: ts.Symbol | undefined): Known | undefined {
    const name = this.code.netgenName(symbol);
    if (name !== undefined) return KNOWN[this.side][name];
    const declaration = symbol?.valueDeclaration;
    if (!symbol || !declaration) return undefined;
    if (ts.isGetAccessor(declaration)) return this.ofMember(declaration, (each) => this.ofResult(each));
    if (ts.isPropertyDeclaration(declaration)) return this.ofMember(declaration, (each) => this.ofField(each));
    if (!ts.isVariableDeclaration(declaration) && !ts.isBindingElement(declaration)) return undefined;
    return symbol.declarations?.length === 1 ? this.once(declaration, () => this.ofVariable(declaration)) : undefined;
  }

  private ofVariable(declaration: ts.VariableDeclaration | ts.BindingElement): Known | undefined {
    const first = ts.isBindingElement(declaration)
      ? this.ofBinding(declaration)
      : declaration.initializer && this.of(declaration.initializer);
    if (isConst(declaration)) return first;
    // A `var` can be read before it has its value.
    const isLet = (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Let) !== 0;
    if (!first) return undefined;
    const values = this.assignedTo(declaration, declaration.getSourceFile()).map((value) => value && this.of(value));
    return values.reduce(either, isLet ? first : either(first, "undefined"));
  }

  private ofBinding(element: ts.BindingElement): Known | undefined {
    const name = nameOf(element);
    if (!ts.isObjectBindingPattern(element.parent) || element.initializer || element.dotDotDotToken || !name) {
      return undefined;
    }
    return this.ofSymbol(this.checker.getTypeAtLocation(element.parent).getProperty(name));
  }

  /** A field that only its class writes, and only with values that are known, such as `isServer`. */
  private ofField(field: ts.ClassElement): Known | undefined {
    const isOwn = hasModifier(field, ts.ModifierFlags.Private | ts.ModifierFlags.Readonly);
    if (!ts.isPropertyDeclaration(field) || ts.getDecorators(field)) return undefined;
    if (!isOwn && !ts.isPrivateIdentifier(field.name)) return undefined;
    const given = this.assignedTo(field, field.getSourceFile());
    if (field.initializer) given.push(field.initializer);
    if (!given.some((value) => value && this.of(value))) return undefined;
    return given.map((value) => value && (this.of(value) ?? literalOf(value))).reduce(either, "undefined");
  }

  /** The values that are assigned to a variable or a field, with undefined for a write of any other kind. */
  private assignedTo(declaration: ts.NamedDeclaration, scope: ts.Node): (ts.Expression | undefined)[] {
    const name = (declaration.name as ts.Identifier).text;
    const values: (ts.Expression | undefined)[] = [];
    walk(scope, (node) => {
      if (!(ts.isMemberName(node) || ts.isStringLiteralLike(node)) || node.text !== name) return;
      const target = isAccess(node.parent) && node.parent.expression !== node ? node.parent : node;
      if (!isWritten(target) || symbolAt(this.checker, node)?.valueDeclaration !== declaration) return;
      const { parent } = target;
      const isPlain = isAssignment(parent) && parent.operatorToken.kind === ts.SyntaxKind.EqualsToken;
      values.push(isPlain && !isWritten(parent) ? parent.right : undefined);
    });
    return values;
  }

  /** A member is known only if each override of it is the same. */
  private ofMember(
    member: ts.ClassElement,
    evaluate: (member: ts.ClassElement) => Known | undefined,
  ): Known | undefined {
    return this.once(member, () => {
      const { parent } = member;
      const own = ts.isClassLike(parent) && evaluate(member);
      if (!own) return undefined;
      return (this.classes ??= classesIn(this.code.files.values()))
        .filter((each) => each !== parent && lineageOf(this.checker, each).includes(parent))
        .flatMap(({ members }) => members.filter((each) => nameOf(each) === nameOf(member)))
        .map(evaluate)
        .reduce(either, own);
    });
  }

  /** What a function returns, if it does nothing else. */
  private ofResult(node: ts.Node): Known | undefined {
    const { body, asteriskToken } = ts.isFunctionLike(node) ? (node as ts.FunctionLikeDeclaration) : ({} as never);
    if (!body || asteriskToken || hasModifier(node as ts.Declaration, ts.ModifierFlags.Async)) return undefined;
    if (!ts.isBlock(body)) return this.of(body);
    const [first] = body.statements;
    return first && ts.isReturnStatement(first) && first.expression ? this.of(first.expression) : undefined;
  }
}
