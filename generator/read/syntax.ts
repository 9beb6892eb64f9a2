import { ts } from "ts-morph";

/** Visits a node and all below it, except below those for which `visit` returns false. */
export function walk(node: ts.Node, visit: (node: ts.Node) => boolean | void): void {
  if (visit(node) !== false) ts.forEachChild(node, (child) => walk(child, visit));
}

export function isAccess(node: ts.Node): node is ts.PropertyAccessExpression | ts.ElementAccessExpression {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

export function isAssignment(node: ts.Node): node is ts.BinaryExpression {
  if (!ts.isBinaryExpression(node)) return false;
  const { kind } = node.operatorToken;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

/** Whether an expression is assigned, counted up or down, or deleted. */
export function isWritten(node: ts.Node): boolean {
  const { parent } = node;
  if (isAssignment(parent)) return parent.left === node;
  if (ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent)) {
    return parent.operator === ts.SyntaxKind.PlusPlusToken || parent.operator === ts.SyntaxKind.MinusMinusToken;
  }
  if (ts.isForInStatement(parent) || ts.isForOfStatement(parent)) return parent.initializer === node;
  const mayBePattern =
    ts.isArrayLiteralExpression(parent) ||
    ts.isObjectLiteralExpression(parent) ||
    ts.isSpreadElement(parent) ||
    ts.isSpreadAssignment(parent) ||
    ts.isShorthandPropertyAssignment(parent) ||
    (ts.isPropertyAssignment(parent) && parent.initializer === node) ||
    ts.isParenthesizedExpression(parent) ||
    ts.isAssertionExpression(parent) ||
    ts.isNonNullExpression(parent);
  return mayBePattern ? isWritten(parent) : ts.isDeleteExpression(parent);
}

/** The name of a member or a destructured property, unless it is computed. */
export function nameOf(node: ts.Node): string | undefined {
  const name = ts.isBindingElement(node) ? (node.propertyName ?? node.name) : (node as ts.NamedDeclaration).name;
  return name && (ts.isMemberName(name) || ts.isStringLiteralLike(name)) ? name.text : undefined;
}

export function namesBoundBy(name: ts.BindingName): string[] {
  if (ts.isIdentifier(name)) return [name.text];
  return name.elements.flatMap((element) => (ts.isBindingElement(element) ? namesBoundBy(element.name) : []));
}

/** A class and all that it extends, the nearest first. */
export function lineageOf(checker: ts.TypeChecker, node: ts.ClassLikeDeclaration): ts.ClassLikeDeclaration[] {
  const classesOf = (type: ts.Type): ts.ClassLikeDeclaration[] => {
    if (type.isIntersection()) return type.types.flatMap(classesOf);
    return type.getSymbol()?.declarations?.filter(ts.isClassLike) ?? [];
  };
  const lineage = new Set([node]);
  for (const each of lineage) {
    const type = checker.getDeclaredTypeOfSymbol(checker.getTypeAtLocation(each).symbol);
    for (const base of type.getBaseTypes()?.flatMap(classesOf) ?? []) lineage.add(base);
  }
  return [...lineage];
}
