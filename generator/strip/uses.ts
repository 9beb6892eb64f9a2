import { ts } from "ts-morph";
import { isErased } from "../read/module-graph.js";
import { localSymbolAt, resolveAlias, symbolAt } from "../read/symbols.js";
import { lineageOf, nameOf } from "../read/syntax.js";
import { MARKUP_FILE, loadedBy } from "./links.js";
import { isMember, isStatic, subjectOf } from "./members.js";
import type { Link, Module, Part } from "./parts.js";
import { type Sources, diagnosticOf } from "./sources.js";
import type { Split } from "./split.js";

/** The names that an import declares. */
export function bindingsOf(node: ts.Node): ts.NamedDeclaration[] {
  const clause = ts.isImportDeclaration(node) ? node.importClause : undefined;
  const named = clause?.namedBindings;
  const others = !named ? [] : ts.isNamespaceImport(named) ? [named] : named.elements;
  return [...(clause?.name ? [clause] : []), ...others];
}

function isReference(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  return (
    (parent as ts.NamedDeclaration).name !== node && !(ts.isBindingElement(parent) && parent.propertyName === node)
  );
}

/** Fills in what each part uses. In doubt, a part does use another. */
export class Uses {
  private readonly checker: ts.TypeChecker;
  private readonly members: Map<string, Part[]> = new Map();
  private readonly topLevel: Map<string, Part[]> = new Map();

  constructor(
    private readonly sources: Sources,
    private readonly split: Split,
  ) {
    this.checker = sources.checker;
    for (const part of [...split.modules.values()].flatMap(({ parts }) => parts)) {
      const [table, name] = [part.member ? this.members : this.topLevel, nameOf(part.node)];
      if (name !== undefined && (!part.member || isMember(part.node)))
        table.set(name, [...(table.get(name) ?? []), part]);
    }
    for (const module of split.modules.values()) {
      this.visit(module.file, module.start);
      if (MARKUP_FILE.test(module.path)) this.useAllIn(module);
      else this.findPlainImports(module);
    }
  }

  /** The parts behind all that a module exports. */
  exportsOf({ file }: Module): Part[] {
    const symbol = this.checker.getSymbolAtLocation(file);
    return symbol ? this.exportedBy(symbol, new Set()) : [];
  }

  /** The parts that a name leads through, up to its declaration. */
  partsBehind(first: ts.Symbol | undefined): Part[] {
    const symbols = new Set(first ? [this.checker.getExportSymbolOfSymbol(first)] : []);
    for (const symbol of symbols) {
      const next = symbol.flags & ts.SymbolFlags.Alias ? this.checker.getImmediateAliasedSymbol(symbol) : undefined;
      if (next) symbols.add(next);
    }
    return [...symbols].flatMap(({ declarations = [] }) =>
      declarations.flatMap((each) => this.split.partOf(each) ?? []),
    );
  }

  private exportedBy(module: ts.Symbol, seen: Set<ts.Symbol>): Part[] {
    if (seen.has(module)) return [];
    seen.add(module);
    return this.checker.getExportsOfModule(module).flatMap((symbol) => {
      const inner = this.moduleBehind(symbol);
      return [...this.partsBehind(symbol), ...(inner ? this.exportedBy(inner, seen) : [])];
    });
  }

  private moduleBehind(symbol: ts.Symbol): ts.Symbol | undefined {
    const target = resolveAlias(this.checker, symbol);
    return target.valueDeclaration && ts.isSourceFile(target.valueDeclaration) ? target : undefined;
  }

  private visit(node: ts.Node, above: Part): void {
    if (isErased(node) || (ts.isExportDeclaration(node) && node.isTypeOnly)) return;
    const part = this.split.owners.get(node) ?? above;
    if (ts.isExportSpecifier(node)) return node.isTypeOnly ? undefined : this.useExported(node, part);
    if (ts.isIdentifier(node) && isReference(node)) this.use(localSymbolAt(this.checker, node), node, part);
    else if (ts.isExportDeclaration(node)) this.link(part.module.imports.get(node), this.split.owners.get(node));
    else if (!part.module.isGenerated) this.useMembers(node, part);
    for (const specifier of loadedBy(node, this.sources.root)) {
      const target = this.sources.resolve(specifier, part.module.path);
      part.links.add({ from: part.module, specifier, target });
      const module = target.kind === "script" ? this.split.modules.get(target.path) : undefined;
      for (const exported of module ? this.exportsOf(module) : []) part.mayUse.add(exported);
    }
    ts.forEachChild(node, (child) => this.visit(child, part));
  }

  private link(link: Link | undefined, part: Part | undefined): void {
    if (link) part?.links.add(link);
  }

  private useExported(node: ts.ExportSpecifier, part: Part): void {
    const link = part.module.imports.get(node.parent.parent);
    this.link(link, part);
    if (link?.target.kind === "unknown") this.useByName((node.propertyName ?? node.name).text, part);
    const symbol = link
      ? this.checker.getSymbolAtLocation(node.name)
      : this.checker.getExportSpecifierLocalTargetSymbol(node);
    this.use(symbol, node, part);
  }

  private use(symbol: ts.Symbol | undefined, node: ts.Node, part: Part): void {
    if (!symbol) return;
    for (const used of this.partsBehind(symbol)) this.usePart(used, part);
    if (this.sources.netgenName(resolveAlias(this.checker, symbol)) === "createTestGame") part.startsServer = true;
    for (const binding of symbol.declarations ?? []) {
      const link = part.module.imports.get(ts.findAncestor(binding, ts.isImportDeclaration) ?? binding);
      if (!link) continue;
      part.links.add(link);
      part.bindings.add(binding);
      // An alias that only the bundler knows may lead to any of the game's modules.
      if (link.target.kind !== "unknown") continue;
      if (ts.isImportSpecifier(binding)) this.useByName((binding.propertyName ?? binding.name).text, part);
      else if (ts.isPropertyAccessExpression(node.parent)) this.useByName(node.parent.name.text, part);
    }
    if (resolveAlias(this.checker, symbol).flags & ts.SymbolFlags.Class) this.useStatics(node, part);
    const module = this.moduleBehind(symbol);
    const { parent } = node;
    if (module && ts.isPropertyAccessExpression(parent))
      this.use(this.checker.getSymbolAtLocation(parent), parent, part);
    else if (module) for (const exported of this.exportedBy(module, new Set())) part.mayUse.add(exported);
  }

  private usePart(used: Part, part: Part): void {
    if (used !== part) part.uses.add(used);
    if (used.makesServer && !part.module.isGenerated) part.startsServer = true;
  }

  private useByName(name: string, part: Part): void {
    for (const used of this.topLevel.get(name) ?? []) this.usePart(used, part);
  }

  private useMembers(node: ts.Node, part: Part): void {
    if (node.kind === ts.SyntaxKind.ThisKeyword) {
      this.useStatics(node, part);
    } else if (ts.isStringLiteralLike(node)) {
      // An option such as `onChange` names a method, and `Reflect.get` or a list of keys names a field.
      const owner = ts.findAncestor(node, ts.isClassLike);
      const named = this.members.get(node.text) ?? [];
      for (const each of named)
        if (ts.isMethodDeclaration(each.node) || each.node.parent === owner) part.uses.add(each);
    } else if (ts.isPropertyAccessExpression(node)) {
      this.useMember(node.name.text, node.expression, part);
      this.checkMarked(node, part);
    } else if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent)) {
      this.useMember(node.dotDotDotToken ? undefined : nameOf(node), node.parent, part);
    } else if (ts.isElementAccessExpression(node)) {
      const key = this.checker.getTypeAtLocation(node.argumentExpression);
      for (const each of key.isUnion() ? key.types : [key]) {
        if (each.flags & ts.TypeFlags.NumberLike) continue;
        this.useMember(each.isStringLiteral() ? each.value : undefined, node.expression, part);
      }
    }
  }

  /** Whatever is handed a class, other than netgen, may list its constants, as `Object.values` does. */
  private useStatics(node: ts.Node, part: Part): void {
    const { parent } = node;
    const callee = ts.isCallExpression(parent) && parent.expression !== node ? parent.expression : undefined;
    if (!callee && !ts.isSpreadAssignment(parent) && !ts.isForInStatement(parent)) return;
    if (part.module.isGenerated || (callee && this.sources.netgenName(symbolAt(this.checker, callee)))) return;
    const type = this.checker.getTypeAtLocation(node);
    const { symbol } = type as Partial<ts.Type>;
    if (!symbol || this.checker.getTypeOfSymbol(symbol) !== type) return;
    for (const property of type.getProperties()) for (const used of this.partsBehind(property)) part.uses.add(used);
  }

  private checkMarked(node: ts.PropertyAccessExpression, part: Part): void {
    const marked = this.split.marked.get(node.name.text);
    const member =
      marked && this.checker.getSymbolAtLocation(node)?.declarations?.find((each) => marked.includes(each));
    if (!member || !isMember(member)) return;
    const cause = `${subjectOf(member)} has @serverOnly, so this code throws if a client runs it.`;
    part.warnings.push(
      diagnosticOf(
        node.name,
        cause,
        "Put it under `if (this.world.server)`, or in a member that has @serverOnly() too.",
      ),
    );
  }

  /** With no name, it is any member of that very class. */
  private useMember(name: string | undefined, holder: ts.Node, part: Part): void {
    const candidates = name === undefined ? [...this.members.values()].flat() : (this.members.get(name) ?? []);
    const mayStartServer = name === "createTestGame" || this.topLevel.get(name!)?.some((each) => each.makesServer);
    if (candidates.length === 0 && !mayStartServer) return;
    const { checker } = this;
    const type = checker.getApparentType(checker.getTypeAtLocation(holder).getNonNullableType());
    if (mayStartServer) this.use(type.getProperty(name!), holder, part);
    if (type.flags & ts.TypeFlags.Any && !this.sources.hasAllTypes) {
      if (name !== undefined) for (const candidate of candidates) part.doubts.add(candidate);
      return;
    }
    const classes = this.classesOf(type);
    for (const candidate of candidates) {
      if (!isMember(candidate.node)) continue;
      const owner = candidate.node.parent as ts.ClassLikeDeclaration;
      const isKin = classes.some(
        (each) => lineageOf(checker, each).includes(owner) || lineageOf(checker, owner).includes(each),
      );
      const { symbol } = checker.getTypeAtLocation(owner);
      const own = isStatic(candidate.node) ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol);
      if (!isKin && (name === undefined || !checker.isTypeAssignableTo(own, type))) continue;
      part.uses.add(candidate);
      if (isKin || !candidate.member?.isSaved) continue;
      const cause = `This may be an entity, so the initializer of ${subjectOf(candidate.node)} stays in the page.`;
      part.warnings.push(diagnosticOf(holder, cause, "If it is a secret, mark the field with @serverOnly() too."));
    }
  }

  private classesOf(type: ts.Type): ts.ClassLikeDeclaration[] {
    if (type.isUnionOrIntersection()) return type.types.flatMap((each) => this.classesOf(each));
    return type.getSymbol()?.declarations?.filter(ts.isClassLike) ?? [];
  }

  /** A template may use any import, and any member whose name is in it. */
  private useAllIn({ imports, start, path }: Module): void {
    for (const [node, link] of imports) {
      start.links.add(link);
      for (const { name } of bindingsOf(node)) this.use(this.checker.getSymbolAtLocation(name!), name!, start);
    }
    if (path.endsWith(".html")) return;
    for (const word of new Set(ts.sys.readFile(path)?.match(/[\w$]+/g))) {
      for (const member of this.members.get(word) ?? []) start.uses.add(member);
    }
  }

  /** An import that no code uses still loads its module, unless the compiler drops it as an import of types. */
  private findPlainImports({ imports, start, parts, serverCode, path }: Module): void {
    const isKept = this.sources.options.verbatimModuleSyntax === true || /\.[cm]?jsx?$/.test(path);
    const used = new Set([...parts, serverCode].flatMap(({ links }) => [...links]));
    for (const [node, link] of imports) {
      const isBare = ts.isImportDeclaration(node) && !node.importClause;
      if (isBare || (isKept && !used.has(link))) start.links.add(link);
    }
  }
}
