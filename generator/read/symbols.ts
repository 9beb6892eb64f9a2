import { ts } from "ts-morph";

/** The symbol behind any number of imports and re-exports. */
export function resolveAlias(checker: ts.TypeChecker, symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias
    ? checker.getAliasedSymbol(symbol)
    : checker.getExportSymbolOfSymbol(symbol);
}

/** The symbol that a name stands for, before imports are followed. */
export function localSymbolAt(checker: ts.TypeChecker, node: ts.Node): ts.Symbol | undefined {
  return ts.isShorthandPropertyAssignment(node.parent)
    ? checker.getShorthandAssignmentValueSymbol(node.parent)
    : checker.getSymbolAtLocation(node);
}

export function symbolAt(checker: ts.TypeChecker, node: ts.Node): ts.Symbol | undefined {
  const symbol = localSymbolAt(checker, node);
  return symbol && resolveAlias(checker, symbol);
}

/** What a module exports, by exported name. */
export function exportsOf(checker: ts.TypeChecker, module: ts.Node): Map<string, ts.Symbol> {
  const symbol = checker.getSymbolAtLocation(module);
  const exported = symbol ? checker.getExportsOfModule(symbol) : [];
  return new Map(exported.map((member) => [member.name, resolveAlias(checker, member)]));
}

export function hasModifier(node: ts.Declaration, flags: ts.ModifierFlags): boolean {
  return (ts.getCombinedModifierFlags(node) & flags) !== 0;
}

/** The expression inside parentheses and type assertions. */
export function unwrap(node: ts.Expression): ts.Expression {
  const wraps =
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node);
  return wraps ? unwrap(node.expression) : node;
}

/** The initializer of a declaration that can never be assigned again. */
export function fixedInitializer(declaration: ts.Declaration | undefined): ts.Expression | undefined {
  if (!declaration) return undefined;
  if (ts.isExportAssignment(declaration)) return declaration.expression;
  if (ts.isVariableDeclaration(declaration)) return isConst(declaration) ? declaration.initializer : undefined;
  const fixed =
    hasModifier(declaration, ts.ModifierFlags.Static) && hasModifier(declaration, ts.ModifierFlags.Readonly);
  return fixed && ts.isPropertyDeclaration(declaration) ? declaration.initializer : undefined;
}

export function isConst(declaration: ts.Declaration): boolean {
  return (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) === Number(ts.NodeFlags.Const);
}

/** The name of a member, unless it is computed or `#private`. */
export function plainName(member: ts.NamedDeclaration): string | undefined {
  const { name } = member;
  return name && (ts.isIdentifier(name) || ts.isStringLiteral(name) || ts.isNumericLiteral(name))
    ? name.text
    : undefined;
}

export function classOf(type: ts.Type): ts.ClassLikeDeclaration | undefined {
  const declaration = type.getSymbol()?.valueDeclaration;
  const target = isReference(type) ? type.target : type;
  // `typeof Soldier` has the class's symbol too, but is no instance.
  return declaration && ts.isClassLike(declaration) && target.isClass() ? declaration : undefined;
}

export function isReference(type: ts.Type): type is ts.TypeReference {
  return (
    (type.flags & ts.TypeFlags.Object) !== 0 && ((type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference) !== 0
  );
}

export function classSymbol(checker: ts.TypeChecker, node: ts.ClassLikeDeclaration): ts.Symbol {
  return checker.getTypeAtLocation(node).symbol;
}

export function instanceType(checker: ts.TypeChecker, node: ts.ClassLikeDeclaration): ts.Type {
  return checker.getDeclaredTypeOfSymbol(classSymbol(checker, node));
}

export function className(node: ts.ClassLikeDeclaration): string {
  return node.name?.text ?? "(anonymous class)";
}

export function isAbstract(node: ts.ClassLikeDeclaration): boolean {
  return hasModifier(node, ts.ModifierFlags.Abstract);
}

/** Where a diagnostic about a declaration points. */
export function placeOf(node: ts.NamedDeclaration): ts.Node {
  return node.name ?? node;
}
