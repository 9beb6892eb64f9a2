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

const manifest = JSON.parse(readFileSync("package.json", "utf8")) as {
  exports: Record<string, string | { default: string }>;
  typesVersions: { "*": Record<string, string[]> };
};

/** Each entry point in package.json, with the path of its module below dist/ and without an extension. */
const ENTRY_POINTS = Object.entries(manifest.exports).flatMap(([subpath, target]) => {
  const path = /^\.\/dist\/(.*)\.js$/.exec(typeof target === "string" ? target : target.default)?.[1];
  return path === undefined ? [] : [{ subpath: subpath.slice(2), name: `netgen${subpath.slice(1)}`, path }];
});

/** The entry points that `typesVersions` lacks. It serves the compilers that do not read `exports`. */
export function findUntypedEntryPoints(): [subpath: string, types: string][] {
  return ENTRY_POINTS.map(({ subpath, path }): [string, string] => [subpath, `./dist/${path}.d.ts`]).filter(
    ([subpath, types]) => subpath !== "" && manifest.typesVersions["*"][subpath]?.[0] !== types,
  );
}

/** Emits declaration files in memory, and loads those. */
export function loadDeclarations(): Declarations {
  const entryPoints = ENTRY_POINTS.map(({ name, path }) => [name, resolve(`${path}.ts`)] as const);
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
