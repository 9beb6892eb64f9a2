import { realpathSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { ts } from "ts-morph";
import { type Diagnostic, displayPath } from "../diagnostics.js";
import { isInside, kindOf } from "../paths.js";
import { type Resolve, createCompilerHost } from "../read/compiler-host.js";
import { DECLARATION_FILE } from "../read/package-sources.js";
import { Problems, diagnosticAt } from "../read/problems.js";
import { createResolver } from "../read/resolver.js";
import type { GameCode } from "../read/side-values.js";
import { fixedInitializer, symbolAt, unwrap } from "../read/symbols.js";
import { nameOf, walk } from "../read/syntax.js";
import { projectOf, readConfig } from "../read/tsconfig.js";
import { MARKUP_FILE, SCRIPT_FILE, loadedBy, scriptsIn } from "./links.js";

/** Where an import leads. */
export type Target =
  | { readonly kind: "script"; readonly path: string; readonly isInPackage: boolean }
  | { readonly kind: "asset"; readonly path: string }
  | { readonly kind: "netgen" | "package" | "unknown"; readonly path?: undefined };

export interface SourceOptions {
  readonly root: string;
  readonly tsconfig: string | undefined;
  /** Whether to load the types of the DOM and of other packages, which takes seconds and seldom matters. */
  readonly hasAllTypes: boolean;
  readonly defined?: GameCode["defined"];
  /** The text of entries that are not on the disk, by path. */
  readonly inlineEntries?: ReadonlyMap<string, string> | undefined;
}

/** A query that makes a bundler take a file as text or as an address, and not as code. */
export const ASSET_QUERY = /^(?!.*\b(shared)?worker\b)(.*&)?(raw|url|inline|no-inline)\b/;

const LANGUAGE = "lib.es2023.d.ts";

export function realPath(path: string): string {
  return kindOf(path) === null ? resolve(path) : realpathSync.native(path);
}

export function isInstalled(path: string): boolean {
  return path.split(sep).includes("node_modules");
}

/** The compiler takes only names that it knows. */
function compilerName(path: string): string {
  return path.replaceAll(sep, "/") + (MARKUP_FILE.test(path) ? ".ts" : "");
}

/** A game's own files, and their types. */
export class Sources implements GameCode {
  readonly checker: ts.TypeChecker;
  readonly files: Map<string, ts.SourceFile> = new Map();
  readonly options: ts.CompilerOptions;
  /** The options as the tsconfig has them. */
  readonly projectOptions: ts.CompilerOptions;
  private readonly program: ts.Program;
  private readonly resolveModule: Resolve;
  private readonly netgenFolders: Set<string> = new Set();
  private readonly targets: Map<string, Target> = new Map();

  constructor(
    entries: readonly string[],
    private readonly given: SourceOptions,
  ) {
    const { options, ambientFiles } = readConfig(given.tsconfig, entries, new Set(), new Problems());
    this.projectOptions = given.tsconfig ? projectOf(given.tsconfig, entries, new Set(), new Problems()).options : {};
    const globals = given.hasAllTypes ? { lib: [LANGUAGE, "lib.dom.d.ts"] } : { lib: [LANGUAGE], types: [] };
    this.options = { ...options, allowJs: true, jsx: ts.JsxEmit.Preserve, ...globals };
    this.resolveModule = createResolver(this.options, () => false, new Set());
    const host = createCompilerHost(this.options, (specifier, importer) => this.forCompiler(specifier, importer));
    const pending = new Set(entries);
    for (const path of pending) {
      const file = this.parse(path, host);
      if (!file) continue;
      this.files.set(path, file);
      walk(file, (node) => {
        const isStatic = ts.isImportDeclaration(node) || ts.isExportDeclaration(node);
        const written = isStatic && (node.moduleSpecifier as ts.StringLiteral | undefined);
        for (const specifier of written ? [written.text] : loadedBy(node, given.root)) {
          const target = this.resolve(specifier, path);
          if (target.kind === "script") pending.add(target.path);
        }
      });
    }
    const byName = new Map([...this.files.values()].map((file) => [file.fileName, file]));
    this.program = ts.createProgram([...byName.keys(), ...ambientFiles], this.options, {
      ...host,
      getSourceFile: (name, ...rest) => byName.get(name) ?? host.getSourceFile(name, ...rest),
    });
    this.checker = this.program.getTypeChecker();
  }

  get root(): string {
    return this.given.root;
  }

  get defined(): GameCode["defined"] {
    return this.given.defined;
  }

  get hasAllTypes(): boolean {
    return this.given.hasAllTypes;
  }

  resolve(specifier: string, importer: string): Target {
    const key = `${dirname(importer)}\0${specifier}`;
    if (!this.targets.has(key)) this.targets.set(key, this.find(specifier, importer));
    return this.targets.get(key)!;
  }

  isNetgen(path: string): boolean {
    return [...this.netgenFolders].some((folder) => isInside(folder, path));
  }

  /** The name of a declaration if it is netgen's, as `request` or `World.server`. */
  netgenName(symbol: ts.Symbol | undefined): string | undefined {
    const [declaration, ...others] = (symbol?.declarations ?? []) as ts.NamedDeclaration[];
    if (!declaration || ![declaration, ...others].every((each) => this.isNetgen(each.getSourceFile().fileName))) {
      return undefined;
    }
    const { parent } = declaration;
    return (parent && ts.isClassLike(parent) ? `${nameOf(parent)}.` : "") + nameOf(declaration);
  }

  /** Which of netgen's markers a decorator is. It looks through constants, as codegen does. */
  markerOf(expression: ts.Expression, seen: readonly ts.Node[] = []): string | undefined {
    const node = unwrap(expression);
    if (ts.isCallExpression(node)) return this.markerOf(node.expression, seen);
    const symbol = symbolAt(this.checker, node);
    const initializer = seen.includes(node) ? undefined : fixedInitializer(symbol?.valueDeclaration);
    return this.netgenName(symbol) ?? (initializer && this.markerOf(initializer, [...seen, node]));
  }

  /** Whether it is a part of JavaScript itself. */
  isBuiltIn(declaration: ts.Node): boolean {
    const file = declaration.getSourceFile();
    return this.program.isSourceFileDefaultLibrary(file) && /lib\.es[^/]*$/.test(file.fileName);
  }

  syntaxErrorIn(file: ts.SourceFile): Diagnostic | undefined {
    const [error] = this.program.getSyntacticDiagnostics(file);
    const cure = "Mend the syntax: server code cannot be found in this file until it parses.";
    return error && diagnosticAt(file, error.start, ts.flattenDiagnosticMessageText(error.messageText, " "), cure);
  }

  display(path: string): string {
    return displayPath(path, this.root);
  }

  private parse(path: string, host: ts.CompilerHost): ts.SourceFile | undefined {
    const inline = this.given.inlineEntries?.get(path);
    if (inline === undefined && kindOf(path) !== "file") return undefined;
    const name = compilerName(path);
    if (inline === undefined && !MARKUP_FILE.test(path)) return host.getSourceFile(name, ts.ScriptTarget.ES2022);
    return ts.createSourceFile(name, inline ?? scriptsIn(ts.sys.readFile(path)!), ts.ScriptTarget.ES2022, true);
  }

  private forCompiler(specifier: string, importer: string): ts.ResolvedModuleFull | undefined {
    if (this.isNetgen(importer)) return specifier.startsWith(".") ? this.resolveModule(specifier, importer) : undefined;
    if (DECLARATION_FILE.test(importer) && isInstalled(resolve(importer)))
      return this.resolveModule(specifier, importer);
    const { kind, path } = this.resolve(specifier, resolve(importer));
    if (kind === "netgen") return this.resolveModule(specifier, importer);
    if (kind !== "script") {
      const found = this.hasAllTypes ? this.resolveModule(specifier, importer) : undefined;
      return found && DECLARATION_FILE.test(found.resolvedFileName) ? found : undefined;
    }
    const resolvedFileName = compilerName(path);
    return { resolvedFileName, extension: resolvedFileName.slice(resolvedFileName.lastIndexOf(".")) };
  }

  private find(written: string, importer: string): Target {
    const [name = written, query = ""] = written.split("?");
    const specifier = name.startsWith("/") && kindOf(name) !== "file" ? join(this.root, name) : name;
    const found = this.resolveModule(specifier, importer);
    if (found && /^netgen(\/codegen\/[\w-]+)?$/.test(name)) this.netgenFolders.add(dirname(found.resolvedFileName));
    if (found && (/^netgen(\/|$)/.test(name) || this.isNetgen(found.resolvedFileName))) return { kind: "netgen" };
    const isInPackage = found?.isExternalLibraryImport === true;
    // The resolver gives the source of a package that uses netgen, and the declarations or the build of any other.
    const isSource = found && !DECLARATION_FILE.test(found.resolvedFileName);
    if (isInPackage && !(isSource && /\.[cm]?tsx?$/.test(found.resolvedFileName))) return { kind: "package" };
    const file = isSource ? found.resolvedFileName : this.findAnyFile(specifier, importer);
    if (file === undefined) return { kind: /^(node|https?):/.test(name) ? "package" : "unknown" };
    const path = realPath(file);
    const isScript = (SCRIPT_FILE.test(path) || MARKUP_FILE.test(path)) && !ASSET_QUERY.test(query);
    return isScript ? { kind: "script", path, isInPackage } : { kind: "asset", path };
  }

  /** Follows the tsconfig's aliases to a file of any kind, by showing it to the compiler as TypeScript. */
  private findAnyFile(specifier: string, importer: string): string | undefined {
    const host = { ...ts.sys, fileExists: (path: string) => ts.sys.fileExists(path.replace(/\.ts$/, "")) };
    const options = { ...this.options, resolveJsonModule: false };
    const found = ts.resolveModuleName(`${specifier}.ts`, importer, options, host).resolvedModule;
    return found && !found.isExternalLibraryImport ? found.resolvedFileName.replace(/\.ts$/, "") : undefined;
  }
}

export function diagnosticOf(node: ts.Node, cause: string, cure: string): Diagnostic {
  return diagnosticAt(node.getSourceFile(), node.getStart(), cause, cure);
}
