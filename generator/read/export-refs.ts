import { resolve } from "node:path";
import { ts } from "ts-morph";
import type { ClassRef, ExportRef } from "../model.js";
import type { Library } from "./library.js";
import { SchemaError, compareText } from "./problems.js";
import { className, classSymbol, exportsOf, isAbstract, placeOf } from "./symbols.js";

type Route = Omit<ExportRef, "name">;

function exportNameIn(exported: ReadonlyMap<string, ts.Symbol>, symbol: ts.Symbol): string | undefined {
  if (exported.get(symbol.name) === symbol) return symbol.name;
  return [...exported].find(([, candidate]) => candidate === symbol)?.[0];
}

/** Finds where generated code can import a declaration from. */
export class ExportRefs {
  private readonly routes = new Map<ts.Symbol, Route | undefined>();

  constructor(
    private readonly program: ts.Program,
    private readonly library: Library,
  ) {}

  routeTo(symbol: ts.Symbol): Route | undefined {
    if (!this.routes.has(symbol)) this.routes.set(symbol, this.findRoute(symbol));
    return this.routes.get(symbol);
  }

  /** `place` is where to report a class that cannot be imported, if not at the class itself. */
  classRef(node: ts.ClassLikeDeclaration, place: ts.Node = placeOf(node)): ClassRef {
    const name = className(node);
    if (!node.name)
      throw new SchemaError(place, "Generated code cannot refer to a class with no name.", "Name the class.");
    const route = this.routeTo(classSymbol(this.program.getTypeChecker(), node));
    if (!route) {
      const cause = `${name} is not exported, so generated code cannot import it.`;
      const declaration = `export ${isAbstract(node) ? "abstract " : ""}class ${name}`;
      throw new SchemaError(place, cause, `Declare it as \`${declaration}\`, at the top level of its file.`);
    }
    return { name, ...route, typeParameterCount: node.typeParameters?.length ?? 0 };
  }

  private findRoute(symbol: ts.Symbol): Route | undefined {
    const own = this.library.nameOf(symbol);
    if (own !== undefined) return { module: "netgen", exportName: own };
    const file = symbol.declarations?.[0]?.getSourceFile();
    if (!file) return undefined;

    const checker = this.program.getTypeChecker();
    if (file.isDeclarationFile || this.isInPackage(file)) {
      for (const specifier of this.packageImports()) {
        const exportName = exportNameIn(exportsOf(checker, specifier), symbol);
        if (exportName !== undefined) return { module: specifier.text, exportName };
      }
      if (this.isInPackage(file)) return undefined;
    }
    const exportName = exportNameIn(exportsOf(checker, file), symbol);
    return exportName === undefined ? undefined : { module: resolve(file.fileName), exportName };
  }

  private isInPackage(file: ts.SourceFile): boolean {
    return this.program.isSourceFileFromExternalLibrary(file) || file.fileName.includes("/node_modules/");
  }

  /** A package's inner files may be closed to imports, so it is reached the way that the project reaches it. */
  private packageImports(): ts.StringLiteral[] {
    return this.program
      .getSourceFiles()
      .filter((file) => !this.isInPackage(file))
      .flatMap((file) => file.statements.filter((node) => ts.isImportDeclaration(node) || ts.isExportDeclaration(node)))
      .flatMap(({ moduleSpecifier }) => (moduleSpecifier && ts.isStringLiteral(moduleSpecifier) ? moduleSpecifier : []))
      .filter(({ text }) => !ts.isExternalModuleNameRelative(text))
      .sort((a, b) => compareText(a.text, b.text));
  }
}
