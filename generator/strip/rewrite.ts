/** Writes a module as a page has it. */
import { ts } from "ts-morph";
import { type Edit, applyEdits, listRemovals, removal } from "./edits.js";
import type { Link, Module, Part } from "./parts.js";
import type { Reach } from "./reach.js";
import { bindingsOf } from "./uses.js";

/** An import that goes still has its place in the order in which the page's modules run. */
function withoutImport(node: ts.Node, link: Link | undefined, reach: Reach): Edit {
  const target = link && reach.moduleAt(link);
  const stays =
    link && (reach.links.has(link) || (target && reach.loaded.has(target) && !link.specifier.includes("?")));
  // A bare import would make esbuild warn in a package that has `"sideEffects": false`.
  const name = `netgen$${node.pos}`;
  return removal(node, stays ? `import * as ${name} from ${JSON.stringify(link.specifier)}; ${name};` : "");
}

function importEdits(node: ts.ImportDeclaration, link: Link, reach: Reach, isGone: (name: ts.Node) => boolean): Edit[] {
  const { start, serverCode, parts } = link.from;
  const usersOf = (binding: ts.Node): Part[] =>
    [start, serverCode, ...parts].filter((part) => part.bindings.has(binding));
  const stays = (binding: ts.NamedDeclaration): boolean => {
    const users = usersOf(binding);
    return users.length > 0 ? users.some((part) => reach.kept.has(part)) : !isGone(binding.name!);
  };
  const bindings = bindingsOf(node);
  const left = bindings.filter(stays);
  if (left.length === bindings.length) return [];
  if (!left.some((binding) => usersOf(binding).length > 0)) return [withoutImport(node, link, reach)];
  const named = left.filter(ts.isImportSpecifier).map((binding) => binding.getText());
  const whole = left.flatMap((each) =>
    ts.isImportSpecifier(each) ? [] : (ts.isImportClause(each) ? each.name! : each).getText(),
  );
  const text = [...whole, ...(named.length > 0 ? [`{ ${named.join(", ")} }`] : [])].join(", ");
  return [{ start: node.importClause!.getStart(), end: node.importClause!.end, text }];
}

/** `isGone` tells whether an imported name leads to a part that the page lacks. */
export function rewrite(module: Module, reach: Reach, isGone: (name: ts.Node) => boolean): string {
  const gone = module.parts.filter((part) => !reach.kept.has(part));
  const goneNodes = new Set(gone.map(({ node }) => node));
  const stays = (node: ts.Node): boolean => !goneNodes.has(node);
  const edits = [...module.edits, ...gone.flatMap(({ member }) => member?.cut.edits ?? [])];
  for (const node of module.file.statements) {
    const link = module.imports.get(node);
    const exported = ts.isExportDeclaration(node) ? node.exportClause : undefined;
    const named = exported && ts.isNamedExports(exported) ? exported.elements : undefined;
    const items: readonly ts.Node[] = ts.isVariableStatement(node)
      ? node.declarationList.declarations
      : (named ?? [node]);
    if (ts.isImportDeclaration(node)) edits.push(...(link ? importEdits(node, link, reach, isGone) : []));
    else if (items.every(stays)) continue;
    else if (items.some((item) => stays(item) && !ts.isTypeOnlyExportDeclaration(item)))
      edits.push(...listRemovals(items, stays));
    else edits.push(withoutImport(node, link, reach));
  }
  return applyEdits(module.file.text, edits);
}
