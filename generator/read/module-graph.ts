import { ts } from "ts-morph";
import { localSymbolAt, resolveAlias } from "./symbols.js";

/** Whether the compiler erases the node, and with it every name inside. */
export function isErased(node: ts.Node): boolean {
  if (ts.isHeritageClause(node)) return node.token === ts.SyntaxKind.ImplementsKeyword;
  if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isImportDeclaration(node)) return true;
  return ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node);
}

function importedNames({ name, namedBindings }: ts.ImportClause): ts.Identifier[] {
  const named = namedBindings && (ts.isNamespaceImport(namedBindings) ? [namedBindings] : namedBindings.elements);
  return [...(name ? [name] : []), ...(named ?? []).map((binding) => binding.name)];
}

/** Which of a game's modules load which, once types are erased. */
export class ModuleGraph {
  private readonly checker: ts.TypeChecker;
  private readonly keepsUnusedImports: boolean;
  private readonly imports = new Map<ts.SourceFile, readonly ts.SourceFile[]>();

  constructor(
    program: ts.Program,
    private readonly libraryFile: ts.SourceFile,
  ) {
    this.checker = program.getTypeChecker();
    this.keepsUnusedImports = program.getCompilerOptions().verbatimModuleSyntax === true;
  }

  /** The modules that run when `entry` is imported first, in the order in which they run. */
  loadOrder(entry: ts.SourceFile): ts.SourceFile[] {
    const seen = new Set<ts.SourceFile>();
    const order: ts.SourceFile[] = [];
    const visit = (file: ts.SourceFile): void => {
      if (seen.has(file)) return;
      seen.add(file);
      this.importsOf(file).forEach(visit);
      order.push(file);
    };
    visit(entry);
    return order;
  }

  /** The shortest chain of imports from one module to another, both included. */
  chain(from: ts.SourceFile, to: ts.SourceFile): readonly ts.SourceFile[] | undefined {
    const chains = new Map([[from, [from]]]);
    for (const [file, chain] of chains) {
      for (const next of this.importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
    }
    return chains.get(to);
  }

  private importsOf(file: ts.SourceFile): readonly ts.SourceFile[] {
    if (!this.imports.has(file))
      this.imports.set(
        file,
        file.statements.flatMap((node) => this.loadedBy(node) ?? []),
      );
    return this.imports.get(file)!;
  }

  private loadedBy(node: ts.Statement): ts.SourceFile | undefined {
    if (!(ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) || !node.moduleSpecifier) return undefined;
    const file = this.checker.getSymbolAtLocation(node.moduleSpecifier)?.valueDeclaration;
    if (!file || !ts.isSourceFile(file) || file.isDeclarationFile || file === this.libraryFile) return undefined;
    return (ts.isImportDeclaration(node) ? this.keepsImport(node) : this.keepsExport(node)) ? file : undefined;
  }

  private keepsImport({ importClause, parent }: ts.ImportDeclaration): boolean {
    if (!importClause) return true;
    if (importClause.phaseModifier === ts.SyntaxKind.TypeKeyword) return false;
    return this.keepsUnusedImports || importedNames(importClause).some((name) => this.isUsedAsValue(name, parent));
  }

  private keepsExport({ isTypeOnly, exportClause }: ts.ExportDeclaration): boolean {
    if (isTypeOnly) return false;
    if (this.keepsUnusedImports || !exportClause || ts.isNamespaceExport(exportClause)) return true;
    return exportClause.elements.some((element) => !element.isTypeOnly && this.isValue(element.name));
  }

  private isValue(name: ts.Node): boolean {
    const symbol = this.checker.getSymbolAtLocation(name);
    return !!symbol && (resolveAlias(this.checker, symbol).flags & ts.SymbolFlags.Value) !== 0;
  }

  private isUsedAsValue(name: ts.Identifier, scope: ts.Node): boolean {
    const symbol = this.checker.getSymbolAtLocation(name);
    const uses = (node: ts.Node): boolean => {
      if (ts.isExportSpecifier(node)) {
        return (
          !ts.isTypeOnlyExportDeclaration(node) && this.checker.getExportSpecifierLocalTargetSymbol(node) === symbol
        );
      }
      if (ts.isIdentifier(node)) return node.text === name.text && localSymbolAt(this.checker, node) === symbol;
      return !isErased(node) && (ts.forEachChild(node, uses) ?? false);
    };
    return this.isValue(name) && uses(scope);
  }
}
