/**
 * Fails if the API report is stale, an export has no TSDoc, or a game could not import a type that the exports mention.
 * With --update, it writes the report.
 */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { format } from "prettier";
import ts from "typescript";
import { findUntypedEntryPoints, loadDeclarations } from "./declarations.js";

const REPORT = "api/report.md";
const CODEGEN_ENTRY = /^netgen\/codegen\//;

const { checker, entries, isOwn } = loadDeclarations();
const printer = ts.createPrinter({ removeComments: true });

function original(symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

function docOf(symbol: ts.Symbol | undefined): string {
  return ts.displayPartsToString(symbol?.getDocumentationComment(checker));
}

function isPrivate(symbol: ts.Symbol | undefined): boolean {
  return docOf(symbol).startsWith("Private to netgen");
}

function isHidden(node: ts.Node): boolean {
  if (!ts.isClassElement(node)) return false;
  if (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private) return true;
  // A game cannot call the constructor of a class that it gets only as a type.
  if (ts.isConstructorDeclaration(node)) return !values.has(node.parent);
  if (!node.name) return false;
  return ts.isPrivateIdentifier(node.name) || isPrivate(checker.getSymbolAtLocation(node.name));
}

function isExportedAsValue(symbol: ts.Symbol): boolean {
  return !symbol.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
}

function print(symbol: ts.Symbol): string {
  const texts = (symbol.declarations ?? []).map((node) => {
    const members = ts.isClassDeclaration(node) ? node.members.filter((member) => !isHidden(member)) : [];
    const shown = ts.isClassDeclaration(node)
      ? ts.factory.updateClassDeclaration(
          node,
          node.modifiers,
          node.name,
          node.typeParameters,
          node.heritageClauses,
          members,
        )
      : ts.isVariableDeclaration(node)
        ? node.parent.parent
        : node;
    return printer
      .printNode(ts.EmitHint.Unspecified, shown, node.getSourceFile())
      .replace(/^(export )?(declare )?/, "");
  });
  return texts.join("\n");
}

function printExport(exported: ts.Symbol): string {
  const symbol = original(exported);
  const isTypeOnly = symbol.flags & ts.SymbolFlags.Value && !isExportedAsValue(exported);
  const renamed = exported.name === symbol.name ? "" : `// Exported as ${exported.name}.\n`;
  return `${renamed}${isTypeOnly ? "// Exported as a type only.\n" : ""}${print(symbol)}`;
}

/** The package's top-level declarations that a declaration mentions. */
function mentionedBy(node: ts.Node, skip: (node: ts.Node) => boolean = () => false): ts.Symbol[] {
  if (isHidden(node) || skip(node)) return [];
  const found = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node) : undefined;
  const symbol = found && original(found);
  const isTopLevel = symbol?.declarations?.some((each) => isOwn(each) && each.parent && ts.isSourceFile(each.parent));
  return symbol && isTopLevel
    ? [symbol]
    : node
        .getChildren()
        .filter((child) => !ts.isJSDoc(child))
        .flatMap((child) => mentionedBy(child, skip));
}

/** What the exports lead to, short of the types that exist for generated code. */
function findUnexported(): ts.Symbol[] {
  const exported = new Set(forGames.map(original));
  const forGeneratedCode = new Set(
    [...entries].flatMap(([name, all]) => (CODEGEN_ENTRY.test(name) ? all.map(original) : [])),
  );
  const reached = new Set(exported);
  for (const symbol of reached) {
    for (const next of (symbol.declarations ?? []).flatMap((node) => mentionedBy(node)))
      if (!forGeneratedCode.has(next)) reached.add(next);
  }
  return [...reached].filter((symbol) => !exported.has(symbol)).sort((a, b) => a.name.localeCompare(b.name, "en"));
}

function errorAt({ declarations }: ts.Symbol, text: string): string {
  const file = relative(".", declarations?.[0]?.getSourceFile().fileName ?? ".").replace(".d.ts", ".ts");
  return `${file} - error: ${text}`;
}

/** A class that is only extended is no type that a game has to write: its members are those of the subclass. */
function findUnimportable(): ts.Symbol[] {
  const isBase = (node: ts.Node): boolean =>
    ts.isHeritageClause(node) && ts.isClassDeclaration(node.parent) && node.token === ts.SyntaxKind.ExtendsKeyword;
  const declarations = [...forGames.map(original), ...unexported].flatMap((symbol) => symbol.declarations ?? []);
  const written = new Set(
    declarations.flatMap((node) => mentionedBy(node, isBase).filter((symbol) => !symbol.declarations?.includes(node))),
  );
  return unexported.filter((symbol) => written.has(symbol) && !isPrivate(symbol));
}

function section(title: string, declarations: readonly string[]): string {
  return `## ${title}\n\n\`\`\`ts\n${declarations.join("\n\n")}\n\`\`\``;
}

function writeReport(): Promise<string> {
  const sections = [...entries].map(([name, symbols]) =>
    CODEGEN_ENTRY.test(name)
      ? `## ${name}\n\nFor generated code only.\n\n${symbols.map((symbol) => `- \`${symbol.name}\``).join("\n")}`
      : section(name, symbols.map(printExport)),
  );
  const intro = "# The public surface of netgen\n\nWritten by `npm run check:api -- --update`. Do not edit.";
  const rest = section("Not exported, but reached through the above", unexported.map(print));
  return format([intro, ...sections, rest].join("\n\n"), { parser: "markdown", printWidth: 120 });
}

const forGames = [...entries].flatMap(([name, symbols]) => (CODEGEN_ENTRY.test(name) ? [] : symbols));
const values = new Set<ts.Node>(
  forGames.filter(isExportedAsValue).flatMap((each) => original(each).declarations ?? []),
);

const unexported = findUnexported();

const errors = [
  ...[...new Set(forGames.map(original))]
    .filter((symbol) => docOf(symbol) === "")
    .map((symbol) => errorAt(symbol, `The export ${symbol.name} has no TSDoc.`)),
  ...findUnimportable().map((symbol) =>
    errorAt(
      symbol,
      `The public API mentions ${symbol.name}, but no entry point exports it.\n` +
        '  Export it as a type. If no game could want to write it, start its TSDoc with "Private to netgen".',
    ),
  ),
  ...findUntypedEntryPoints().map(
    ([subpath, types]) =>
      `package.json - error: With "moduleResolution": "node", netgen/${subpath} has no types.\n` +
      `  Add "${subpath}": ["${types}"] to typesVersions.`,
  ),
];
const report = await writeReport();
if (process.argv.includes("--update")) {
  mkdirSync(dirname(REPORT), { recursive: true });
  writeFileSync(REPORT, report);
} else if (!existsSync(REPORT) || readFileSync(REPORT, "utf8").replaceAll("\r\n", "\n") !== report) {
  errors.push(
    `${REPORT} - error: The public surface has changed.\n  Run \`npm run check:api -- --update\`, and review the diff.`,
  );
}
for (const error of errors) console.error(error);
console.log(`Exports checked: ${forGames.length}. Errors: ${errors.length}.`);
process.exitCode = errors.length > 0 ? 1 : 0;
