import { ts } from "ts-morph";
import { ModuleGraph, isErased } from "./module-graph.js";
import type { Problems } from "./problems.js";
import type { SchemaProgram } from "./program.js";
import { fixedInitializer, hasModifier, symbolAt, unwrap } from "./symbols.js";

/** A name that is evaluated while a module loads, and the module that must have run by then. */
interface Need {
  readonly name: ts.Identifier;
  readonly provider: ts.SourceFile;
}

/** Function declarations are not among these, because they exist before their module runs. */
const SET_BY_RUNNING = ts.SymbolFlags.Class | ts.SymbolFlags.Variable | ts.SymbolFlags.Enum;

function isInstanceField(node: ts.Node): node is ts.PropertyDeclaration {
  return ts.isPropertyDeclaration(node) && !hasModifier(node, ts.ModifierFlags.Static);
}

/** The code that a call or a `new` runs, as far as its target is plain to see. */
function codeRunBy({ expression }: ts.CallExpression | ts.NewExpression, checker: ts.TypeChecker): ts.Node[] {
  const declaration = symbolAt(checker, expression)?.valueDeclaration;
  const target = unwrap(fixedInitializer(declaration) ?? expression);
  const callee = ts.isFunctionLike(target) ? target : declaration;
  if (!callee) return [];
  const bodyOf = (node: ts.Node): ts.Node[] =>
    ts.isFunctionLike(node) && "body" in node && node.body ? [node.body] : [];
  if (!ts.isClassLike(callee)) return bodyOf(callee);
  return callee.members.flatMap((member) => {
    if (isInstanceField(member)) return member.initializer ?? [];
    return ts.isConstructorDeclaration(member) ? bodyOf(member) : [];
  });
}

function needsOf(file: ts.SourceFile, checker: ts.TypeChecker): Need[] {
  const needs: Need[] = [];
  const entered = new Set<ts.Node>();
  const visit = (node: ts.Node): void => {
    if (isErased(node) || ts.isExportDeclaration(node)) return;
    if (ts.isIdentifier(node)) {
      const symbol = symbolAt(checker, node);
      const declaration = symbol?.valueDeclaration;
      const isExportedValue = declaration && (symbol.flags & SET_BY_RUNNING || ts.isExportAssignment(declaration));
      const isLocal = declaration && ts.findAncestor(declaration, ts.isFunctionLike);
      if (isExportedValue && !isLocal) needs.push({ name: node, provider: declaration.getSourceFile() });
    } else if (ts.isFunctionLike(node) || isInstanceField(node)) {
      if (ts.canHaveDecorators(node)) ts.getDecorators(node)?.forEach(visit);
    } else {
      ts.forEachChild(node, visit);
      if (!ts.isCallExpression(node) && !ts.isNewExpression(node)) return;
      for (const code of codeRunBy(node, checker).filter((part) => !entered.has(part))) {
        entered.add(code);
        visit(code);
      }
    }
  };
  visit(file);
  return needs.filter(({ provider }) => provider !== file);
}

/** Reports the import cycles that throw if some schema file is the first to be imported. Other cycles are fine. */
export function checkImportCycles(
  { program, schemaFiles, libraryFile, nameOf }: SchemaProgram,
  problems: Problems,
): void {
  const graph = new ModuleGraph(program, libraryFile);
  const needs = new Map<ts.SourceFile, Need[]>();
  const reported = new Set<string>();
  for (const entry of schemaFiles) {
    const order = graph.loadOrder(entry);
    const waiting = new Set(order);
    for (const file of order) {
      waiting.delete(file);
      if (!needs.has(file)) needs.set(file, needsOf(file, program.getTypeChecker()));
      for (const { name, provider } of needs.get(file)!.filter((need) => waiting.has(need.provider))) {
        const key = JSON.stringify([file.fileName, provider.fileName, name.text]);
        if (reported.has(key)) continue;
        reported.add(key);
        const back = graph.chain(provider, file) ?? graph.chain(entry, file)!;
        const cycle = [...back, ...(graph.chain(file, back[0]!)?.slice(1) ?? [])].map(nameOf).join(" -> ");
        const cause = `${name.text} is used before it exists if ${nameOf(entry)} is imported first, because of the import cycle ${cycle}.`;
        const cure = `Use \`import type\` where only types are needed, or move ${name.text} to a file outside the cycle.`;
        problems.report(name, cause, cure);
      }
    }
  }
}
