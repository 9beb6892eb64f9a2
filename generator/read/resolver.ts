import { resolve } from "node:path";
import { ts } from "ts-morph";
import { isInside } from "../paths.js";
import type { Resolve } from "./compiler-host.js";
import { DECLARATION_FILE, SourcePackage } from "./package-sources.js";
import { plugAndPlayHost } from "./plug-n-play.js";

/** A package's `exports` may show its source to codegen under this condition. */
export const SOURCE_CONDITION = "netgen";

/** What a package that is made for one platform, or only for CommonJS, exports under. A bundler's mode has none. */
const PLATFORM_CONDITIONS = ["node", "require", "browser"];

const READABLE_FILE = /\.([cm]?ts|tsx|json)$/;

function isReadable(module: ts.ResolvedModuleFull | undefined): module is ts.ResolvedModuleFull {
  return module !== undefined && READABLE_FILE.test(module.resolvedFileName);
}

/** Notes in `inputs` each place that is tried, since a file may appear there later. */
function notingHost(isOutput: (path: string) => boolean, inputs: Set<string>): ts.ModuleResolutionHost {
  const noting =
    (exists: (path: string) => boolean, noteFound: boolean) =>
    (path: string): boolean => {
      if (isOutput(path)) return false;
      const found = exists(path);
      if ((noteFound || !found) && !/node_modules|package\.json$/.test(path)) inputs.add(resolve(path));
      return found;
    };
  return {
    ...ts.sys,
    fileExists: noting((path) => ts.sys.fileExists(path), true),
    directoryExists: noting((path) => ts.sys.directoryExists(path), false),
  };
}

function resolveWith(given: ts.CompilerOptions, conditions: readonly string[], host: ts.ModuleResolutionHost): Resolve {
  const options = { ...given, customConditions: [...(given.customConditions ?? []), SOURCE_CONDITION, ...conditions] };
  const cache = ts.createModuleResolutionCache(process.cwd(), (name) => name, options);
  return (specifier, importer) => {
    const found = ts.resolveModuleName(specifier, importer, options, host, cache).resolvedModule;
    const yarnHost = !found && !ts.isExternalModuleNameRelative(specifier) && plugAndPlayHost(importer);
    if (!yarnHost) return found;
    return ts.resolveModuleName(specifier, importer, { ...options, preserveSymlinks: false }, yarnHost).resolvedModule;
  };
}

/** Resolves the imports of a schema. A built package that uses netgen resolves to its source, which has the markers. */
export function createResolver(
  options: ts.CompilerOptions,
  isOutput: (path: string) => boolean,
  inputs: Set<string>,
): Resolve {
  const host = notingHost(isOutput, inputs);
  const asBundler = resolveWith(options, [], host);
  const asPlatform = resolveWith(options, PLATFORM_CONDITIONS, host);
  const packages = new Map<string, SourcePackage>();
  const readAsSource = new Set<SourcePackage>();

  function toSource(module: ts.ResolvedModuleFull): ts.ResolvedModuleFull {
    const path = module.resolvedFileName;
    const root = SourcePackage.rootOf(path);
    if (root === undefined) return module;
    if (!packages.has(root)) packages.set(root, new SourcePackage(root));
    const owner = packages.get(root)!;
    const source = owner.usesNetgen && (DECLARATION_FILE.test(path) ? owner.sourceOf(path) : path);
    if (!source) return module;
    readAsSource.add(owner);
    if (!source.includes("node_modules")) inputs.add(resolve(source));
    const extension = source === path ? module.extension : source.slice(source.lastIndexOf("."));
    // It is still a package, so that generated code imports its classes from the build that the game runs.
    return { resolvedFileName: source.replaceAll("\\", "/"), extension, isExternalLibraryImport: true };
  }

  function byOwnAlias(specifier: string, importer: string): ts.ResolvedModuleFull | undefined {
    const owner = [...readAsSource].find(({ root }) => isInside(root, importer));
    const { module, moduleResolution } = options;
    const own = owner?.aliases && ({ ...owner.aliases, module, moduleResolution } as ts.CompilerOptions);
    const found = own && ts.resolveModuleName(specifier, importer, own, host).resolvedModule;
    return found && !found.isExternalLibraryImport && isInside(owner.root, found.resolvedFileName) ? found : undefined;
  }

  return (specifier, importer) => {
    if (ts.isExternalModuleNameRelative(specifier)) return asBundler(specifier, importer);
    const usual = byOwnAlias(specifier, importer) ?? asBundler(specifier, importer);
    const found = isReadable(usual) ? usual : (asPlatform(specifier, importer) ?? usual);
    return isReadable(found) && found.isExternalLibraryImport ? toSource(found) : found;
  };
}
