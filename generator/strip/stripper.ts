import { isAbsolute, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { ts } from "ts-morph";
import { type Diagnostic, displayPath, fileDiagnostic, formatAs } from "../diagnostics.js";
import { kindOf, listTree } from "../paths.js";
import { locateConfig } from "../read/tsconfig.js";
import { MARKUP_FILE, SCRIPT_FILE } from "./links.js";
import { Page, type PageOptions, serverOnlyMatcher } from "./page.js";
import { ASSET_QUERY, isInstalled, realPath } from "./sources.js";

/** The options that netgen's plugins for all bundlers have. Relative paths start at the bundler's root. */
export interface StripOptions {
  /** Globs of files, or names of packages, that fail the build if a page imports them. */
  readonly serverOnly?: readonly string[] | undefined;
  /** Globs of modules that a page loads in a way that its imports do not show, such as a framework's routes. */
  readonly pages?: readonly string[] | undefined;
  /** The tsconfig that resolves imports. The default is the nearest one at or above the schema, or else the root. */
  readonly tsconfig?: string | undefined;
}

/** What a bundler says about its build. */
export interface Build {
  readonly root: string;
  /** Paths or globs. */
  readonly entries: readonly string[];
  readonly inlineEntries?: ReadonlyMap<string, string>;
  /** Where the search for a tsconfig starts, if not at the root. */
  readonly schemaDir?: string;
  /** Modules that are served whether or not a page imports them. */
  readonly loaded?: readonly string[];
  readonly serverModules?: readonly string[];
  readonly mayBeLibrary?: boolean;
  readonly defined?: PageOptions["defined"];
  warn(message: string): void;
  inform?(message: string): void;
}

const ENDINGS = ["", ".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", "/index.ts", "/index.tsx", "/index.js"];

function filesAt(root: string, pattern: string): string[] {
  const path = resolve(root, pattern);
  const candidates = [...ENDINGS.map((ending) => path + ending), path.replace(/\.js$/, ".ts")];
  const file = candidates.find((each) => kindOf(each) === "file");
  const { base, glob } = picomatch.scan(pattern);
  if (file !== undefined || glob === "") return file === undefined ? [] : [file];
  const [folder, matches] = [resolve(root, base), picomatch(glob)];
  return listTree(folder, () => false).files.filter((each) => matches(relative(folder, each).replaceAll(sep, "/")));
}

const isReadable = (path: string): boolean => SCRIPT_FILE.test(path) || MARKUP_FILE.test(path);

export function checkStripOptions(options: StripOptions): void {
  for (const name of ["serverOnly", "pages"] as const) {
    const globs: unknown = options[name] ?? [];
    if (Array.isArray(globs) && globs.every((glob) => typeof glob === "string" && glob !== "")) continue;
    throw new TypeError(`netgen: \`${name}\` must be a list of globs, such as ["src/${name}/**"].`);
  }
}

/**
 * Gives a bundler each file of a page without its server code. A bundler gets that as the file's text, and not as a
 * transform of it, so no source map and no error message can quote the rest.
 */
export class Stripper {
  readonly root: string;
  private current: Page | undefined;
  private hasAllTypes: boolean = false;
  private readonly strays: Set<string> = new Set();
  /** What the bundler has been given, by path. Undefined stands for the file as it is. */
  private readonly given: Map<string, string | undefined> = new Map();
  private readonly said: Set<string> = new Set();
  private readonly matches: (name: string, isFile: boolean) => boolean;

  constructor(
    private readonly build: Build,
    private readonly options: StripOptions,
  ) {
    this.root = realPath(build.root);
    this.matches = serverOnlyMatcher(this.root, options.serverOnly ?? []);
  }

  get page(): Page {
    return (this.current ??= this.read());
  }

  isListed(path: string): boolean {
    return this.matches(path, true);
  }

  /** Call this when a file has changed. */
  forget(): void {
    this.current = undefined;
  }

  /** Takes in a module that the bundler has found, and the page's imports have not. */
  admit(path: string): void {
    if (this.page.loads(path) || this.page.isNetgen(path) || !isReadable(path) || isInstalled(path)) return;
    this.strays.add(path);
    this.forget();
  }

  /** The files that the bundler has, and would now get with another text. They count as not given from then on. */
  takeOutdated(): string[] {
    const outdated = [...this.given].filter(([path, text]) => this.page.loads(path) && this.page.textOf(path) !== text);
    for (const [path] of outdated) this.given.delete(path);
    return outdated.map(([path]) => path);
  }

  /** The text of a module if it differs from the file. It throws if the page must not have the module. */
  load(id: string): string | undefined {
    const [name = id, query = ""] = id.split("?");
    if (!isAbsolute(name) || name.includes("\0") || kindOf(name) !== "file") return undefined;
    const path = realPath(name);
    const isAsset = ASSET_QUERY.test(query);
    const known = this.page.sourceOf(path);
    if (known !== undefined && known !== ts.sys.readFile(path)) this.forget();
    if (!isAsset) this.admit(path);
    const { page } = this;
    if (page.isNetgen(path)) return undefined;
    if (page.imports(path) && page.errors.length > 0) this.fail(...page.errors);
    if (this.isListed(path)) {
      this.fail(
        fileDiagnostic(path, "A page imports this file, which the option `serverOnly` lists.", "Remove that import."),
      );
    }
    const syntaxError = page.syntaxErrorIn(path);
    if (syntaxError) this.fail(syntaxError);
    const text = page.textOf(path);
    if (isAsset && text !== undefined) {
      this.fail(
        fileDiagnostic(
          path,
          "A page imports the text of this file, which has server code.",
          "Import a copy without it.",
        ),
      );
    }
    if (!isAsset && page.loads(path)) this.given.set(path, text);
    return text;
  }

  /** Call this when a build has loaded all its modules. It throws if they do not fit together. */
  finish(): void {
    const { page } = this;
    if (page.errors.length > 0) this.fail(...page.errors);
    const [outdated] = this.takeOutdated();
    if (outdated !== undefined && this.strays.size > 0) {
      const strays = [...this.strays].map((path) => displayPath(path, this.root)).join(", ");
      const cause = `Its server code was left out before the bundler found these modules, which change that: ${strays}.`;
      this.fail(
        fileDiagnostic(
          outdated,
          cause,
          "List them in the plugin's option `pages`, or put their alias in the tsconfig.",
        ),
      );
    }
    for (const path of page.packageSources.filter((each) => !this.given.has(each))) {
      const cause =
        "This file has server code, and the page has its package's build, from which that cannot be removed.";
      this.warn(fileDiagnostic(path, cause, 'Let the bundler read the source, by an alias or the condition "netgen".'));
    }
  }

  private read(): Page {
    const { root, build, options } = this;
    const find = (patterns: readonly string[]): string[] =>
      patterns.flatMap((pattern) => filesAt(root, pattern).filter(isReadable).map(realPath));
    const entries = [...find([...build.entries, ...(options.pages ?? [])]), ...(build.inlineEntries?.keys() ?? [])];
    const given = options.tsconfig && resolve(root, options.tsconfig);
    const settings: PageOptions = {
      root,
      tsconfig: locateConfig(build.schemaDir ?? root, given, new Set()),
      inlineEntries: build.inlineEntries,
      hasAllTypes: this.hasAllTypes,
      entries,
      strays: [...this.strays],
      loaded: find(build.loaded ?? []),
      serverModules: find(build.serverModules ?? []),
      serverOnly: options.serverOnly ?? [],
      mayBeLibrary: build.mayBeLibrary ?? false,
    };
    let page = new Page(settings);
    // A server that starts only in development is not in the build. Other such branches are left to the bundler.
    if (page.serverChain !== undefined && build.defined) page = new Page({ ...settings, defined: build.defined });
    if (page.needsAllTypes && !this.hasAllTypes) {
      this.hasAllTypes = true;
      return this.read();
    }
    page.warnings.forEach((warning) => this.warn(warning));
    const notice =
      page.serverChain && `netgen: The page runs a server, so it keeps all server code: ${page.serverChain}.`;
    if (notice && !this.said.has(notice)) build.inform?.(notice);
    if (notice) this.said.add(notice);
    return page;
  }

  private warn(warning: Diagnostic): void {
    const message = formatAs("warning", [warning], this.root).trimEnd();
    if (!this.said.has(message)) this.build.warn(message);
    this.said.add(message);
  }

  private fail(...errors: readonly Diagnostic[]): never {
    throw new Error(formatAs("error", errors, this.root).trimEnd());
  }
}
