import { readdirSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ts } from "ts-morph";
import { isInside, kindOf } from "../paths.js";
import { Problems } from "./problems.js";
import { parseConfig } from "./tsconfig.js";

interface Manifest {
  readonly name?: string;
  readonly dependencies?: object;
  readonly devDependencies?: object;
  readonly peerDependencies?: object;
}

export const DECLARATION_FILE = /\.d\.([cm]?)ts$/;

/** An empty object for a file that is missing or is not JSON. */
function readJson<T>(path: string): Partial<T> {
  return { ...(ts.readConfigFile(path, (file) => ts.sys.readFile(file)).config as T) };
}

/** A package that a game imports, which may have been built from TypeScript that is still there. */
export class SourcePackage {
  private readonly manifest: Manifest;
  private parsedConfigs: readonly ts.ParsedCommandLine[] | undefined;
  private knownUse: boolean | undefined;

  constructor(readonly root: string) {
    this.manifest = readJson<Manifest>(join(root, "package.json"));
  }

  /** The folder of the nearest package.json with a name. One without only sets the module type of a folder. */
  static rootOf(file: string): string | undefined {
    const folder = dirname(file);
    if (folder === file) return undefined;
    return readJson<Manifest>(join(folder, "package.json")).name ? resolve(folder) : SourcePackage.rootOf(folder);
  }

  /** Whether its classes may have markers. In a workspace, a package can use netgen without saying so. */
  get usesNetgen(): boolean {
    const { name, dependencies, devDependencies, peerDependencies } = this.manifest;
    if (name === "netgen") return false;
    if ("netgen" in { ...dependencies, ...devDependencies, ...peerDependencies }) return true;
    if (this.root.split(sep).includes("node_modules")) return false;
    const importsNetgen = (file: string): boolean => /["']netgen["']/.test(ts.sys.readFile(file) ?? "");
    return (this.knownUse ??= this.configs.some(({ fileNames }) => fileNames.some(importsNetgen)));
  }

  /** The options that hold its own path aliases, if it has any. */
  get aliases(): ts.CompilerOptions | undefined {
    return this.configs.find(({ options }) => options.paths)?.options;
  }

  /** The file that a declaration file was compiled from, by its declaration map or else by a tsconfig. */
  sourceOf(declarations: string): string | undefined {
    const { sources, sourceRoot = "" } = readJson<{ sources: string[]; sourceRoot: string }>(`${declarations}.map`);
    const mapped = sources?.length === 1 ? [resolve(dirname(declarations), sourceRoot, sources[0]!)] : [];
    const compiled = this.configs.flatMap((config) => sourcesFor(declarations, config));
    return [...mapped, ...compiled].find((path) => kindOf(path) === "file");
  }

  private get configs(): readonly ts.ParsedCommandLine[] {
    return (this.parsedConfigs ??= readdirSync(this.root)
      .filter((name) => /^tsconfig.*\.json$/.test(name))
      .map((name) => parseConfig(join(this.root, name), new Set(), new Problems())));
  }
}

/** Matched by the end of the path, shortest first, since versions of tsc differ on the default of `rootDir`. */
function sourcesFor(declarations: string, { options, fileNames }: ts.ParsedCommandLine): string[] {
  const outDir = options.declarationDir ?? options.outDir;
  if (outDir === undefined || !isInside(outDir, declarations)) return [];
  const ending = sep + relative(outDir, declarations).replace(DECLARATION_FILE, ".$1ts");
  return fileNames
    .map((file) => resolve(file))
    .filter((file) => file.replace(/\.tsx$/, ".ts").endsWith(ending))
    .sort((a, b) => a.length - b.length);
}
