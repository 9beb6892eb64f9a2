/** Finds the code that no client reaches. A condition itself always stays, since it may do something. */
import { ts } from "ts-morph";
import { type SideValues, isNullish, truthOf } from "../read/side-values.js";
import { namesBoundBy, walk } from "../read/syntax.js";
import { type Cut, removal } from "./edits.js";

function expressionCut(node: ts.Expression): Cut {
  return { edits: [{ start: node.pos, end: node.end, text: " (void 0)" }], nodes: [node] };
}

/** Declares the `var`s of a statement, which code outside it can see. */
function hoistedFrom(statement: ts.Node): string {
  const names: string[] = [];
  walk(statement, (node) => {
    if (ts.isVariableDeclarationList(node) && !(node.flags & ts.NodeFlags.BlockScoped)) {
      names.push(...node.declarations.flatMap(({ name }) => namesBoundBy(name)));
    }
    return !ts.isFunctionLike(node);
  });
  return names.length > 0 ? `var ${names.join(", ")};` : "";
}

function branchCut(node: ts.Statement): Cut {
  return { edits: [{ ...removal(node), text: ` {${hoistedFrom(node)}}` }], nodes: [node] };
}

function namesIn(nodes: readonly ts.Node[]): Set<string> {
  const names = new Set<string>();
  for (const root of nodes) walk(root, (node) => void (ts.isIdentifier(node) && names.add(node.text)));
  return names;
}

/** Whether a client always leaves a statement by a jump. */
function leaves(node: ts.Statement | undefined, values: SideValues): boolean {
  if (!node) return false;
  if (ts.isBlock(node)) return node.statements.some((each) => leaves(each, values));
  if (!ts.isIfStatement(node)) {
    return ts.isReturnStatement(node) || ts.isThrowStatement(node) || ts.isBreakOrContinueStatement(node);
  }
  const truth = truthOf(values.of(node.expression));
  if (truth !== undefined) return leaves(truth ? node.thenStatement : node.elseStatement, values);
  return leaves(node.thenStatement, values) && leaves(node.elseStatement, values);
}

/** The statements after a guard such as `if (!this.world.server) return`. */
function afterGuard(list: ts.Block | ts.CaseOrDefaultClause, values: SideValues): Cut[] {
  const guard = list.statements.findIndex((each) => leaves(each, values));
  if (guard < 0 || !(ts.isIfStatement(list.statements[guard]!) || ts.isBlock(list.statements[guard]!))) return [];
  const dead = new Set(list.statements.slice(guard + 1));
  const scope = ts.isBlock(list) ? list.statements : list.parent.clauses.flatMap(({ statements }) => [...statements]);
  // A function can be called above its declaration.
  let used: Set<string>;
  let size: number;
  do {
    size = dead.size;
    used = namesIn(scope.filter((each) => !dead.has(each)));
    for (const each of dead) if (ts.isFunctionDeclaration(each) && used.has(each.name!.text)) dead.delete(each);
  } while (dead.size < size);
  return [...dead].map((node) => {
    const isScoped = ts.isVariableStatement(node) && node.declarationList.flags & ts.NodeFlags.BlockScoped;
    const names = isScoped ? node.declarationList.declarations.flatMap(({ name }) => namesBoundBy(name)) : [];
    const lets = names.filter((name) => used.has(name)).map((name) => `let ${name};`);
    return { edits: [removal(node, hoistedFrom(node) + lets.join(""))], nodes: [node] };
  });
}

function skipsRight({ left, operatorToken }: ts.BinaryExpression, values: SideValues): boolean {
  switch (operatorToken.kind) {
    case ts.SyntaxKind.AmpersandAmpersandToken:
      return truthOf(values.of(left)) === false;
    case ts.SyntaxKind.BarBarToken:
      return truthOf(values.of(left)) === true;
    case ts.SyntaxKind.QuestionQuestionToken: {
      const value = values.of(left);
      return value !== undefined && value !== "falsy" && !isNullish(value);
    }
    default:
      return false;
  }
}

/** The parts directly below a node that a client never runs. */
export function deadBranchesOf(node: ts.Node, values: SideValues): Cut[] {
  if (ts.isBlock(node) || ts.isCaseClause(node) || ts.isDefaultClause(node)) return afterGuard(node, values);
  if (ts.isIfStatement(node) || ts.isWhileStatement(node)) {
    const truth = truthOf(values.of(node.expression));
    const [whenTrue, whenFalse] = ts.isIfStatement(node) ? [node.thenStatement, node.elseStatement] : [node.statement];
    const dead = truth === undefined ? undefined : truth ? whenFalse : whenTrue;
    return dead ? [branchCut(dead)] : [];
  }
  if (ts.isConditionalExpression(node)) {
    const truth = truthOf(values.of(node.condition));
    return truth === undefined ? [] : [expressionCut(truth ? node.whenFalse : node.whenTrue)];
  }
  if (ts.isBinaryExpression(node)) return skipsRight(node, values) ? [expressionCut(node.right)] : [];
  if (ts.isCallExpression(node) && node.arguments.length > 0 && values.isCutShort(node)) {
    return [{ edits: [{ start: node.arguments.pos, end: node.end - 1, text: "" }], nodes: node.arguments }];
  }
  return ts.isElementAccessExpression(node) && values.isCutShort(node) ? [expressionCut(node.argumentExpression)] : [];
}
