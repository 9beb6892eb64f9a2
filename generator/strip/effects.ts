import { ts } from "ts-morph";
import { isErased } from "../read/module-graph.js";
import { fixedInitializer, isConst, symbolAt, unwrap } from "../read/symbols.js";
import { isAccess, isWritten, lineageOf, nameOf, walk } from "../read/syntax.js";
import { isStatic } from "./members.js";
import type { Part } from "./parts.js";
import type { Sources } from "./sources.js";

/** What code can change: a part's variable, what a parameter or `this` holds, the page, another package, or a log. */
export type Changed = Part | ts.ParameterDeclaration | "this" | "page" | "package" | "console";

const PAGE_GLOBALS = /^(window|document|(local|session)Storage|addEventListener|requestAnimationFrame|customElements)$/;
/** The built-in methods that change their object, and the functions of `Object` that change their first argument. */
const CHANGES_OBJECT = /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|set|add|delete|clear|next)$/;
const CHANGES_ARGUMENT = /^(assign|defineProperty|defineProperties|setPrototypeOf|freeze)$/;
/** The built-in methods whose result is a part of their object. */
const GIVES_PART = /^(get|at|find)$/;

type Call = ts.CallExpression | ts.NewExpression | ts.TaggedTemplateExpression;

const isCall = (node: ts.Node): node is Call =>
  ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isTaggedTemplateExpression(node);

/** Visits the code that runs when `root` is evaluated, which leaves out the functions and instances that it defines. */
function walkEvaluated(root: ts.Node, visit: (node: ts.Node) => void): void {
  walk(root, (node) => {
    const waits = ts.isFunctionLike(node) || (ts.isPropertyDeclaration(node) && node !== root && !isStatic(node));
    if (waits || isErased(node)) return false;
    visit(node);
    return true;
  });
}

/** Whether evaluating a declaration calls, waits or writes. */
export function runsCode(declaration: ts.Node): boolean {
  let runs = false;
  walkEvaluated(declaration, (each) => {
    const waits = ts.isAwaitExpression(each) || ts.isYieldExpression(each);
    runs ||= waits || isCall(each) || ts.isDecorator(each) || isWritten(each);
  });
  return runs;
}

/** Whether a part does something when its module loads, beyond declaring a name. */
export function acts({ node }: Part): boolean {
  const declares =
    ts.isDeclarationStatement(node) ||
    ts.isVariableDeclaration(node) ||
    ts.isExportSpecifier(node) ||
    ts.isClassElement(node);
  return !declares || runsCode(node);
}

/**
 * Works out what evaluating a part changes. A constant that only the server reads may still have put itself into a list
 * that the page reads, or have taken a number from a counter that both share.
 */
export class Effects {
  private readonly byNode: Map<ts.Node, Set<Changed>> = new Map();

  constructor(
    private readonly sources: Sources,
    private readonly split: { partOf(declaration: ts.Node): Part | undefined },
  ) {}

  of({ node }: Part): ReadonlySet<Changed> {
    return ts.isFunctionLike(node) ? new Set() : this.ofCode(node);
  }

  private ofCode(code: ts.Node): ReadonlySet<Changed> {
    const known = this.byNode.get(code);
    if (known) return known;
    const changed = new Set<Changed>();
    this.byNode.set(code, changed);
    walkEvaluated(code, (node) => {
      if (
        ts.isIdentifier(node) &&
        PAGE_GLOBALS.test(node.text) &&
        (this.declarationOf(node)?.getSourceFile().isDeclarationFile ?? true)
      ) {
        if ((node.parent as ts.NamedDeclaration).name !== node && !ts.isTypeOfExpression(node.parent))
          changed.add("page");
      }
      const isTarget = (ts.isIdentifier(node) || isAccess(node)) && isWritten(node);
      const found = isTarget ? this.holderOf(node) : isCall(node) ? this.ofCall(node) : [];
      for (const each of found) changed.add(each);
      if (!ts.isDecorator(node)) return;
      const callee = ts.isCallExpression(node.expression) ? node.expression.expression : node.expression;
      for (const body of this.functionsBehind(callee)) {
        walk(body, (inner) => this.ofFunction(inner).forEach((each) => changed.add(each)));
      }
    });
    return changed;
  }

  private declarationOf(node: ts.Node): ts.Declaration | undefined {
    return symbolAt(this.sources.checker, node)?.valueDeclaration;
  }

  /** Whose value an expression is, or is inside of. */
  private holderOf(expression: ts.Expression | undefined, seen: readonly ts.Node[] = []): Changed[] {
    const node = expression && unwrap(expression);
    if (!node || seen.includes(node)) return [];
    if (node.kind === ts.SyntaxKind.ThisKeyword || node.kind === ts.SyntaxKind.SuperKeyword) return ["this"];
    if (ts.isBinaryExpression(node)) return [node.left, node.right].flatMap((each) => this.holderOf(each, seen));
    if (ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression)) {
      return GIVES_PART.test(node.expression.name.text) ? this.holderOf(node.expression.expression, seen) : [];
    }
    const declaration =
      ts.isIdentifier(node) || ts.isPropertyAccessExpression(node) ? this.declarationOf(node) : undefined;
    const part = declaration && this.split.partOf(declaration);
    if (part && (!part.member || isStatic(declaration))) return [part];
    if (isAccess(node)) return this.holderOf(node.expression, seen);
    if (ts.isIdentifier(node) && (declaration?.getSourceFile().isDeclarationFile ?? true)) {
      return [node.text === "console" ? "console" : "package"];
    }
    const variable =
      declaration && ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
    if (variable && ts.isParameter(variable)) return [variable];
    if (!variable || !ts.isVariableDeclaration(variable) || !isConst(variable)) return [];
    const loop = variable.parent.parent;
    return this.holderOf(ts.isForOfStatement(loop) ? loop.expression : variable.initializer, [...seen, node]);
  }

  /** The game's own code that runs when an expression is called. */
  private functionsBehind(expression: ts.Expression): ts.Node[] {
    const node = unwrap(expression);
    if (ts.isFunctionLike(node)) return [node];
    const declarations = symbolAt(this.sources.checker, node)?.declarations ?? [];
    return declarations.flatMap((declaration): ts.Node[] => {
      const { fileName, isDeclarationFile } = declaration.getSourceFile();
      if (isDeclarationFile || this.sources.isNetgen(fileName)) return [];
      if (ts.isClassLike(declaration)) return [declaration];
      const value = ts.isPropertyAssignment(declaration) ? declaration.initializer : fixedInitializer(declaration);
      const code = value ? unwrap(value) : declaration;
      return ts.isFunctionLike(code) && (code as ts.FunctionLikeDeclaration).body ? [code] : [];
    });
  }

  private ofFunction(node: ts.Node): Changed[] {
    if (ts.isClassLike(node)) {
      return lineageOf(this.sources.checker, node)
        .flatMap(({ members }) => members.filter((member) => !isStatic(member)))
        .flatMap((member) => {
          if (ts.isConstructorDeclaration(member)) return this.ofFunction(member);
          return ts.isPropertyDeclaration(member) ? [...this.ofCode(member)] : [];
        });
    }
    const { body, parameters } = ts.isFunctionLike(node) ? (node as ts.FunctionLikeDeclaration) : ({} as never);
    return body ? [body, ...parameters].flatMap((code) => [...this.ofCode(code)]) : [];
  }

  private ofCall(call: Call): Changed[] {
    const callee = unwrap(ts.isTaggedTemplateExpression(call) ? call.tag : call.expression);
    if (callee.kind === ts.SyntaxKind.SuperKeyword) return [];
    const args = ts.isTaggedTemplateExpression(call) ? [] : [...(call.arguments ?? [])];
    const receiver = isAccess(callee) && !ts.isNewExpression(call) ? callee.expression : undefined;
    const functions = this.functionsBehind(callee);
    const own = functions.flatMap((code) =>
      this.ofFunction(code).flatMap((changed) => {
        if (changed === "this") return ts.isArrowFunction(code) ? [changed] : this.holderOf(receiver);
        const isParameter = typeof changed === "object" && "kind" in changed;
        const isOwn = isParameter && (changed.parent === code || ts.isConstructorDeclaration(changed.parent));
        return isOwn ? this.holderOf(args[changed.parent.parameters.indexOf(changed)]) : [changed];
      }),
    );
    // A function that is passed on may be called at once, with the items of the receiver.
    const callbacks = args
      .flatMap((argument) => this.functionsBehind(argument).filter((code) => !ts.isClassLike(code)))
      .flatMap((code) =>
        this.ofFunction(code).flatMap((changed) =>
          typeof changed === "object" && "kind" in changed && changed.parent === code
            ? this.holderOf(receiver)
            : [changed],
        ),
      );
    return [...own, ...callbacks, ...(functions.length > 0 ? [] : this.ofUnseenCall(callee, args[0]))];
  }

  private ofUnseenCall(callee: ts.Expression, argument: ts.Expression | undefined): Changed[] {
    const declaration = this.declarationOf(callee);
    if (!declaration || !this.sources.isBuiltIn(declaration)) return this.ofPackageCall(callee);
    const name = nameOf(declaration) ?? "";
    if (CHANGES_ARGUMENT.test(name)) return this.holderOf(argument);
    return CHANGES_OBJECT.test(name) ? this.holderOf(callee) : [];
  }

  /** A package's method is taken to change only its object. In a chain of calls, the first one says whose that is. */
  private ofPackageCall(callee: ts.Expression): Changed[] {
    const holders = this.holderOf(callee);
    const object = isAccess(callee) ? unwrap(callee.expression) : undefined;
    const isChain = object && ts.isCallExpression(object) && this.functionsBehind(object.expression).length === 0;
    const isKnown = isChain || (object && holders.length > 0);
    return isKnown ? holders : ["package", ...holders];
  }
}
