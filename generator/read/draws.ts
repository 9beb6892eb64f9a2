/**
 * A server cannot see where `if (world.server)` ends. So once an update has read `world.server`, it takes all later draws
 * for secret ones. This file finds the classes for which that would be wrong, since clients make such a draw too.
 */
import { ts } from "ts-morph";
import type { Context } from "./context.js";
import type { Lineage } from "./lineage.js";
import { type Side, truthOf } from "./side-values.js";
import { className, classOf, fixedInitializer, instanceType, symbolAt, unwrap } from "./symbols.js";
import { nameOf } from "./syntax.js";

const { SyntaxKind } = ts;

/** Where a walk is. */
interface Place {
  /** The type of `this`, which decides what a call of its methods runs. */
  readonly self: ts.Type | undefined;
  readonly side: Side | "both";
}

/** Whether clients predict a draw that can follow a read of `world.server`. Secret draws beside one are reported. */
export function predictsLateDraws({ type, classes, root }: Lineage, context: Context): boolean {
  if (root?.name === "AiController") return false;
  const walks = ["update", "beforeControlledUpdate"].map((hook) => new DrawWalk(context).through(type, hook));
  const late = walks.find(({ lateDraw }) => lateDraw)?.lateDraw;
  if (!late) return false;
  const file = late.getSourceFile();
  const line = `${file.fileName.split("/").at(-1)}:${file.getLineAndCharacterOfPosition(late.getStart()).line + 1}`;
  for (const draw of walks.flatMap(({ secretDraws }) => [...secretDraws])) {
    context.problems.report(
      draw,
      `Players could foresee this draw, because ${className(classes[0]!)} also makes a predicted one after it has read ` +
        `\`world.server\`, at ${line}.`,
      "Draw the numbers that clients predict before the first read of `world.server`, and keep them in variables.",
    );
  }
  return true;
}

/** Follows one hook, and the game's functions that it names, in the order in which they run. */
class DrawWalk {
  lateDraw: ts.Node | undefined;
  readonly secretDraws: Set<ts.Node> = new Set();
  private hasAsked: boolean = false;
  /** For each function, the circumstances in which it has been walked. */
  private readonly walked: Map<ts.Node, (Place & { readonly hasAsked: boolean })[]> = new Map();

  constructor(private readonly context: Context) {}

  through(self: ts.Type, hook: string, side: Place["side"] = "both"): this {
    this.enter(self.getProperty(hook), { self, side });
    return this;
  }

  private visit(node: ts.Node | undefined, place: Place): void {
    if (!node || place.side === "client") return;
    if (ts.isTypeNode(node) || ts.isClassLike(node) || ts.isFunctionDeclaration(node)) return;
    if (ts.isIfStatement(node)) return this.branch(node.expression, node.thenStatement, node.elseStatement, place);
    if (ts.isConditionalExpression(node)) return this.branch(node.condition, node.whenTrue, node.whenFalse, place);
    if (ts.isBinaryExpression(node)) {
      const { kind } = node.operatorToken;
      if (kind === SyntaxKind.AmpersandAmpersandToken) return this.branch(node.left, node.right, undefined, place);
      if (kind === SyntaxKind.BarBarToken) return this.branch(node.left, undefined, node.right, place);
    }
    if (ts.isBlock(node) || ts.isCaseOrDefaultClause(node)) return this.visitInTurn(node.statements, place);
    if (ts.isCallExpression(node)) return this.call(node, place);
    // Such a function runs where its name is used.
    if (ts.isVariableDeclaration(node) && functionOf(node)) return;
    if (ts.isPropertyAccessExpression(node)) this.visit(node.expression, place);
    else {
      const hadAsked = this.hasAsked;
      ts.forEachChild(node, (child) => this.visit(child, place));
      const repeats = ts.isIterationStatement(node, false) || ts.isFunctionLike(node);
      if (repeats && this.hasAsked !== hadAsked) this.visit(node, place);
    }
    this.use(node, place);
  }

  private branch(
    condition: ts.Expression,
    ifTrue: ts.Node | undefined,
    ifFalse: ts.Node | undefined,
    place: Place,
  ): void {
    this.visit(condition, place);
    this.visit(ifTrue, this.where(condition, true, place));
    this.visit(ifFalse, this.where(condition, false, place));
  }

  private visitInTurn(statements: readonly ts.Statement[], place: Place): void {
    for (const statement of statements) {
      this.visit(statement, place);
      if (!ts.isIfStatement(statement)) continue;
      if (leaves(statement.thenStatement)) place = this.where(statement.expression, false, place);
      if (leaves(statement.elseStatement)) place = this.where(statement.expression, true, place);
    }
  }

  private call(node: ts.CallExpression, outer: Place): void {
    const callee = unwrap(node.expression);
    const receiver = ts.isPropertyAccessExpression(callee) ? callee.expression : undefined;
    this.visit(receiver, outer);
    // A client never gets past `world.server?.` or `world.server!.`.
    const place = receiver ? this.where(receiver, true, outer) : outer;
    for (const argument of node.arguments) this.visit(argument, place);
    if (receiver) this.use(callee, place);
    else this.visit(callee, place);

    if (this.memberAt(callee) !== "World.spawn") return;
    const { checker } = this.context;
    const spawned = classOf(checker.getTypeAtLocation(node));
    if (spawned) this.through(instanceType(checker, spawned), "onConstructed", place.side);
  }

  /** A name that is used may be a draw, the question, or a function of the game. */
  private use(node: ts.Node, place: Place): void {
    const { checker } = this.context;
    if (!ts.isIdentifier(node) && !ts.isPropertyAccessExpression(node) && !ts.isBindingElement(node)) return;
    const symbol = ts.isBindingElement(node) ? undefined : symbolAt(checker, node);
    const alias = symbol?.valueDeclaration;
    const member = this.memberAt(alias && ts.isBindingElement(alias) ? alias : node);
    if (member === "World.server") this.hasAsked = true;
    else if (member === "World.random") this.draw(node, place);
    else if (!ts.isPropertyAccessExpression(node)) this.enter(symbol, place);
    else if (node.expression.kind === SyntaxKind.SuperKeyword) this.enter(symbol, place);
    else if (node.expression.kind === SyntaxKind.ThisKeyword)
      this.enter(place.self?.getProperty(node.name.text) ?? symbol, place);
    else this.enter(symbol, { ...place, self: undefined });
  }

  private draw(node: ts.Node, { side }: Place): void {
    if (ts.isBindingElement(node) || ts.isBindingElement(node.parent)) return;
    if (side === "server") this.secretDraws.add(node);
    else if (this.hasAsked) this.lateDraw ??= node;
  }

  private enter(symbol: ts.Symbol | undefined, place: Place): void {
    const { hasAsked } = this;
    for (const declaration of symbol?.declarations ?? []) {
      const body = functionOf(declaration)?.body;
      if (!body || !this.isPartOfUpdate(declaration)) continue;
      const earlier = this.walked.get(body) ?? [];
      const isSame = (other: (typeof earlier)[number]): boolean =>
        other.self === place.self && other.side === place.side && other.hasAsked === hasAsked;
      if (earlier.some(isSame)) continue;
      this.walked.set(body, [...earlier, { ...place, hasAsked }]);
      this.visit(body, place);
    }
  }

  /** Not netgen's own code, nor an RPC or a request, whose draws the server keeps apart. */
  private isPartOfUpdate(declaration: ts.Declaration): boolean {
    const { checker, library, marks } = this.context;
    const owner = declaration.parent;
    if (!ts.isClassLike(owner)) return true;
    if (library.nameOf(owner.name && symbolAt(checker, owner.name)) !== undefined) return false;
    const isDecorated = ts.isMethodDeclaration(declaration) && ts.getDecorators(declaration);
    return !isDecorated || !marks.of(owner).members.some(({ node }) => node === declaration);
  }

  private where(condition: ts.Expression, truth: boolean, place: Place): Place {
    if (place.side !== "both") return place;
    const excludes = (side: Side): boolean => truthOf(this.context.values[side].of(condition)) === !truth;
    return { ...place, side: excludes("client") ? "server" : excludes("server") ? "client" : "both" };
  }

  /** The member of netgen's that a node reads, as in `world.server` or `const { server } = world`. */
  private memberAt(node: ts.Node): string | undefined {
    const { checker, library } = this.context;
    if (ts.isPropertyAccessExpression(node)) return library.qualifiedNameOf(checker.getSymbolAtLocation(node.name));
    if (!ts.isBindingElement(node)) return undefined;
    return library.qualifiedNameOf(checker.getTypeAtLocation(node.parent).getProperty(nameOf(node) ?? ""));
  }
}

function functionOf(declaration: ts.Declaration): ts.FunctionLikeDeclaration | undefined {
  const isMember = ts.isPropertyDeclaration(declaration) || ts.isPropertyAssignment(declaration);
  const value = (isMember ? declaration.initializer : fixedInitializer(declaration)) ?? declaration;
  return ts.isFunctionLike(value) ? (value as ts.FunctionLikeDeclaration) : undefined;
}

/** Whether the code after a statement is skipped once that has run. */
function leaves(statement: ts.Statement | undefined): boolean {
  if (!statement) return false;
  if (ts.isBlock(statement)) return leaves(statement.statements.at(-1));
  return ts.isReturnStatement(statement) || ts.isThrowStatement(statement) || ts.isBreakOrContinueStatement(statement);
}
