import { Project, ts } from "ts-morph";

/** Where ts-morph serves the compiler's own declaration files, which it holds in memory. */
const LIB_FOLDER = "/node_modules/typescript/lib";
const libFiles = new Project({ useInMemoryFileSystem: true }).getModuleResolutionHost();

/** The last parse of each file. Most of a program is libraries, which a watcher would otherwise parse on every run. */
const parsed = new Map<string, ts.SourceFile>();

function getSourceFile(path: string): ts.SourceFile | undefined {
  const text = libFiles.fileExists(path) ? libFiles.readFile(path) : ts.sys.readFile(path);
  if (text === undefined) return undefined;
  if (parsed.get(path)?.text !== text) {
    const options = {
      languageVersion: ts.ScriptTarget.ES2022,
      jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors,
    };
    parsed.set(path, ts.createSourceFile(path, text, options, true));
  }
  return parsed.get(path);
}

export type Resolve = (specifier: string, importer: string) => ts.ResolvedModuleFull | undefined;

export function createCompilerHost(options: ts.CompilerOptions, resolveImport: Resolve): ts.CompilerHost {
  return {
    ...ts.createCompilerHost(options),
    getSourceFile,
    getDefaultLibLocation: () => LIB_FOLDER,
    getDefaultLibFileName: () => `${LIB_FOLDER}/${ts.getDefaultLibFileName(options)}`,
    resolveModuleNameLiterals: (literals, importer) =>
      literals.map(({ text }) => ({ resolvedModule: resolveImport(text, importer) })),
  };
}
