import { ts } from "ts-morph";
import { listTree } from "../paths.js";
import { Problems } from "./problems.js";
import { locateConfig, projectOf } from "./tsconfig.js";

/** How the project's tsconfig has the schema compiled. */
export interface Compilation {
  readonly tsconfig: string | undefined;
  readonly experimentalDecorators: boolean;
  /** Whether tsc would write JavaScript with the decorators still in it. */
  readonly emitsDecorators: boolean;
  readonly hasOutDir: boolean;
  /** Compiles a file so that no decorator syntax is left. Gives null for a file that has none. */
  lowerDecorators(source: string, path: string): { code: string; map: string } | null;
}

function hasDecorator(node: ts.Node): boolean {
  return ts.isDecorator(node) || (ts.forEachChild(node, hasDecorator) ?? false);
}

function lowerDecorators(
  source: string,
  path: string,
  project: ts.CompilerOptions,
): { code: string; map: string } | null {
  return hasDecorator(ts.createSourceFile(path, source, ts.ScriptTarget.Latest))
    ? compile(source, path, project)
    : null;
}

/** Compiles one file to a JavaScript module with no decorator syntax. The map holds `source`. */
export function compile(source: string, path: string, project: ts.CompilerOptions): { code: string; map: string } {
  const target = ts.ScriptTarget.ES2022;
  const { outputText, sourceMapText } = ts.transpileModule(source, {
    fileName: path,
    compilerOptions: {
      target,
      module: ts.ModuleKind.Preserve,
      jsx: ts.JsxEmit.Preserve,
      sourceMap: true,
      inlineSources: true,
      experimentalDecorators: project.experimentalDecorators ?? false,
      emitDecoratorMetadata: project.emitDecoratorMetadata ?? false,
      verbatimModuleSyntax: project.verbatimModuleSyntax ?? false,
      useDefineForClassFields: project.useDefineForClassFields ?? (project.target ?? target) >= target,
    },
  });
  return { code: outputText.replace(/\/\/# sourceMappingURL=.*\s*$/, ""), map: sourceMapText! };
}

/** What is wrong with the tsconfig is left for reading the schema to report. */
export function readCompilation(schemaDir: string, givenTsconfig: string | undefined): Compilation {
  const tsconfig = locateConfig(schemaDir, givenTsconfig, new Set());
  const { files } = listTree(schemaDir, () => false);
  const options = tsconfig === undefined ? {} : projectOf(tsconfig, files, new Set(), new Problems()).options;
  const { experimentalDecorators = false, target, noEmit, emitDeclarationOnly, useDefineForClassFields } = options;
  const keepsSyntax = !experimentalDecorators && target === ts.ScriptTarget.ESNext && useDefineForClassFields !== false;
  return {
    tsconfig,
    experimentalDecorators,
    emitsDecorators: keepsSyntax && !noEmit && !emitDeclarationOnly,
    hasOutDir: options.outDir !== undefined,
    lowerDecorators: (source, path) => lowerDecorators(source, path, options),
  };
}
