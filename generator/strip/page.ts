import { isAbsolute, relative, sep } from "node:path";
import picomatch from "picomatch";
import { type Diagnostic, fileDiagnostic } from "../diagnostics.js";
import { kindOf } from "../paths.js";
import { compile } from "../read/compilation.js";
import { nameOf } from "../read/syntax.js";
import { Effects } from "./effects.js";
import { MARKUP_FILE } from "./links.js";
import type { Link, Module, Part } from "./parts.js";
import { Reach } from "./reach.js";
import { rewrite } from "./rewrite.js";
import { type SourceOptions, Sources } from "./sources.js";
import { Split } from "./split.js";
import { Uses } from "./uses.js";

export interface PageOptions extends SourceOptions {
  /** The modules that a page starts at. All that they export is in use. */
  readonly entries: readonly string[];
  /** Modules that a page loads by a way that could not be followed. All that they export may be in use. */
  readonly strays: readonly string[];
  /** Modules that a page loads, whose exports are in use only where it names them. */
  readonly loaded: readonly string[];
  readonly serverModules: readonly string[];
  readonly serverOnly: readonly string[];
  /** Whether a build that makes no client is a library, which a server may load. */
  readonly mayBeLibrary: boolean;
}

function makesClient({ module, node }: Part): boolean {
  return module.isGenerated && nameOf(node) === "createClient";
}

/** Tells whether a file, or a package's name, is on the list `serverOnly`. A folder stands for all that is in it. */
export function serverOnlyMatcher(root: string, globs: readonly string[]): (name: string, isFile: boolean) => boolean {
  const spell = (path: string): string => relative(root, path).replaceAll(sep, "/");
  const plain = globs.map((glob) => (isAbsolute(glob) && kindOf(glob) ? spell(glob) : glob.replace(/^\.?\/|\/$/g, "")));
  const ignore = plain.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const wanted = plain.filter((glob) => !glob.startsWith("!")).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(wanted, { dot: true, ignore });
  return (name, isFile) => matches(isFile ? spell(name) : name);
}

/** What the pages of one build are made of, at one moment. */
export class Page {
  readonly errors: Diagnostic[];
  readonly warnings: Diagnostic[];
  /** If the page runs a server, and so keeps all code: the imports that lead to it. */
  readonly serverChain: string | undefined;
  /** Whether the types that were not loaded could change the result. */
  readonly needsAllTypes: boolean;
  private readonly keepsAll: boolean;
  private readonly sources: Sources;
  private readonly modules: ReadonlyMap<string, Module>;
  private readonly uses: Uses;
  private readonly reach: Reach;
  private readonly texts: Map<string, string> = new Map();

  constructor(private readonly options: PageOptions) {
    const { entries, strays, loaded, serverModules } = options;
    this.sources = new Sources([...entries, ...strays, ...loaded, ...serverModules], options);
    const split = new Split(this.sources);
    const modules = (this.modules = split.modules);
    this.uses = new Uses(this.sources, split);
    const reach = (this.reach = new Reach(
      modules,
      new Effects(this.sources, split),
      serverModules.flatMap((path) => modules.get(path) ?? []),
    ));
    let starter: Module | undefined;
    const roots: Part[] = [];
    for (const path of [...entries, ...strays, ...loaded]) {
      const module = modules.get(path);
      if (!module) continue;
      const exports = entries.includes(path) || strays.includes(path) ? this.uses.exportsOf(module) : [];
      if (entries.includes(path) && exports.some(({ makesServer }) => makesServer)) starter = module;
      reach.addEntry(module, exports);
      roots.push(...exports);
    }
    reach.settle();
    starter ??= [...reach.kept].find(({ startsServer }) => startsServer)?.module;
    const used = [...reach.kept].flatMap(({ module, uses }) => (module.isGenerated ? [] : [...uses]));
    this.keepsAll = starter !== undefined || (options.mayBeLibrary && ![...roots, ...used].some(makesClient));
    if (this.keepsAll) reach.keepAll();
    this.serverChain = starter && this.chainTo(starter).join(" → ");
    const concernsPage = ({ file }: Diagnostic): boolean => !this.keepsAll && this.loads(file);
    const isInDoubt = [...reach.kept].some(({ doubts }) => [...doubts].some((member) => !reach.kept.has(member)));
    this.needsAllTypes = !this.keepsAll && (isInDoubt || split.warnings.some(concernsPage));
    const errors = [...split.errors.filter(concernsPage), ...this.forbiddenImports(options)];
    this.errors = errors.map((error) => this.syntaxErrorIn(error.file) ?? error);
    this.warnings = [
      ...split.warnings,
      ...reach.warnings,
      ...[...reach.kept].flatMap(({ warnings }) => warnings),
    ].filter(concernsPage);
  }

  /** Whether the page loads this script. */
  loads(path: string): boolean {
    const module = this.modules.get(path);
    return module !== undefined && this.reach.loaded.has(module);
  }

  /** Whether the page imports this file in any way. */
  imports(path: string): boolean {
    return this.loads(path) || [...this.reach.links].some(({ target }) => target.path === path);
  }

  /** Whether only the server imports this file. */
  isServers(path: string): boolean {
    if (this.options.serverModules.includes(path)) return !this.imports(path);
    const leadsThere = ({ target }: Link): boolean => target.path === path;
    const linksOf = ({ start, serverCode, parts }: Module): Link[] =>
      [start, serverCode, ...parts].flatMap(({ links }) => [...links]);
    return !this.imports(path) && [...this.modules.values()].some((module) => linksOf(module).some(leadsThere));
  }

  /** Whether a module has this import, and the page does not. */
  drops(specifier: string, importer: string): boolean {
    const module = this.modules.get(importer);
    if (!module || !this.loads(importer) || this.textOf(importer) === undefined) return false;
    return ![...this.reach.links].some((link) => link.from === module && link.specifier === specifier);
  }

  isNetgen(path: string): boolean {
    return this.sources.isNetgen(path);
  }

  /** The text that a file had when it was read. */
  sourceOf(path: string): string | undefined {
    return MARKUP_FILE.test(path) ? undefined : this.modules.get(path)?.file.text;
  }

  /** A file without its server code, or undefined if it has none. */
  textOf(path: string): string | undefined {
    const module = this.modules.get(path);
    if (!module || this.keepsAll || MARKUP_FILE.test(path) || !this.loads(path)) return undefined;
    if (!this.texts.has(path)) {
      const { checker } = this.sources;
      const text = rewrite(module, this.reach, (name) =>
        this.uses.partsBehind(checker.getSymbolAtLocation(name)).some((part) => !this.reach.kept.has(part)),
      );
      this.texts.set(path, text);
    }
    return this.texts.get(path) === module.file.text ? undefined : this.texts.get(path);
  }

  /** The same as JavaScript, for a bundler whose compiler would read the file from the disk again. */
  compile(path: string, text: string): { code: string; map: string } {
    return compile(text, path, this.sources.projectOptions);
  }

  /** After a syntax error, a parser can only guess where a body ends. */
  syntaxErrorIn(path: string): Diagnostic | undefined {
    const file = MARKUP_FILE.test(path) ? undefined : this.modules.get(path)?.file;
    const mayHaveServerCode = file && (/server|request|saved/i.test(file.text) || this.textOf(path) !== undefined);
    return mayHaveServerCode ? this.sources.syntaxErrorIn(file) : undefined;
  }

  /** The page's modules that hold server code, and that an import of a package led to. */
  get packageSources(): string[] {
    const isFromPackage = (module: Module): boolean => {
      const link = this.reach.loaded.get(module);
      return !!link && ((link.target.kind === "script" && link.target.isInPackage) || isFromPackage(link.from));
    };
    const found = [...this.reach.loaded.keys()].filter((module) => module.edits.length > 0 && isFromPackage(module));
    return this.keepsAll ? [] : found.map(({ path }) => path);
  }

  private chainTo(module: Module): string[] {
    const link = this.reach.loaded.get(module);
    return [...(link ? this.chainTo(link.from) : []), this.sources.display(module.path)];
  }

  private forbiddenImports({ root, serverOnly }: PageOptions): Diagnostic[] {
    const isListed = serverOnlyMatcher(root, serverOnly);
    const chains = new Map<string, Diagnostic>();
    const report = (file: string, chain: readonly string[]): void => {
      const cause = `A page imports ${chain.at(-1)}, which the option \`serverOnly\` lists: ${chain.join(" → ")}.`;
      const cure =
        this.serverChain === undefined
          ? "Use it only in requests, in @serverOnly() members and under `if (this.world.server)`, or use `import type`."
          : `The page keeps all code, because it runs a server: ${this.serverChain}.`;
      if (!chains.has(chain.at(-1)!)) chains.set(chain.at(-1)!, fileDiagnostic(file, cause, cure));
    };
    for (const [module, link] of this.reach.loaded) {
      if (!link && isListed(module.path, true)) report(module.path, this.chainTo(module));
    }
    for (const { from, specifier, target } of this.reach.links) {
      const name = target.path === undefined ? specifier : this.sources.display(target.path);
      const isForbidden =
        (target.path !== undefined && isListed(target.path, true)) ||
        (!/^[./]/.test(specifier) && isListed(specifier, false));
      if (isForbidden && !isListed(from.path, true)) report(from.path, [...this.chainTo(from), name]);
    }
    return [...chains.values()];
  }
}
