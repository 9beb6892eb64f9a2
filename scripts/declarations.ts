import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import ts from "typescript";
import { repositoryOptions } from "./repository-options.js";

/** The package's types as a game's compiler sees them. */
export interface Declarations {
  readonly checker: ts.TypeChecker;
  /** The exports of each entry point, sorted by name. */
  readonly entries: ReadonlyMap<string, readonly ts.Symbol[]>;
  isOwn(node: ts.Node): boolean;
}

/** The source file of each entry point in package.json. */
function readEntryPoints(): [name: string, source: string][] {
  const manifest = JSON.parse(readFileSync("package.json", "utf8")) as {
    exports: Record<string, string | { default: string }>;
  };
  return Object.entries(manifest.exports).flatMap(([subpath, target]): [string, string][] => {
    const source = /^\.\/dist\/(.*)\.js$/.exec(typeof target === "string" ? target : target.default)?.[1];
    return source === undefined ? [] : [[`netgen${subpath.slice(1)}`, resolve(`${source}.ts`)]];
  });
}

/** Emits declaration files in memory, and loads those. */
export function loadDeclarations(): Declarations {
  const entryPoints = readEntryPoints();
  const options = { ...repositoryOptions(), noEmit: false, declaration: true, emitDeclarationOnly: true };
  const emitted = new Map<string, string>();
  const sources = entryPoints.map(([, source]) => source);
  // `npm run typecheck` checks the sources, and emitting need not.
  ts.createProgram(sources, { ...options, noCheck: true }).emit(undefined, (path, text) =>
    emitted.set(resolve(path), text),
  );

  const declarationOf = (source: string): string => resolve(source).replace(/\.ts$/, ".d.ts");
  const host = ts.createCompilerHost(options, true);
  host.readFile = (path): string | undefined => emitted.get(resolve(path)) ?? ts.sys.readFile(path);
  host.fileExists = (path): boolean =>
    emitted.has(resolve(path)) || (!emitted.has(declarationOf(path)) && ts.sys.fileExists(path));
  const program = ts.createProgram(sources.map(declarationOf), options, host);
  const checker = program.getTypeChecker();
  const exportsOf = (source: string): ts.Symbol[] =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(declarationOf(source))!)!)
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    checker,
    entries: new Map(entryPoints.map(([name, source]) => [name, exportsOf(source)])),
    isOwn: (node) => emitted.has(resolve(node.getSourceFile().fileName)),
  };
}
