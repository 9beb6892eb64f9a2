/** The ways in which one file brings another into a page. */
import { dirname, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { ts } from "ts-morph";
import { listTree } from "../paths.js";

export const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;
/** Files with scripts inside them. They are read for what they import, and never changed. */
export const MARKUP_FILE = /\.(html|vue|svelte|astro)$/;

/** The scripts of a markup file, as one module. */
export function scriptsIn(markup: string): string {
  const frontMatter = /^---$([^]*?)^---$/m.exec(markup)?.[1] ?? "";
  const tags = markup.replace(/<!--[^]*?-->/g, "").matchAll(/<script\b((?:"[^"]*"|'[^']*'|[^>])*)>([^]*?)<\/script/gi);
  const scripts = [...tags].map(([, attributes, body]) => {
    const source = /\bsrc\s*=\s*["']?([^"'\s>]+)/i.exec(attributes!)?.[1];
    if (source !== undefined) return `import ${JSON.stringify(/^[./]/.test(source) ? source : `./${source}`)}`;
    return /\btype\s*=\s*["']?[\w/+]*(json|importmap)/i.test(attributes!) ? "" : body;
  });
  return [frontMatter, ...scripts, "export {}"].join("\n;");
}

function matching(pattern: string, folder: string, root: string): string[] {
  const { base, glob } = picomatch.scan(pattern);
  const start = pattern.startsWith("/") ? resolve(root, `.${base}`) : resolve(folder, base);
  if (glob === "") return [start];
  const matches = picomatch(glob);
  return listTree(start, () => false).files.filter((path) => matches(relative(start, path).replaceAll(sep, "/")));
}

function patternsIn(node: ts.Expression): string[] {
  if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap(patternsIn);
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (!ts.isTemplateExpression(node)) return [];
  return [[node.head.text, ...node.templateSpans.map(({ literal }) => literal.text)].join("*")];
}

/** What an expression loads: `import()`, `require()`, `import.meta.glob()`, or the URL of a worker. */
export function loadedBy(node: ts.Node, root: string): string[] {
  if (!ts.isCallExpression(node) && !ts.isNewExpression(node)) return [];
  const { expression: callee } = node;
  const [first, second] = node.arguments ?? [];
  const isMeta = (part: ts.Node | undefined, name: string): boolean =>
    !!part && ts.isPropertyAccessExpression(part) && ts.isMetaProperty(part.expression) && part.name.text === name;
  const name = ts.isIdentifier(callee) ? callee.text : undefined;
  const isUrl = name === "URL" && isMeta(second, "url");
  const isGlob = isMeta(callee, "glob");
  if (!first || !(isUrl || isGlob || name === "require" || callee.kind === ts.SyntaxKind.ImportKeyword)) return [];
  if (!isGlob && ts.isStringLiteralLike(first)) {
    return [isUrl && !/^[./]/.test(first.text) ? `./${first.text}` : first.text];
  }
  const folder = dirname(node.getSourceFile().fileName);
  return patternsIn(first)
    .filter((pattern) => /^[./]/.test(pattern))
    .flatMap((pattern) => matching(pattern, folder, root));
}
