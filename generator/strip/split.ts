import { ts } from "ts-morph";
import type { Diagnostic } from "../diagnostics.js";
import { isErased } from "../read/module-graph.js";
import { SideValues } from "../read/side-values.js";
import { hasModifier, isConst, symbolAt, unwrap } from "../read/symbols.js";
import { nameOf, walk } from "../read/syntax.js";
import { deadBranchesOf } from "./branches.js";
import { type Cut, removal } from "./edits.js";
import { runsCode } from "./effects.js";
import { MARKUP_FILE } from "./links.js";
import { helperCut, isMember, isServerOnly, savedFieldCut, serverMemberCut, throwing } from "./members.js";
import { Module, Part } from "./parts.js";
import { type Sources, diagnosticOf } from "./sources.js";

const NO_SERVER =
  "This page was built without server code, since netgen did not see that it runs a server. " +
  "Import this function by its name, or list the module that does in the plugin's option `pages`.";

function topLevelNodes(statement: ts.Statement): readonly ts.Node[] {
  if (isErased(statement) || hasModifier(statement as ts.Node as ts.Declaration, ts.ModifierFlags.Ambient)) return [];
  if (ts.isVariableStatement(statement)) return statement.declarationList.declarations;
  if (!ts.isExportDeclaration(statement)) return [statement];
  const { exportClause, isTypeOnly } = statement;
  if (isTypeOnly) return [];
  if (!exportClause || !ts.isNamedExports(exportClause)) return [statement];
  return exportClause.elements.filter((element) => !element.isTypeOnly);
}

/** The function or the constant that a statement in a block declares, if it does nothing else. */
function localIn(node: ts.Node): ts.Declaration | undefined {
  if (!ts.isBlock(node.parent)) return undefined;
  if (ts.isFunctionDeclaration(node)) return node;
  const [only, ...others] = ts.isVariableStatement(node) ? node.declarationList.declarations : [];
  return only && others.length === 0 && isConst(only) && ts.isIdentifier(only.name) && !runsCode(only)
    ? only
    : undefined;
}

/** A game's modules, each split into parts and into the code that is the server's wherever it stands. */
export class Split {
  readonly modules: Map<string, Module> = new Map();
  /** The part that begins at a node. What lies below it is that part's too, down to the next node in here. */
  readonly owners: Map<ts.Node, Part> = new Map();
  /** The members that have `@serverOnly()`, by name. */
  readonly marked: Map<string | undefined, ts.Node[]> = new Map();
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  private readonly values: SideValues;

  constructor(private readonly sources: Sources) {
    this.values = new SideValues("client", sources);
    for (const [path, file] of sources.files) {
      const module = new Module(path, file);
      this.modules.set(path, module);
      this.owners.set(file, module.start);
      for (const statement of file.statements) this.readImport(statement, module);
      if (MARKUP_FILE.test(path)) continue;
      for (const node of file.statements.flatMap(topLevelNodes)) {
        const part = this.add(new Part(module, node));
        if (module.isGenerated) this.findServerMaker(part);
        else this.findServerCode(part);
      }
    }
  }

  /** The part that a declaration is, or that it is a destructured name of. */
  partOf(declaration: ts.Node): Part | undefined {
    const node = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
    const part = this.owners.get(ts.isNamespaceExport(node) ? node.parent : node);
    return part && part !== part.module.serverCode && part !== part.module.start ? part : undefined;
  }

  private add(part: Part): Part {
    part.module.parts.push(part);
    for (const node of part.member?.cut.nodes ?? [part.node]) this.owners.set(node, part);
    return part;
  }

  private cut({ edits, nodes }: Cut, module: Module): void {
    module.edits.push(...edits);
    for (const node of nodes) this.owners.set(node, module.serverCode);
  }

  private readImport(node: ts.Statement, from: Module): void {
    if (!(ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) || !node.moduleSpecifier) return;
    const isType = ts.isImportDeclaration(node)
      ? node.importClause?.phaseModifier === ts.SyntaxKind.TypeKeyword
      : node.isTypeOnly;
    if (isType || !ts.isStringLiteral(node.moduleSpecifier)) return;
    const specifier = node.moduleSpecifier.text;
    const target = this.sources.resolve(specifier, from.path);
    from.imports.set(node, { from, specifier, target });
    if (specifier === "netgen" && target.kind === "unknown") {
      const cause = 'The module "netgen" cannot be found from here, so neither can server code.';
      const cure = "Install netgen. If a path alias provides it, name that tsconfig in the plugin's option `tsconfig`.";
      this.errors.push(diagnosticOf(node, cause, cure));
    }
  }

  private findServerMaker(part: Part): void {
    const { node } = part;
    if (!ts.isFunctionDeclaration(node) || !node.body) return;
    walk(node.body, (each) => {
      const made = ts.isNewExpression(each) ? symbolAt(this.sources.checker, each.expression) : undefined;
      part.makesServer ||= this.sources.netgenName(made) === "Server";
    });
    const edits = [{ start: node.body.getStart(), end: node.body.end, text: throwing(NO_SERVER) }];
    if (part.makesServer) this.cut({ edits, nodes: [node.body] }, part.module);
  }

  private findServerCode(top: Part): void {
    const { module } = top;
    const holderOf = (node: ts.Node): Part => this.owners.get(node.parent) ?? holderOf(node.parent);
    walk(top.node, (node) => {
      if (this.owners.get(node) === module.serverCode || isErased(node)) return false;
      for (const cut of deadBranchesOf(node, this.values)) this.cut(cut, module);
      this.check(node);
      const local = localIn(node);
      if (local) {
        const cut = { edits: [removal(node)], nodes: [local] };
        this.add(new Part(module, local, { holder: holderOf(node), cut, isSaved: false }));
      }
      if (!isMember(node)) return true;
      const always = serverMemberCut(node, this.sources);
      const saved = always ? undefined : savedFieldCut(node, this.sources);
      const cut = saved ?? helperCut(node, this.sources);
      if (always && isServerOnly(node, this.sources))
        this.marked.set(nameOf(node), [node, ...(this.marked.get(nameOf(node)) ?? [])]);
      if (always) this.cut(always, module);
      else if (cut) this.add(new Part(module, node, { holder: holderOf(node), cut, isSaved: cut === saved }));
      return true;
    });
  }

  /** Reports what looks like server code, and would stay. */
  private check(node: ts.Node): void {
    if (ts.isDecorator(node) && !isMember(node.parent) && this.sources.markerOf(node.expression) === "serverOnly") {
      const cure = "Mark members. For a whole module, use the plugin's option `serverOnly`.";
      this.errors.push(diagnosticOf(node, "@serverOnly() is for the fields, methods and accessors of a class.", cure));
    }
    if (!ts.isPropertyAccessExpression(node) || node.name.text !== "server") return;
    const world = unwrap(node.expression);
    const name = ts.isIdentifier(world) ? world.text : ts.isPropertyAccessExpression(world) && nameOf(world);
    if (name !== "world" || !(this.sources.checker.getTypeAtLocation(node.expression).flags & ts.TypeFlags.Any)) return;
    const cause = "This world has no known type, so the code that it guards stays in the page.";
    this.warnings.push(diagnosticOf(node, cause, "Give it the type World."));
  }
}
