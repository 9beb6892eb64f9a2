import { ts } from "ts-morph";
import type { Context } from "./context.js";
import { fixedInitializer, symbolAt, unwrap } from "./symbols.js";

const { SyntaxKind } = ts;
const EQUAL = [SyntaxKind.EqualsEqualsToken, SyntaxKind.EqualsEqualsEqualsToken];
const UNEQUAL = [SyntaxKind.ExclamationEqualsToken, SyntaxKind.ExclamationEqualsEqualsToken];

export type Side = "server" | "client";

/** Finds where a game's code asks whether it runs on the server. */
export class ServerTests {
  /** The names that are being followed, so that a recursive function ends. */
  private readonly open: Set<ts.Node> = new Set();

  constructor(private readonly context: Pick<Context, "checker" | "library">) {}

  /** The name of the member of a world that a node reads, as in `world.server` or `const { server } = world`. */
  worldMemberAt(node: ts.Node): string | undefined {
    const { checker, library } = this.context;
    const member = this.memberAt(node);
    const owner = member?.valueDeclaration?.parent;
    const ownerName = owner && ts.isClassDeclaration(owner) && owner.name;
    return ownerName && library.nameOf(symbolAt(checker, ownerName)) === "World" ? member.name : undefined;
  }

  /** Whether only this side can find that a condition has this truth. */
  proves(side: Side, condition: ts.Expression, truth: boolean): boolean {
    const node = unwrap(condition);
    if (this.worldMemberAt(node) === "server") return truth === (side === "server");
    if (ts.isPrefixUnaryExpression(node))
      return node.operator === SyntaxKind.ExclamationToken && this.proves(side, node.operand, !truth);
    if (ts.isBinaryExpression(node)) return this.binaryProves(side, node, truth);
    if (side === "server" && ts.isOptionalChain(node) && truth && this.proves(side, node.expression, true)) return true;

    const name = ts.isCallExpression(node) ? node.expression : node;
    const declaration = symbolAt(this.context.checker, name)?.valueDeclaration;
    if (!declaration || this.open.has(declaration)) return false;
    if (this.worldMemberAt(declaration) === "server") return truth === (side === "server");
    const initializer = fixedInitializer(declaration);
    const value = initializer ?? declaration;
    const meaning = ts.isFunctionLike(value) ? resultOf(value) : initializer;
    if (!meaning) return false;
    this.open.add(declaration);
    const proves = this.proves(side, meaning, truth);
    this.open.delete(declaration);
    return proves;
  }

  private binaryProves(
    side: Side,
    { left, right, operatorToken: { kind } }: ts.BinaryExpression,
    truth: boolean,
  ): boolean {
    const isAnd = kind === SyntaxKind.AmpersandAmpersandToken;
    if (isAnd || kind === SyntaxKind.BarBarToken) {
      const operands = [left, right].map((operand) => this.proves(side, operand, truth));
      return isAnd === truth ? operands.includes(true) : !operands.includes(false);
    }
    const tested = right.kind === SyntaxKind.NullKeyword ? left : left.kind === SyntaxKind.NullKeyword ? right : null;
    if (!tested || ![...EQUAL, ...UNEQUAL].includes(kind)) return false;
    return this.proves(side, tested, UNEQUAL.includes(kind) === truth);
  }

  private memberAt(node: ts.Node): ts.Symbol | undefined {
    const { checker } = this.context;
    if (ts.isPropertyAccessExpression(node)) return checker.getSymbolAtLocation(node.name);
    if (!ts.isBindingElement(node)) return undefined;
    return checker.getTypeAtLocation(node.parent).getProperty((node.propertyName ?? node.name).getText());
  }
}

/** What a function returns, if it does nothing else. */
function resultOf(node: ts.SignatureDeclaration): ts.Expression | undefined {
  const { body } = node as ts.FunctionLikeDeclaration;
  if (!body || !ts.isBlock(body)) return body;
  const [first] = body.statements;
  return first && ts.isReturnStatement(first) ? first.expression : undefined;
}
